# Has nvcc compile as C++20 for a target that links Sluice, whether its project enables CUDA before
# Sluice, after it or never. Sets sluice_cuda_standard, a compile feature. The installed package reads
# this file too.

# CMake refuses the feature in a directory without CUDA, once any other directory has enabled it.
set(sluice_cuda_standard "$<$<CUDA_COMPILER_ID:NVIDIA>:cuda_std_20>")

# Before 3.25.2, CMake does not know that nvcc 12 has C++20, and silently passes no -std.
if(CMAKE_VERSION VERSION_LESS 3.25.2
   AND (NOT CMAKE_CUDA_COMPILER_LOADED OR CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12))
  # In the cache, so that every directory sees them.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")

  # Where CUDA is enabled already, each directory has its own list of features, and some are out of
  # reach. So only a target with an older CUDA_STANDARD gets the feature: the others follow cxx_std_20.
  set(sluice_cuda_standard "$<$<BOOL:$<TARGET_PROPERTY:CUDA_STANDARD>>:${sluice_cuda_standard}>")
  set(sluice_cuda_standard "$<$<VERSION_LESS:$<TARGET_PROPERTY:CUDA_STANDARD>,20>:${sluice_cuda_standard}>")
  if(CMAKE_CUDA_COMPILER_LOADED AND NOT CMAKE_CUDA20_COMPILE_FEATURES)
    list(APPEND CMAKE_CUDA_COMPILE_FEATURES cuda_std_20)
    set(CMAKE_CUDA20_COMPILE_FEATURES cuda_std_20)
    set(sluice_reach ${CMAKE_CURRENT_SOURCE_DIR})
    if(CMAKE_CURRENT_SOURCE_DIR STREQUAL sluice_SOURCE_DIR AND NOT PROJECT_IS_TOP_LEVEL)
      set(CMAKE_CUDA_COMPILE_FEATURES ${CMAKE_CUDA_COMPILE_FEATURES} PARENT_SCOPE)
      set(CMAKE_CUDA20_COMPILE_FEATURES cuda_std_20 PARENT_SCOPE)
      get_directory_property(sluice_reach PARENT_DIRECTORY)
    endif()
    if(CMAKE_CUDA_STANDARD LESS 20 AND NOT sluice_reach STREQUAL CMAKE_SOURCE_DIR)
      message(WARNING "Sluice needs C++20, and CMake ${CMAKE_VERSION} cannot raise CUDA_STANDARD from "
                      "${CMAKE_CUDA_STANDARD} outside ${sluice_reach}; set it to 20 on the other targets "
                      "that link Sluice, or bring Sluice in from the top directory")
    endif()
  endif()
endif()
