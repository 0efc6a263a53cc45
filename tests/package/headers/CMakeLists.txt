# Compiles each installed header alone, with the flags that the package gives.
cmake_minimum_required(VERSION 3.25)
project(headers LANGUAGES CXX)

find_package(sluice REQUIRED OPTIONAL_COMPONENTS mpi)

get_target_property(folder sluice::sluice INTERFACE_INCLUDE_DIRECTORIES)
file(GLOB_RECURSE headers RELATIVE ${folder} ${folder}/sluice/*.hpp)
set(sources)
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT ${header}.cpp CONTENT "#include <${header}>\n")
  list(APPEND sources ${PROJECT_BINARY_DIR}/${header}.cpp)
endforeach()

add_library(headers OBJECT ${sources})
target_link_libraries(headers PRIVATE sluice::sluice $<TARGET_NAME_IF_EXISTS:sluice::mpi>)
# Warnings in a system header would be hidden.
set_target_properties(headers PROPERTIES NO_SYSTEM_FROM_IMPORTED ON)
target_compile_options(headers PRIVATE -fsyntax-only -Wall -Wextra -Werror)
target_compile_definitions(headers PRIVATE OMPI_SKIP_MPICXX)
