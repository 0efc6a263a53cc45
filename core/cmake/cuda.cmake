# Finds the toolkit and chooses the GPU architectures. Sets SLUICE_HAS_CUDA.

set(SLUICE_CUDA AUTO CACHE STRING "Build the cuda backend: ON, OFF, or AUTO where nvcc is found")
set(SLUICE_HAS_CUDA OFF)

if(SLUICE_CUDA AND NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(SLUICE_NVCC nvcc HINTS ENV CUDA_PATH PATH_SUFFIXES bin PATHS /usr/local/cuda)
  if(SLUICE_NVCC)
    set(CMAKE_CUDA_COMPILER ${SLUICE_NVCC} CACHE FILEPATH "CUDA compiler")
  endif()
endif()

if(SLUICE_CUDA AND (CMAKE_CUDA_COMPILER OR DEFINED ENV{CUDACXX}))
  # A parent project makes this choice itself.
  if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Native code, since a driver older than the toolkit cannot compile the toolkit's PTX.
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE sluice_gpus ERROR_QUIET)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" sluice_gpus "${sluice_gpus}")
    list(REMOVE_DUPLICATES sluice_gpus)
    list(TRANSFORM sluice_gpus REPLACE "([0-9]+)\\.([0-9])" "\\1\\2-real")
    if(NOT sluice_gpus)
      set(sluice_gpus 75-real 80-real 90)
    endif()
    set(CMAKE_CUDA_ARCHITECTURES ${sluice_gpus} CACHE STRING "GPU architectures")
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit 12 REQUIRED)
  set(SLUICE_HAS_CUDA ON)
elseif(SLUICE_CUDA STREQUAL AUTO)
  message(NOTICE "No CUDA toolkit: building the cpu backend alone. "
                 "The toolkit is at https://developer.nvidia.com/cuda-downloads")
elseif(SLUICE_CUDA)
  message(FATAL_ERROR "SLUICE_CUDA is ON but nvcc was not found; install the CUDA toolkit, "
                      "or set CMAKE_CUDA_COMPILER")
endif()
