splitsched_add_test(parties_random_test random_test.c reference.c generate.c)
