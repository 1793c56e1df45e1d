splitsched_add_test(pressure_test pressure_test.c ../core/sample.c ../core/reference.c)
