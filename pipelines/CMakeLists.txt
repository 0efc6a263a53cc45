find_package(fmt REQUIRED)

# The library sluice::<name>, whose public header is include/sluice/<name>.hpp.
function(sluice_component name)
  add_library(sluice_${name} STATIC ${ARGN})
  add_library(sluice::${name} ALIAS sluice_${name})
  sluice_own_target(sluice_${name})
  set_target_properties(sluice_${name} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  target_include_directories(sluice_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/pipelines/include>
                                            PRIVATE ${PROJECT_SOURCE_DIR}/pipelines)
  target_link_libraries(sluice_${name} PUBLIC sluice::sluice)
endfunction()

# A fused multiply-add would round differently from the GPU.
function(sluice_round_each_product target)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>
                                           $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-ffp-contract=off>)
endfunction()

add_subdirectory(io)

# Each op is compiled apart, so that a program links only the kernels that it uses.
set(op_sources ${CMAKE_CURRENT_SOURCE_DIR}/canny/planes.cpp)
foreach(op add box canny fir heat maxpool scale scan select silu sum swap)
  list(APPEND op_sources ${CMAKE_CURRENT_SOURCE_DIR}/${op}/${op}.cu)
  set_source_files_properties(${op}/${op}.cu PROPERTIES UNITY_GROUP ${op})
endforeach()
sluice_component(ops ${op_sources})
sluice_round_each_product(sluice_ops)
if(SLUICE_INSTALL)
  sluice_install_component(ops "The filters of the sluice command")
endif()

if(NOT SLUICE_BUILD_COMMAND)
  return()
endif()

add_library(sluice_builtins STATIC builtins.cpp)
sluice_own_target(sluice_builtins)
target_include_directories(sluice_builtins PUBLIC .)
target_link_libraries(sluice_builtins PUBLIC sluice::command sluice_io)

add_executable(sluice_main main.cpp)
sluice_own_target(sluice_main)
set_target_properties(sluice_main PROPERTIES OUTPUT_NAME sluice)
target_link_libraries(sluice_main PRIVATE sluice_builtins)
if(SLUICE_INSTALL)
  install(TARGETS sluice_main)
endif()

# The library sluice_<folder>: a pipeline's program and its reference, so that a test can link one alone.
function(sluice_pipeline folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINK")
  sluice_sources(sources ${folder})
  list(REMOVE_ITEM sources ${op_sources})
  add_library(sluice_${folder} STATIC ${sources})
  sluice_own_target(sluice_${folder})
  target_link_libraries(sluice_${folder} PUBLIC sluice::command ${arg_LINK})
  target_include_directories(sluice_${folder} PUBLIC .)
  target_link_libraries(sluice_builtins PUBLIC sluice_${folder})
endfunction()

sluice_pipeline(add LINK sluice_ops)
sluice_pipeline(balanced)
sluice_pipeline(scale LINK sluice_ops)
sluice_pipeline(heat LINK sluice_ops)
sluice_round_each_product(sluice_scale)
sluice_round_each_product(sluice_heat)

# What the pipelines on images and matrices share.
sluice_pipeline(grid)
sluice_pipeline(maxpool LINK sluice_grid sluice_ops)
sluice_pipeline(box LINK sluice_grid sluice_ops)
sluice_pipeline(canny LINK sluice_grid sluice_ops)
sluice_pipeline(matmul LINK sluice_grid ${CMAKE_DL_LIBS})
if(TARGET CUDA::cublas)
  # Not linked: matmul loads it when it is needed.
  get_filename_component(cublas_folder ${CUDA_cublas_LIBRARY} DIRECTORY)
  target_compile_definitions(sluice_matmul PRIVATE SLUICE_CUBLAS_PATH="${cublas_folder}")
endif()
sluice_pipeline(swap LINK sluice_ops)
sluice_pipeline(silu LINK sluice_ops)
sluice_pipeline(sum LINK sluice_ops)
sluice_pipeline(scan LINK sluice_ops)
sluice_pipeline(select LINK sluice_ops)
sluice_pipeline(fir LINK sluice_ops)
sluice_pipeline(kmeans)
sluice_pipeline(align LINK sluice_io)
sluice_pipeline(walk LINK fmt::fmt)

# The command with `balanced` alone, so that `./dev demo` need not build the others.
add_executable(sluice_demo demo.cpp)
sluice_own_target(sluice_demo)
target_link_libraries(sluice_demo PRIVATE sluice_balanced)
