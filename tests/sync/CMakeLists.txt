splitsched_add_test(sync_random_test random_test.c generate.c reference.c)
splitsched_add_test(sync_api_test api_test.c generate.c ${PROJECT_SOURCE_DIR}/bench/sync/model.c)
splitsched_add_test(sync_footprint_test footprint_test.c)
splitsched_add_test(sync_dense_test dense_test.c generate.c)
