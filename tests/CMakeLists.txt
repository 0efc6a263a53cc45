find_package(doctest REQUIRED)

sluice_sources(sources support)
add_library(sluice_test_support STATIC ${sources})
sluice_own_target(sluice_test_support)
target_include_directories(sluice_test_support PUBLIC . ${PROJECT_SOURCE_DIR}/core/src)
target_compile_definitions(sluice_test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_link_libraries(sluice_test_support PUBLIC sluice::sluice doctest::doctest)

# One test program from a folder. With GPU, its suites also run on the cuda backend, as a second
# test that is reported as skipped where there is no GPU.
function(sluice_test folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GPU" "" "LINK")
  string(REPLACE / _ name ${folder})
  sluice_sources(sources ${folder})
  add_executable(test_${name} ${sources})
  sluice_own_target(test_${name})
  target_link_libraries(test_${name} PRIVATE sluice_test_support ${arg_LINK})
  add_test(NAME ${name} COMMAND test_${name})
  if(arg_GPU)
    add_test(NAME ${name}.gpu COMMAND test_${name} --gpu)
    set_tests_properties(${name}.gpu PROPERTIES SKIP_RETURN_CODE 77 LABELS gpu)
  endif()
endfunction()

sluice_test(trace)
sluice_test(model)
