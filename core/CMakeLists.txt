find_package(Threads REQUIRED)
find_package(spdlog REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

sluice_sources(sources src)
list(FILTER sources EXCLUDE REGEX "/src/(command|mpi)/")
if(NOT SLUICE_HAS_CUDA)
  list(FILTER sources EXCLUDE REGEX "/src/device/cuda/")
endif()

add_library(sluice STATIC ${sources})
add_library(sluice::sluice ALIAS sluice)
include(cmake/page.cmake)
sluice_embed_page(sluice)
sluice_own_target(sluice)
set_target_properties(sluice PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(sluice PUBLIC cxx_std_20)
target_compile_definitions(sluice PUBLIC SLUICE_HAS_CUDA=$<BOOL:${SLUICE_HAS_CUDA}>)
target_include_directories(sluice PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                  PRIVATE src)
target_link_libraries(sluice PUBLIC Threads::Threads
                             PRIVATE spdlog::spdlog fmt::fmt nlohmann_json::nlohmann_json)
if(SLUICE_HAS_CUDA)
  target_compile_features(sluice PUBLIC cuda_std_20)
  # Without the second flag, std::max in a SLUICE_FN lambda gives an empty kernel.
  target_compile_options(sluice PUBLIC
    "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;--expt-relaxed-constexpr>")
  target_link_libraries(sluice PUBLIC CUDA::cudart_static)
endif()

if(SLUICE_BUILD_COMMAND)
  include(GNUInstallDirs)
  find_package(CLI11 REQUIRED)
  sluice_sources(sources src/command)
  add_library(sluice_command STATIC ${sources})
  add_library(sluice::command ALIAS sluice_command)
  sluice_own_target(sluice_command)
  set_target_properties(sluice_command PROPERTIES EXPORT_NAME command POSITION_INDEPENDENT_CODE ON)
  target_include_directories(sluice_command PRIVATE src)
  target_compile_definitions(sluice_command PRIVATE SLUICE_VERSION="${PROJECT_VERSION}")
  target_link_libraries(sluice_command PUBLIC sluice PRIVATE CLI11::CLI11 fmt::fmt ${CMAKE_DL_LIBS})
  set_source_files_properties(src/command/world.cpp PROPERTIES
                              COMPILE_DEFINITIONS SLUICE_LIBDIR="${CMAKE_INSTALL_LIBDIR}")
endif()

include(cmake/mpi.cmake)
