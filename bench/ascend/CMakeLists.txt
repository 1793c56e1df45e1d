add_executable(ascend_corpus corpus.c measure.c ../sync/model.c)
target_link_libraries(ascend_corpus PRIVATE splitsched_cli m)
