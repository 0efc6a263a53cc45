cmake_minimum_required(VERSION 3.25)

if(CMAKE_CUDA_COMPILER_LOADED AND NOT CMAKE_CXX_COMPILER_LOADED)
  message(FATAL_ERROR "A program that links Sluice is linked as C++, but this project enables only "
                      "CUDA; add CXX to the LANGUAGES of its project()")
endif()

set(parent_version "${CMAKE_PROJECT_VERSION}")
project(sluice VERSION 0.2.0 LANGUAGES CXX
        DESCRIPTION "Overlaps a GPU job's uploads, kernels and downloads")

option(SLUICE_BUILD_COMMAND "Build the command and its pipelines" ${PROJECT_IS_TOP_LEVEL})
option(SLUICE_BUILD_OPS "Build sluice::io and sluice::ops, which the command needs" ${SLUICE_BUILD_COMMAND})
option(SLUICE_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(SLUICE_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(SLUICE_MPI "Build sluice::mpi where MPI is found" ${PROJECT_IS_TOP_LEVEL})
option(SLUICE_TIFF "Read and write TIFF where libtiff is found" ON)
option(SLUICE_INSTALL "Install what is built" ${PROJECT_IS_TOP_LEVEL})
option(SLUICE_UNITY_BUILD "Compile neighbouring sources as one file, with precompiled headers" ON)
option(SLUICE_WERROR "Treat warnings in Sluice's own code as errors" OFF)
set(SLUICE_SANITIZE "" CACHE STRING "Sanitizers for a build without CUDA, as for -fsanitize=")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
elseif(parent_version STREQUAL "")
  # project() gives our version to a parent that has none.
  foreach(part "" _MAJOR _MINOR _PATCH _TWEAK)
    unset(CMAKE_PROJECT_VERSION${part} CACHE)
  endforeach()
endif()

# In this order: the other way round, a parent that enables CUDA later would not know of C++20.
include(core/cmake/cuda_standard.cmake)
include(core/cmake/cuda.cmake)
include(core/cmake/targets.cmake)
if(SLUICE_INSTALL OR SLUICE_BUILD_COMMAND)
  include(GNUInstallDirs)
endif()

if(SLUICE_BUILD_TESTS)
  enable_testing()
endif()

set(SLUICE_HAS_TIFF FALSE)
if(SLUICE_TIFF AND (SLUICE_BUILD_OPS OR SLUICE_BUILD_COMMAND))
  # Older versions have one error handler for the whole process.
  find_package(TIFF 4.5)
  set(SLUICE_HAS_TIFF ${TIFF_FOUND})
endif()

add_subdirectory(core)
if(SLUICE_BUILD_OPS OR SLUICE_BUILD_COMMAND)
  add_subdirectory(pipelines)
endif()
if(SLUICE_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
# The course that `./dev export` writes has no tests.
if(SLUICE_BUILD_TESTS AND EXISTS ${PROJECT_SOURCE_DIR}/tests)
  add_subdirectory(tests)
endif()
if(SLUICE_INSTALL AND PROJECT_IS_TOP_LEVEL)
  include(core/cmake/cpack.cmake)
endif()
