# What `cmake --install` lays down: the libraries, their headers, the CMake and pkg-config packages, and the manual.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sluice)

install(TARGETS sluice EXPORT sluice-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT sluice-targets NAMESPACE sluice:: DESTINATION ${package_folder})

set(absent_headers)
if(TARGET sluice_command)
  install(TARGETS sluice_command EXPORT sluice-targets)
else()
  list(APPEND absent_headers PATTERN command EXCLUDE)
endif()
if(TARGET sluice_mpi)
  # In a file of its own, so that only a project that asks for it needs MPI.
  install(TARGETS sluice_mpi EXPORT sluice-mpi)
  install(EXPORT sluice-mpi NAMESPACE sluice:: DESTINATION ${package_folder})
else()
  list(APPEND absent_headers PATTERN mpi EXCLUDE)
endif()
foreach(module sluice_mpi_module sluice_tracer)
  if(TARGET ${module})
    install(TARGETS ${module} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  endif()
endforeach()
install(DIRECTORY include/sluice TYPE INCLUDE ${absent_headers})

# The static libraries link only with the ABI that they were compiled against.
math(EXPR next "${fmt_VERSION_MAJOR} + 1")
set(fmt_versions ${fmt_VERSION}...<${next})
math(EXPR next "${spdlog_VERSION_MINOR} + 1")
set(spdlog_versions ${spdlog_VERSION}...<${spdlog_VERSION_MAJOR}.${next})
configure_file(cmake/sluice-config.cmake.in package/sluice-config.cmake @ONLY)
# A program written against one release works with every later one, whatever its major number.
write_basic_package_version_file(package/sluice-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/package/sluice-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/package/sluice-config-version.cmake cmake/cuda_standard.cmake
        DESTINATION ${package_folder})

include(cmake/pkg_config.cmake)

# Installs sluice_<name> with its header and sluice-<name>.pc. Its targets have a file of their own, so
# that only a project which asks for the component needs the libraries that follow the description.
function(sluice_install_component name description)
  install(TARGETS sluice_${name} EXPORT sluice-${name})
  install(EXPORT sluice-${name} NAMESPACE sluice:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/sluice)
  install(FILES ${PROJECT_SOURCE_DIR}/pipelines/include/sluice/${name}.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/sluice)
  sluice_pc_libraries(pc_libraries ${ARGN})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/component.pc.in package/sluice-${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/package/sluice-${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# In a parent project, CMAKE_INSTALL_DOCDIR is the parent's own.
set(manual_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/sluice)
if(PROJECT_IS_TOP_LEVEL)
  set(manual_folder ${CMAKE_INSTALL_DOCDIR})
endif()
install(FILES ../LICENSE ../README.md DESTINATION ${manual_folder})
install(DIRECTORY ../docs DESTINATION ${manual_folder})
