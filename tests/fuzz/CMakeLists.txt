# The fuzzers that need no corpus also run as tests.
foreach(name calls schedule statements)
  splitsched_add_test(fuzz_${name}_test seeded_test.c ${name}_fuzz.c)
  target_link_libraries(fuzz_${name}_test PRIVATE splitsched_fuzz_driver)
endforeach()

splitsched_add_test(fuzz_reach_test reach_test.c statements_fuzz.c)
target_link_libraries(fuzz_reach_test PRIVATE splitsched_fuzz_driver)
