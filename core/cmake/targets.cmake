# What all of Sluice's own targets share. None of it reaches a user's targets.

# Call after the target has its sources. Without CUDA, its .cu files are compiled as C++.
function(sluice_own_target target)
  get_target_property(sources ${target} SOURCES)
  # g++ 13 takes the move of an empty std::optional for a read of its value.
  set(warnings -Wall -Wextra -Wconversion -Wshadow $<$<BOOL:${SLUICE_WERROR}>:-Werror>
               $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")
  if(SLUICE_HAS_CUDA)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,-Wconversion>"
      "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${SLUICE_WERROR}>>:--Werror=all-warnings>")
  else()
    set(kernels ${sources})
    list(FILTER kernels INCLUDE REGEX "\\.cu$")
    set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
  endif()
  if(SLUICE_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${SLUICE_SANITIZE} -fno-sanitize-recover=all
                           -g1 -D_GLIBCXX_ASSERTIONS)
    target_link_options(${target} PRIVATE -fsanitize=${SLUICE_SANITIZE})
    # Unoptimised, a third of the time goes on reading the standard library again.
    list(LENGTH sources count)
    if(count GREATER 5)
      target_precompile_headers(${target} PRIVATE <algorithm> <filesystem> <functional> <future> <map>
                                                  <memory> <ranges> <sstream> <variant> <vector>)
    endif()
  endif()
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
