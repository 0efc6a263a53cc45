# The library that `sluice diagnose` has the CUDA driver load into a program.

if(NOT SLUICE_BUILD_COMMAND OR NOT SLUICE_HAS_CUDA)
  return()
endif()
if(NOT TARGET CUDA::cupti)
  message(NOTICE "The CUDA toolkit has no CUPTI, so `sluice diagnose` will only read saved captures")
  return()
endif()

sluice_sources(sources src/capture/tracer)
add_library(sluice_tracer MODULE ${sources})
sluice_own_target(sluice_tracer)
target_compile_features(sluice_tracer PRIVATE cxx_std_20)
target_include_directories(sluice_tracer PRIVATE src)
target_link_libraries(sluice_tracer PRIVATE CUDA::cupti nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
# The program may have brought an older C++ library than ours, as Python from conda does.
target_link_options(sluice_tracer PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/src/capture/tracer/exports.map)
# CUPTI is seldom on the loader's path, so the installed tracer remembers the toolkit's folder.
set_target_properties(sluice_tracer PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
sluice_command_module(sluice_tracer)
