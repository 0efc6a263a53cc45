# The optional component sluice::mpi, and the module that a command loads under mpirun.

# Open MPI is not clean under the sanitizers.
if(NOT SLUICE_MPI OR SLUICE_SANITIZE)
  return()
endif()
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX)
if(NOT MPI_CXX_FOUND)
  return()
endif()

add_library(sluice_mpi STATIC src/mpi/team.cpp)
add_library(sluice::mpi ALIAS sluice_mpi)
sluice_own_target(sluice_mpi)
set_target_properties(sluice_mpi PROPERTIES EXPORT_NAME mpi POSITION_INDEPENDENT_CODE ON)
target_link_libraries(sluice_mpi PUBLIC sluice MPI::MPI_CXX)

if(SLUICE_BUILD_COMMAND)
  add_library(sluice_mpi_module MODULE src/mpi/module.cpp)
  sluice_own_target(sluice_mpi_module)
  target_link_libraries(sluice_mpi_module PRIVATE sluice_mpi)
  sluice_command_module(sluice_mpi_module)
endif()
