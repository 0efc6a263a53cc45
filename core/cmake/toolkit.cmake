# What can be asked of nvcc and of the GPUs before CMake enables CUDA, which cannot be undone and stops
# the whole configuration where it fails. Each function sets `problem` to a cause and its way out, or to
# nothing.

# nvcc 12.0 and 12.2 hand the host compiler broken code for a designated initialiser in a template.
set(sluice_oldest_cuda 12.4)

# Sets `command` to the CUDA compiler that CMake would use.
function(sluice_find_nvcc command problem)
  set(download "https://developer.nvidia.com/cuda-downloads")
  set(${problem} "" PARENT_SCOPE)
  if(CMAKE_CUDA_COMPILER)
    set(nvcc ${CMAKE_CUDA_COMPILER})
  elseif(DEFINED ENV{CUDACXX})
    separate_arguments(nvcc UNIX_COMMAND "$ENV{CUDACXX}")
  else()
    # Not cached, so that a toolkit which is installed later is found.
    set(nvcc nvcc-NOTFOUND)
    find_program(nvcc nvcc HINTS ENV CUDA_PATH PATH_SUFFIXES bin PATHS /usr/local/cuda NO_CACHE)
  endif()
  if(NOT nvcc)
    set(${problem} "nvcc was not found; install the CUDA toolkit (${download}), or set CMAKE_CUDA_COMPILER"
        PARENT_SCOPE)
    return()
  endif()
  set(${command} ${nvcc} PARENT_SCOPE)

  execute_process(COMMAND ${nvcc} --version OUTPUT_VARIABLE banner ERROR_QUIET)
  if(NOT banner MATCHES "release ([0-9]+\\.[0-9]+)")
    # It is not nvcc, or does not run. CMake judges it.
    return()
  endif()
  set(version ${CMAKE_MATCH_1})
  if(version VERSION_LESS sluice_oldest_cuda)
    string(CONCAT text "${nvcc} is CUDA ${version}, and Sluice needs ${sluice_oldest_cuda} or later; install a "
                       "newer toolkit (${download}), or name one with CMAKE_CUDA_COMPILER")
    set(${problem} "${text}" PARENT_SCOPE)
    return()
  endif()

  set(host ${CMAKE_CUDA_HOST_COMPILER})
  if(NOT host)
    set(host $ENV{CUDAHOSTCXX})
  endif()
  list(TRANSFORM host PREPEND -ccbin=)
  separate_arguments(flags UNIX_COMMAND "$ENV{CUDAFLAGS} ${CMAKE_CUDA_FLAGS}")
  execute_process(COMMAND ${nvcc} ${host} ${flags} -E -x cu /dev/null OUTPUT_QUIET ERROR_VARIABLE complaint)
  if(complaint MATCHES "unsupported (GNU|clang) version")
    string(CONCAT text "the host compiler is too new for ${nvcc}, which is CUDA ${version}; name an older one with "
                       "CMAKE_CUDA_HOST_COMPILER, or install a newer toolkit (${download})")
    set(${problem} "${text}" PARENT_SCOPE)
  endif()
endfunction()

# Sets `result` to the architectures of this machine's GPUs, such as 90. Where nvidia-smi fails there are
# none: it then prints a message, whose numbers mean something else.
function(sluice_find_gpus result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader TIMEOUT 60
                  RESULT_VARIABLE status OUTPUT_VARIABLE answer ERROR_VARIABLE answer)
  set(gpus)
  if(status EQUAL 0)
    string(REPLACE "\n" ";" gpus "${answer}")
    list(TRANSFORM gpus STRIP)
    list(FILTER gpus INCLUDE REGEX "^[0-9][0-9]?\\.[0-9]$")
    list(TRANSFORM gpus REPLACE "\\." "")
    list(REMOVE_DUPLICATES gpus)
  elseif(answer)
    string(REGEX MATCH "[^\n]+" answer "${answer}")
    message(NOTICE "nvidia-smi failed, so this machine's GPU is not known: ${answer}")
  endif()
  set(${result} ${gpus} PARENT_SCOPE)
endfunction()

# Sets CMAKE_CUDA_ARCHITECTURES for the GPUs that are here, unless the user has.
function(sluice_choose_architectures nvcc problem)
  set(${problem} "" PARENT_SCOPE)
  # An earlier choice of ours is made again, since the GPU or its driver may have changed.
  set(ours "The GPU architectures, as Sluice found them")
  get_property(help CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY HELPSTRING)
  if(DEFINED ENV{CUDAARCHS} OR (DEFINED CMAKE_CUDA_ARCHITECTURES AND
     NOT (help STREQUAL ours AND CMAKE_CUDA_ARCHITECTURES STREQUAL SLUICE_FOUND_ARCHITECTURES)))
    return()
  endif()

  sluice_find_gpus(gpus)
  execute_process(COMMAND ${nvcc} --list-gpu-code OUTPUT_VARIABLE known ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  list(SORT known COMPARE NATURAL)
  set(architectures)
  set(too_old)
  foreach(gpu IN LISTS gpus)
    set(nearest "")
    foreach(architecture IN LISTS known)
      if(architecture LESS_EQUAL gpu)
        set(nearest ${architecture})
      endif()
    endforeach()
    if(nearest EQUAL gpu OR NOT known)
      # Native code, since a driver older than the toolkit cannot compile the toolkit's PTX.
      list(APPEND architectures ${gpu}-real)
    elseif(nearest)
      # The GPU is newer than the toolkit, and so is its driver, which compiles the PTX.
      list(APPEND architectures ${nearest}-virtual)
    else()
      list(APPEND too_old sm_${gpu})
    endif()
  endforeach()

  if(too_old)
    list(JOIN too_old " and " too_old)
    list(GET known 0 oldest)
    string(CONCAT text "${nvcc} has no code for this machine's ${too_old} GPU, since its oldest is sm_${oldest}; "
                       "name an older toolkit with CMAKE_CUDA_COMPILER, or set CUDAARCHS to build for other GPUs")
    if(NOT architectures)
      set(${problem} "${text}" PARENT_SCOPE)
      return()
    endif()
    message(NOTICE "Building for the newer GPUs alone: ${text}")
  endif()
  if(NOT architectures AND DEFINED CMAKE_CUDA_ARCHITECTURES)
    return()
  elseif(NOT architectures)
    set(architectures 75-real 80-real 90)
  endif()
  list(REMOVE_DUPLICATES architectures)
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "${ours}" FORCE)
  set(SLUICE_FOUND_ARCHITECTURES "${architectures}" CACHE INTERNAL "")
endfunction()
