# What `cmake --install` copies.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS weft)
install(FILES docs/weft.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/weft)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md CITATION.cff LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN *.out EXCLUDE)

if(NOT WEFT_PORTABLE AND NOT WEFT_SANITIZE)
  set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/weft)
  install(TARGETS weft_library EXPORT weft)
  install(DIRECTORY include/weft TYPE INCLUDE)
  install(EXPORT weft NAMESPACE weft:: FILE weft-config.cmake DESTINATION ${package_folder})
  write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY AnyNewerVersion)
  install(FILES ${PROJECT_BINARY_DIR}/weft-config-version.cmake DESTINATION ${package_folder})
  # Libraries from a cluster's modules are then found without those modules.
  set_target_properties(weft weft_library PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
