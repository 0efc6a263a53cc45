# Finds a toolkit that can build Sluice for this machine, and enables CUDA. Sets SLUICE_HAS_CUDA.

include(${CMAKE_CURRENT_LIST_DIR}/toolkit.cmake)

set(SLUICE_CUDA AUTO CACHE STRING "Build the cuda backend: ON, OFF, or AUTO where it can be built")
set(SLUICE_HAS_CUDA OFF)
if(NOT SLUICE_CUDA)
  return()
endif()

sluice_find_nvcc(sluice_nvcc sluice_problem)
# A parent project chooses the architectures itself.
if(NOT sluice_problem AND PROJECT_IS_TOP_LEVEL)
  sluice_choose_architectures("${sluice_nvcc}" sluice_problem)
endif()

if(NOT sluice_problem)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    set(CMAKE_CUDA_COMPILER ${sluice_nvcc} CACHE FILEPATH "CUDA compiler")
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit ${sluice_oldest_cuda} REQUIRED)
  set(SLUICE_HAS_CUDA ON)
elseif(SLUICE_CUDA STREQUAL AUTO)
  message(NOTICE "Building the cpu backend alone: ${sluice_problem}")
else()
  message(FATAL_ERROR "SLUICE_CUDA is ON, but ${sluice_problem}")
endif()
