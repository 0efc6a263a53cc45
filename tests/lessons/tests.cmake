foreach(number 01 02 03 04 05 06 07 08 09 10 11 12 13 14)
  add_test(NAME lesson_${number} COMMAND lesson_${number} --check)
  set_tests_properties(lesson_${number} PROPERTIES ENVIRONMENT SLUICE_BACKEND=cpu)
endforeach()

add_executable(test_statuses lessons/statuses.cpp)
sluice_compile_options(test_statuses)
target_link_libraries(test_statuses PRIVATE course_stand_in)
add_test(NAME lessons_statuses COMMAND test_statuses)
if(SLUICE_HAS_CUDA)
  add_executable(test_statuses_gpu lessons/statuses.cpp)
  sluice_compile_options(test_statuses_gpu)
  target_link_libraries(test_statuses_gpu PRIVATE course_kernels Threads::Threads)
  sluice_gpu_test(lessons_statuses test_statuses_gpu)
  sluice_gpu_test(lessons_plain_cuda lessons_plain_cuda)
endif()

if(SLUICE_PYTHON)
  foreach(name course grading notebook)
    add_test(NAME lessons_${name} COMMAND ${SLUICE_PYTHON} -B ${CMAKE_CURRENT_LIST_DIR}/test_${name}.py)
    # They build in this tree.
    set_tests_properties(lessons_${name} PROPERTIES RUN_SERIAL ON SKIP_RETURN_CODE 77
                         ENVIRONMENT "SLUICE_BUILD_DIR=${PROJECT_BINARY_DIR};SLUICE_BACKEND=cpu")
  endforeach()
  if(SLUICE_HAS_CUDA)
    add_test(NAME lessons_nvcc COMMAND ${SLUICE_PYTHON} -B ${CMAKE_CURRENT_LIST_DIR}/with_nvcc.py
             ${CMAKE_CUDA_COMPILER})
  endif()
endif()
