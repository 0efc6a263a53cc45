find_package(Threads REQUIRED)
find_package(spdlog REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

sluice_sources(sources src)
list(FILTER sources EXCLUDE REGEX "/src/(capture/tracer|command|mpi)/")
if(NOT SLUICE_HAS_CUDA)
  list(FILTER sources EXCLUDE REGEX "/src/device/cuda/")
endif()

# The library is compiled part by part, with three exceptions. The sources that use JSON go together,
# since its templates take seconds each time. `Team` stays apart, or the MPI module, which needs nothing
# else, would link all the rest. So does the log, since spdlog may bring a copy of fmt that clashes with ours.
foreach(source IN LISTS sources)
  cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE name)
  if(name MATCHES "^src/(capture/assemble|capture/records|model/saved|model/profile_file|pipeline/schedule_file|report/json)\\.cpp$")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP json)
  elseif(name MATCHES "^src/pipeline/team/team\\.cpp$")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP team)
  elseif(name STREQUAL src/logging.cpp)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP logging)
  elseif(name MATCHES "^src/([a-z]+)/")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${CMAKE_MATCH_1})
  endif()
endforeach()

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
# BUILD_INTERFACE keeps a library that is only headers out of the installed package.
target_link_libraries(sluice PUBLIC Threads::Threads
                             PRIVATE spdlog::spdlog fmt::fmt $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# The installed package works this out again, for the CMake that reads it.
target_compile_features(sluice PUBLIC "$<BUILD_INTERFACE:${sluice_cuda_standard}>")
# Without the second flag, std::max in a SLUICE_FN lambda gives an empty kernel.
target_compile_options(sluice PUBLIC
  "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--extended-lambda;--expt-relaxed-constexpr>")
if(SLUICE_HAS_CUDA)
  target_link_libraries(sluice PUBLIC CUDA::cudart_static)
  # What nvcc makes of our headers draws warnings from its host compiler. Installed ones are exempt.
  set(quiet "")
  if(CMAKE_CUDA_HOST_COMPILER MATCHES "clang[^/]*$")
    # It respells designated initialisers, and wraps each SLUICE_FN lambda in a class of its own.
    set(quiet -Xcompiler=-Wno-gnu-designator -Xcompiler=-Wno-deprecated-copy)
  elseif(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13)
    # It hides unnamed namespaces, but not the closures that use them.
    set(quiet -Xcompiler=-Wno-attributes)
  endif()
  target_compile_options(sluice PUBLIC "$<BUILD_INTERFACE:$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:${quiet}>>")
endif()

if(SLUICE_BUILD_COMMAND)
  find_package(CLI11 REQUIRED)
  sluice_sources(sources src/command)
  add_library(sluice_command STATIC ${sources})
  add_library(sluice::command ALIAS sluice_command)
  sluice_own_target(sluice_command)
  set_target_properties(sluice_command PROPERTIES EXPORT_NAME command POSITION_INDEPENDENT_CODE ON)
  target_include_directories(sluice_command PRIVATE src)
  target_compile_definitions(sluice_command PRIVATE SLUICE_VERSION="${PROJECT_VERSION}")
  target_link_libraries(sluice_command PUBLIC sluice PRIVATE $<BUILD_INTERFACE:CLI11::CLI11> fmt::fmt ${CMAKE_DL_LIBS})
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  target_compile_definitions(sluice_command PRIVATE SLUICE_BIN_TO_LIB="${bin_to_lib}")
endif()

# For a shared library that the command loads as it runs, and so must find.
function(sluice_command_module module)
  set_target_properties(${module} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  add_dependencies(sluice_command ${module})
  # Puts the module on the run path of a user's own command, until that is installed.
  target_link_directories(sluice_command INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_LIBDIR}>)
  if(NOT PROJECT_IS_TOP_LEVEL)
    target_link_directories(sluice_command INTERFACE $<BUILD_INTERFACE:$<TARGET_FILE_DIR:${module}>>)
  endif()
endfunction()

include(cmake/mpi.cmake)
include(cmake/tracer.cmake)
if(SLUICE_INSTALL)
  include(cmake/install.cmake)
endif()
