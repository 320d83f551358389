# The Debian package that `cpack` makes of the installed files.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The weft authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++ (>= 4:12)")  # For the kernels.
if(NOT WEFT_PORTABLE)
  # These are loaded when they are first needed, so no symbol names them.
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", mpi-default-bin, fonts-dejavu-core")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libhypre-dev, libfabric1, libexodusii-dev, libcgns-dev")
endif()
include(CPack)
