add_executable(sync_nests nests.c model.c ${PROJECT_SOURCE_DIR}/tests/sync/generate.c)
target_include_directories(sync_nests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(sync_nests PRIVATE splitsched_core m)
