# A test program for each part of the library.

if(SLUICE_HAS_CUDA)
  set_source_files_properties(core/graph/per_thread_stream.cu PROPERTIES
                              COMPILE_OPTIONS --default-stream=per-thread)
endif()

sluice_test(core/trace)
sluice_test(core/capture LINK nlohmann_json::nlohmann_json)
sluice_test(core/device GPU)
sluice_test(core/graph GPU)
sluice_test(core/model GPU)
sluice_test(core/pipeline GPU)
sluice_test(core/measure GPU)
sluice_test(core/measure/diagnosis)
sluice_test(core/report LINK nlohmann_json::nlohmann_json)
if(NOT SLUICE_SANITIZE)
  add_test(NAME pipeline.long COMMAND test_pipeline --no-skip "--test-case=a live feed of a million*")
endif()
if(SLUICE_BUILD_COMMAND)
  sluice_test(core/command GPU LINK sluice::command nlohmann_json::nlohmann_json util)
  target_compile_definitions(test_command PRIVATE SLUICE_BINARY="$<TARGET_FILE:sluice_main>")
  add_dependencies(test_command sluice_main)
endif()
