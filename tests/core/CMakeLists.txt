splitsched_add_test(core_property_test property_test.c sample.c reference.c)
