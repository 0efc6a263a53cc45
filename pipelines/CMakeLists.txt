find_package(fmt REQUIRED)

add_subdirectory(io)

add_library(sluice_builtins STATIC builtins.cpp)
sluice_own_target(sluice_builtins)
target_link_libraries(sluice_builtins PUBLIC sluice::command sluice_io)

add_executable(sluice_main main.cpp)
sluice_own_target(sluice_main)
set_target_properties(sluice_main PROPERTIES OUTPUT_NAME sluice)
target_link_libraries(sluice_main PRIVATE sluice_builtins)
if(SLUICE_INSTALL)
  install(TARGETS sluice_main)
endif()

# The library sluice_<folder>, so that a test can build one pipeline alone.
function(sluice_pipeline folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINK")
  sluice_sources(sources ${folder})
  add_library(sluice_${folder} STATIC ${sources})
  sluice_own_target(sluice_${folder})
  target_link_libraries(sluice_${folder} PUBLIC sluice::command ${arg_LINK})
  target_include_directories(sluice_${folder} PUBLIC .)
  target_link_libraries(sluice_builtins PUBLIC sluice_${folder})
endfunction()

sluice_pipeline(add)
sluice_pipeline(balanced)
sluice_pipeline(scale)
sluice_pipeline(heat)
# A fused multiply-add would round differently from the GPU.
foreach(target sluice_scale sluice_heat)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>
                                           $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-ffp-contract=off>)
endforeach()

# What the pipelines on images and matrices share.
sluice_pipeline(grid)
sluice_pipeline(maxpool LINK sluice_grid)
sluice_pipeline(box LINK sluice_grid)
sluice_pipeline(canny LINK sluice_grid)
sluice_pipeline(matmul LINK sluice_grid ${CMAKE_DL_LIBS})
if(TARGET CUDA::cublas)
  # Not linked: matmul loads it when it is needed.
  get_filename_component(cublas_folder ${CUDA_cublas_LIBRARY} DIRECTORY)
  target_compile_definitions(sluice_matmul PRIVATE SLUICE_CUBLAS_PATH="${cublas_folder}")
endif()
sluice_pipeline(swap)
sluice_pipeline(silu)
sluice_pipeline(sum)
sluice_pipeline(scan)
sluice_pipeline(select)
sluice_pipeline(kmeans)
sluice_pipeline(align LINK sluice_io)
sluice_pipeline(walk LINK fmt::fmt)

# The command with `balanced` alone, so that `./dev demo` need not build the others.
add_executable(sluice_demo demo.cpp)
sluice_own_target(sluice_demo)
target_link_libraries(sluice_demo PRIVATE sluice_balanced)
