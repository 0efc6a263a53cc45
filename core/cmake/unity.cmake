# Most of the time for a small source file goes on reading the standard headers, and on compiling the
# same templates as its neighbours. These two functions do each of those once.

# Compiles a target's sources of one language as a single file, or as one file for each UNITY_GROUP that
# they name. So no two sources of a group may define the same name in an unnamed namespace. A source with
# COMPILE_OPTIONS of its own stays apart. CMake's own unity builds take CUDA only from 3.31 on.
function(sluice_merge_sources target)
  get_target_property(sources ${target} SOURCES)
  set(groups)
  set(compiled)
  foreach(source IN LISTS sources)
    get_source_file_property(options ${source} COMPILE_OPTIONS)
    if(options)
      list(APPEND compiled ${source})
      continue()
    endif()
    get_source_file_property(group ${source} UNITY_GROUP)
    if(NOT group)
      set(group all)
    endif()
    if(SLUICE_HAS_CUDA AND source MATCHES "\\.cu$")
      string(APPEND group .cu)
    else()
      string(APPEND group .cpp)
    endif()
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    list(APPEND groups ${group})
    list(APPEND members_of_${group} ${source})
  endforeach()

  list(REMOVE_DUPLICATES groups)
  foreach(group IN LISTS groups)
    list(LENGTH members_of_${group} count)
    if(count EQUAL 1)
      list(APPEND compiled ${members_of_${group}})
      continue()
    endif()
    list(JOIN members_of_${group} "\"\n#include \"" includes)
    set(merged ${CMAKE_CURRENT_BINARY_DIR}/merged/${target}/${group})
    file(CONFIGURE OUTPUT ${merged} CONTENT "#include \"@includes@\"\n" @ONLY)
    list(APPEND compiled ${merged})
  endforeach()
  set_target_properties(${target} PROPERTIES SOURCES "${compiled}")
endfunction()

# Has a target's C++ sources start from the standard headers, precompiled; nvcc has no such thing. g++
# refuses a precompiled header that was made with a definition which the source lacks, so the copy
# that targets share belongs to a target with no definitions at all. `sluice_header_owner` names that
# target, and a folder that changes the optimisation must name another.
set(sluice_header_owner sluice_standard_headers)
function(sluice_precompile_headers target)
  if(NOT TARGET ${sluice_header_owner})
    file(CONFIGURE OUTPUT standard_headers.cpp CONTENT "")
    add_library(${sluice_header_owner} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/standard_headers.cpp)
    sluice_compile_options(${sluice_header_owner})
    target_compile_features(${sluice_header_owner} PRIVATE cxx_std_20)
    target_precompile_headers(${sluice_header_owner} PRIVATE ${PROJECT_SOURCE_DIR}/core/src/standard_headers.hpp)
  endif()
  get_target_property(sources ${target} SOURCES)
  if(SLUICE_HAS_CUDA)
    list(FILTER sources EXCLUDE REGEX "\\.cu$")
  endif()
  if(sources)
    target_precompile_headers(${target} REUSE_FROM ${sluice_header_owner})
    # A library's flags may rule the copy out, which costs only time.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-error=invalid-pch>)
  endif()
endfunction()
