# The programs bench_NAME, which `./dev gpu` runs. Each is built where its peer's library is installed.

find_package(fmt REQUIRED)

function(sluice_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(bench_${name} ${arg_SOURCES})
  sluice_own_target(bench_${name})
  target_include_directories(bench_${name} PRIVATE ..)
  target_link_libraries(bench_${name} PRIVATE sluice::sluice ${arg_LINK})
endfunction()

sluice_benchmark(scaling SOURCES scaling.cpp LINK fmt::fmt)
# Its peers use x86's streaming stores.
if(SLUICE_HAS_CUDA AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  sluice_benchmark(speed SOURCES speed.cu)
endif()
if(TARGET CUDA::cublas AND TARGET CUDA::cufft)
  sluice_benchmark(jobs SOURCES jobs.cu jobs_libraries.cu jobs_file.cpp LINK CUDA::cublas CUDA::cufft)
endif()

if(SLUICE_BUILD_COMMAND)
  sluice_benchmark(model SOURCES model.cu LINK sluice_add sluice_balanced sluice_box sluice_scale)
  sluice_benchmark(canny SOURCES canny.cpp LINK sluice_canny)
  if(SLUICE_HAS_CUDA)
    sluice_benchmark(iterating SOURCES iterating.cu LINK sluice_heat sluice_kmeans)
  endif()
  if(TARGET CUDA::cublas)
    sluice_benchmark(matmul SOURCES matmul.cpp LINK sluice_matmul CUDA::cublas)
  endif()
  if(TARGET CUDA::nppif)
    sluice_benchmark(box SOURCES box.cpp LINK sluice_box CUDA::nppif CUDA::nppc)
  endif()
endif()
