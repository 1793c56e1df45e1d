splitsched_add_test(parties_random_test random_test.c reference.c generate.c)
splitsched_add_test(parties_api_test api_test.c)
splitsched_add_test(multicast_test multicast_test.c)
