# Installing and packaging.
include(CMakePackageConfigHelpers)

set_target_properties(splitsched_static PROPERTIES EXPORT_NAME splitsched)
set_target_properties(splitsched_shared PROPERTIES EXPORT_NAME shared)
install(TARGETS splitsched_static splitsched_shared EXPORT splitsched)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(DIRECTORY docs/ TYPE DOC PATTERN splitsched.1 EXCLUDE)
if(SPLITSCHED_PROGRAM)
  install(TARGETS splitsched)
  install(FILES docs/splitsched.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/splitsched)
install(EXPORT splitsched NAMESPACE splitsched:: FILE splitschedConfig.cmake
        DESTINATION ${package_folder})
write_basic_package_version_file(splitschedConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/splitschedConfigVersion.cmake DESTINATION ${package_folder})

# Relative paths, so that the tree works wherever it is installed or unpacked.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
           OUTPUT_VARIABLE includes_from_libraries)
configure_file(cmake/splitsched.pc.in splitsched.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/splitsched.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_CONTACT "The splitsched authors")
  set(CPACK_PACKAGE_VENDOR "The splitsched authors")
  set(CPACK_PACKAGE_DESCRIPTION "A library, a program and an LLVM plugin that schedule and check
code with split barriers.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libc6)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS llvm-22)
  include(CPack)
endif()
