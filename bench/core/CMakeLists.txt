add_executable(core_bench driver.c shapes.c)
target_link_libraries(core_bench PRIVATE splitsched_core)
target_include_directories(core_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
