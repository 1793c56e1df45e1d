splitsched_add_test(text_test text_test.c)
