# An unfinished exercise must not stop the build with a warning.
set_source_files_properties(lessons/starters.cpp PROPERTIES COMPILE_OPTIONS -Wno-error)
sluice_test(lessons LINK course_grader)

foreach(number 01 02 03 04 05 06 07 08 09 10)
  add_test(NAME lesson_${number} COMMAND lesson_${number} --check)
  set_tests_properties(lesson_${number} PROPERTIES ENVIRONMENT SLUICE_BACKEND=cpu)
endforeach()
if(SLUICE_HAS_CUDA)
  sluice_gpu_test(lessons_plain_cuda lessons_plain_cuda)
endif()

if(SLUICE_PYTHON)
  foreach(name course notebook)
    add_test(NAME lessons_${name}
             COMMAND ${SLUICE_PYTHON} ${CMAKE_CURRENT_LIST_DIR}/test_${name}.py)
    # They build in this tree.
    set_tests_properties(lessons_${name} PROPERTIES RUN_SERIAL ON SKIP_RETURN_CODE 77
                         ENVIRONMENT "SLUICE_BUILD_DIR=${PROJECT_BINARY_DIR};SLUICE_BACKEND=cpu")
  endforeach()
endif()
