find_package(Threads REQUIRED)

splitsched_add_test(core_property_test property_test.c sample.c reference.c)
splitsched_add_test(core_oracle_test oracle_test.c sample.c reference.c)
splitsched_add_test(core_scheduler_test scheduler_test.c)
splitsched_add_test(core_changes_test changes_test.c)
splitsched_add_test(core_hiders_test hiders_test.c)
splitsched_add_test(core_paths_test paths_test.c)
splitsched_add_test(core_bookings_test bookings_test.c)
splitsched_add_test(core_memory_test memory_test.c sample.c)
target_link_libraries(core_memory_test PRIVATE Threads::Threads)

add_test(NAME core_optima COMMAND ${SPLITSCHED_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/optima.py
                                  ${PROJECT_BINARY_DIR}/splitsched ${SPLITSCHED_SHARED})
set_tests_properties(core_optima PROPERTIES SKIP_RETURN_CODE 77)

# The manual's test runs it; here it meets the project's warnings and linters.
add_executable(embed_example ${PROJECT_SOURCE_DIR}/docs/examples/embed.c)
target_link_libraries(embed_example PRIVATE splitsched::splitsched)
