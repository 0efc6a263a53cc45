# What the command has promised its users: its command lines, the files they keep, and its limits.

find_program(SLUICE_PYTHON python3 HINTS /usr/bin)
if(SLUICE_BUILD_COMMAND)
  foreach(name commands results samples limits)
    if(NOT SLUICE_PYTHON)
      set(command ${CMAKE_COMMAND} -E echo "skipped: there is no python3")
    elseif(SLUICE_SANITIZE AND name STREQUAL limits)
      set(command ${CMAKE_COMMAND} -E echo "skipped: a sanitizer does not fit under the memory cap")
    else()
      set(command ${SLUICE_PYTHON} -B ${CMAKE_CURRENT_LIST_DIR}/test_${name}.py)
    endif()
    add_test(NAME released.${name} COMMAND ${command})
    set_tests_properties(released.${name} PROPERTIES SKIP_REGULAR_EXPRESSION "^skipped: " TIMEOUT 600
                         ENVIRONMENT SLUICE_BINARY=$<TARGET_FILE:sluice_main>)
  endforeach()
  set_property(TEST released.results APPEND PROPERTY ENVIRONMENT
               SLUICE_HAS_TIFF=$<BOOL:${SLUICE_HAS_TIFF}> SLUICE_HAS_TRACER=$<TARGET_EXISTS:sluice_tracer>)
endif()
