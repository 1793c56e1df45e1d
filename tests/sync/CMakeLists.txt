splitsched_add_test(sync_random_test random_test.c generate.c reference.c)
