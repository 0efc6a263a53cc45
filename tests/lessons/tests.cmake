# An unfinished exercise must not stop the build with a warning.
set_source_files_properties(lessons/starters.cpp PROPERTIES COMPILE_OPTIONS -Wno-error)

foreach(number 01 02 03 04 05 06 07 08 09 10)
  add_test(NAME lesson_${number} COMMAND lesson_${number} --check)
  set_tests_properties(lesson_${number} PROPERTIES ENVIRONMENT SLUICE_BACKEND=cpu)
endforeach()
if(SLUICE_HAS_CUDA)
  add_test(NAME lessons_plain_cuda.gpu COMMAND lessons_plain_cuda)
  set_tests_properties(lessons_plain_cuda.gpu PROPERTIES SKIP_RETURN_CODE 77 LABELS gpu)
endif()

# Debian's IPython imports only in Debian's Python.
find_program(SLUICE_PYTHON python3 HINTS /usr/bin)
if(SLUICE_PYTHON)
  add_test(NAME docs COMMAND ${SLUICE_PYTHON} ${PROJECT_SOURCE_DIR}/tests/docs/drift.py
                             --bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  add_test(NAME docs_drift COMMAND ${SLUICE_PYTHON} ${PROJECT_SOURCE_DIR}/tests/docs/test_drift.py)
  foreach(name course notebook)
    add_test(NAME lessons_${name}
             COMMAND ${SLUICE_PYTHON} ${CMAKE_CURRENT_LIST_DIR}/test_${name}.py)
    # They build in this tree.
    set_tests_properties(lessons_${name} PROPERTIES RUN_SERIAL ON SKIP_RETURN_CODE 77
                         ENVIRONMENT "SLUICE_BUILD_DIR=${PROJECT_BINARY_DIR};SLUICE_BACKEND=cpu")
  endforeach()
endif()
