# One program for each file, build/bin/example_NAME, which is also a test. One that needs a GPU exits
# with 77 where there is none, and is then reported as skipped.
function(sluice_example name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NEEDS_CUDA" "" "LINK;ARGUMENTS")
  if(arg_NEEDS_CUDA AND NOT SLUICE_HAS_CUDA)
    return()
  endif()
  add_executable(example_${name} ${name}.cu)
  sluice_own_target(example_${name})
  target_link_libraries(example_${name} PRIVATE sluice::sluice ${arg_LINK})
  add_test(NAME example_${name} COMMAND example_${name} ${arg_ARGUMENTS})
  set_tests_properties(example_${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS example)
endfunction()

sluice_example(first)
sluice_example(existing_kernel NEEDS_CUDA)
sluice_example(task_graph)

# Their jobs are of a real size, which takes minutes under a sanitizer.
if(NOT SLUICE_SANITIZE)
  add_subdirectory(lessons)
endif()
