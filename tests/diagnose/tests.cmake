# `sluice diagnose` from end to end. The plain CUDA programs are for on_gpu.py, which `./dev gpu diagnose` runs.

add_test(NAME diagnose.captures COMMAND ${SLUICE_PYTHON} -B ${CMAKE_CURRENT_LIST_DIR}/test_captures.py)
set_tests_properties(diagnose.captures PROPERTIES ENVIRONMENT SLUICE_BINARY=$<TARGET_FILE:sluice_main>)

if(NOT TARGET sluice_tracer)
  sluice_skipped_test(diagnose.run "there is no tracer, since the build has no CUPTI")
  return()
endif()

set(parts driver_calls.cpp kernels.cpp log.cpp sites.cpp)
list(TRANSFORM parts PREPEND ${PROJECT_SOURCE_DIR}/core/src/capture/tracer/)
add_executable(stand_in diagnose/stand_in.cpp ${parts})
sluice_compile_options(stand_in)
target_compile_features(stand_in PRIVATE cxx_std_20)
set_source_files_properties(diagnose/stand_in.cpp PROPERTIES COMPILE_OPTIONS -g)
target_include_directories(stand_in PRIVATE ${PROJECT_SOURCE_DIR}/core/src)
target_link_libraries(stand_in PRIVATE CUDA::cupti nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

add_test(NAME diagnose.run COMMAND ${SLUICE_PYTHON} -B ${CMAKE_CURRENT_LIST_DIR}/test_run.py)
set_tests_properties(diagnose.run PROPERTIES ENVIRONMENT SLUICE_BINARY=$<TARGET_FILE:sluice_main>)

foreach(name faults behaviours)
  sluice_plain_program(${name} diagnose/${name}.cu)
  target_link_libraries(plain_${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

add_executable(test_inline_lines diagnose/inline_lines.cu)
sluice_compile_options(test_inline_lines)
target_compile_options(test_inline_lines PRIVATE -g -Xcompiler=-O0)
target_include_directories(test_inline_lines PRIVATE ${PROJECT_SOURCE_DIR}/core/src)
target_link_libraries(test_inline_lines PRIVATE sluice::command ${CMAKE_DL_LIBS})
add_test(NAME diagnose.inline_lines COMMAND test_inline_lines)
