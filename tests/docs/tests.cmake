# That the manual quotes the programs as they are.

if(SLUICE_PYTHON)
  # Its outputs and pictures come from the lessons and the command. Without those, only the snippets are checked.
  set(programs)
  if(TARGET lessons AND SLUICE_BUILD_COMMAND)
    set(programs --bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  endif()
  add_test(NAME docs COMMAND ${SLUICE_PYTHON} ${CMAKE_CURRENT_LIST_DIR}/drift.py ${programs})
  add_test(NAME docs_drift COMMAND ${SLUICE_PYTHON} ${CMAKE_CURRENT_LIST_DIR}/test_drift.py)
endif()
