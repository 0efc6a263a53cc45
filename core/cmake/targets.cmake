# What all of Sluice's own targets share. None of it reaches a user's targets.

include(${CMAKE_CURRENT_LIST_DIR}/unity.cmake)

function(sluice_compile_options target)
  # g++ 13 takes the move of an empty std::optional for a read of its value.
  set(warnings -Wall -Wextra -Wconversion -Wshadow $<$<BOOL:${SLUICE_WERROR}>:-Werror>
               $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  # Programs are position-independent as the libraries are, so that one precompiled header serves both.
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${warnings};-fPIC;-fno-semantic-interposition>")
  if(SLUICE_HAS_CUDA)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,-Wconversion>"
      "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${SLUICE_WERROR}>>:--Werror=all-warnings>")
  endif()
  if(SLUICE_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${SLUICE_SANITIZE} -fno-sanitize-recover=all
                           -g1 -D_GLIBCXX_ASSERTIONS)
    target_link_options(${target} PRIVATE -fsanitize=${SLUICE_SANITIZE})
  endif()
endfunction()

# Call after the target has its sources. Without CUDA, its .cu files are compiled as C++.
function(sluice_own_target target)
  sluice_compile_options(${target})
  if(NOT SLUICE_HAS_CUDA)
    get_target_property(kernels ${target} SOURCES)
    list(FILTER kernels INCLUDE REGEX "\\.cu$")
    set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
  endif()
  if(SLUICE_UNITY_BUILD)
    sluice_merge_sources(${target})
    # A parent project gets no target but the library.
    if(PROJECT_IS_TOP_LEVEL)
      sluice_precompile_headers(${target})
    endif()
  endif()
endfunction()

# plain_NAME, a CUDA program that uses nothing of Sluice, with the lines that `sluice diagnose` names.
function(sluice_plain_program name source)
  add_executable(plain_${name} ${source})
  sluice_compile_options(plain_${name})
  set_target_properties(plain_${name} PROPERTIES CUDA_STANDARD 20)
  target_compile_options(plain_${name} PRIVATE -g)
endfunction()

# The C++ and CUDA sources under the given folders.
function(sluice_sources result)
  set(patterns)
  foreach(folder IN LISTS ARGN)
    list(APPEND patterns ${folder}/*.cpp ${folder}/*.cu)
  endforeach()
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${patterns})
  set(${result} ${found} PARENT_SCOPE)
endfunction()
