splitsched_add_test(output_test output_test.c)
