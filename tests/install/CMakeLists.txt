# Each way to get the library, tried from outside the checkout. Clients link with a plain cc, which
# the sanitizers would not allow.
if(SPLITSCHED_INSTALL AND NOT SPLITSCHED_SANITIZE)
  foreach(way installed packaged subdirectory fetched)
    add_test(NAME install_${way} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/run ${way}
                                         ${PROJECT_BINARY_DIR} ${PROJECT_VERSION})
  endforeach()
  # Both write the build folder's list of installed files.
  set_tests_properties(install_installed install_packaged PROPERTIES RESOURCE_LOCK manifest)
endif()

# Built here too, so that the linters see it.
add_library(install_client OBJECT client/client.c)
target_link_libraries(install_client PRIVATE splitsched::splitsched)
