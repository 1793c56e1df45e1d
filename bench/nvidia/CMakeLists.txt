add_executable(make_trace make_trace.c)
target_link_libraries(make_trace PRIVATE splitsched_core)
