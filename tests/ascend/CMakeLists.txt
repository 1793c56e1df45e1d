splitsched_add_test(ordering_test ordering_test.c)
splitsched_add_test(pto_numbers_test numbers_test.c)
splitsched_add_test(pto_pipes_test pipes_test.c)
splitsched_add_test(pto_corpus_test corpus_test.c ${PROJECT_SOURCE_DIR}/bench/ascend/measure.c
                    ${PROJECT_SOURCE_DIR}/bench/sync/model.c)
