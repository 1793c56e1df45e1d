splitsched_add_test(output_test output_test.c)

splitsched_add_test(allocation_test allocation_test.c)
foreach(name resize_memory arena_alloc arena_try_alloc arena_filled arena_copy arena_string
        arena_try_string vec_grow vec_try_grow)
  target_link_options(allocation_test PRIVATE LINKER:--wrap=${name})
endforeach()
