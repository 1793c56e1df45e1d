add_executable(sync_survey survey.c model.c ${PROJECT_SOURCE_DIR}/tests/sync/generate.c)
target_include_directories(sync_survey PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(sync_survey PRIVATE splitsched_core m)
