# What people meet before anything runs: ./dev, configuring, and the compiler's messages.

if(SLUICE_PYTHON AND NOT SLUICE_SANITIZE)
  set(nvcc "")
  if(SLUICE_HAS_CUDA)
    set(nvcc ${CMAKE_CUDA_COMPILER})
  endif()
  foreach(name configure dev messages)
    add_test(NAME toolchains.${name} COMMAND ${SLUICE_PYTHON} -B ${CMAKE_CURRENT_LIST_DIR}/test_${name}.py -v)
    set_tests_properties(toolchains.${name} PROPERTIES ENVIRONMENT
      "CXX=${CMAKE_CXX_COMPILER};SLUICE_TEST_NVCC=${nvcc};CUDAHOSTCXX=${CMAKE_CUDA_HOST_COMPILER}")
  endforeach()
endif()
