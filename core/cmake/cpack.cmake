# What `cpack` makes of the installed files: a tarball and, where there is dpkg, a .deb.

set(CPACK_GENERATOR TGZ)
find_program(SLUICE_DPKG_SHLIBDEPS dpkg-shlibdeps)
mark_as_advanced(SLUICE_DPKG_SHLIBDEPS)
if(SLUICE_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_PACKAGE_VENDOR "The Sluice maintainers")
set(CPACK_PACKAGE_CONTACT "The Sluice maintainers")
set(CPACK_PACKAGE_FILE_NAME sluice-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION "A C++20 library and a command that split a job into chunks, overlap them on
CUDA streams, and check the result against the synchronous one.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/[.]git(/|$)" "/node_modules/" "^${PROJECT_SOURCE_DIR}/build(-[^/]*)?/")
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# For find_package(sluice). Not the toolkit: the command needs none, and it is often not from a package.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libfmt-dev, libspdlog-dev")
if(TARGET sluice_io)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libjpeg-dev, libpng-dev")
  if(SLUICE_HAS_TIFF)
    string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", libtiff-dev")
  endif()
endif()
if(TARGET sluice_mpi)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "mpi-default-bin, mpi-default-dev")
endif()

include(CPack)
