cmake_minimum_required(VERSION 3.25)
project(components LANGUAGES CXX)

# [components]
find_package(sluice 0.2 REQUIRED COMPONENTS io ops command OPTIONAL_COMPONENTS mpi)

add_executable(soften_photo soften_photo.cpp)
target_link_libraries(soften_photo PRIVATE sluice::io sluice::ops)

add_executable(own_command own_command.cpp)
target_link_libraries(own_command PRIVATE sluice::command)

if(sluice_mpi_FOUND)
  add_executable(across_ranks across_ranks.cpp)
  target_link_libraries(across_ranks PRIVATE sluice::mpi)
endif()
# [/components]
