splitsched_add_test(gfx1250_reader_test reader_test.c)
splitsched_add_test(gfx1250_rules_test rules_test.c)
splitsched_add_test(gfx1250_proof_test proof_test.c)
splitsched_add_test(gfx1250_mutation_test mutation_test.c simulator.c
                    ../gfx1250-schedule/random_kernel.c)

# LLVM describes its opcodes only to C++.
find_program(SPLITSCHED_TEST_LLVM_CONFIG llvm-config-22 DOC "Debian: llvm-22-dev" REQUIRED)
execute_process(COMMAND ${SPLITSCHED_TEST_LLVM_CONFIG} --includedir --libfiles
                OUTPUT_VARIABLE answers OUTPUT_STRIP_TRAILING_WHITESPACE)
string(REPLACE "\n" ";" answers "${answers}")
list(POP_FRONT answers llvm_headers llvm_library)
enable_language(CXX)
splitsched_add_test(gfx1250_table_test table_test.c llvm_opcodes.cpp)
set_target_properties(gfx1250_table_test PROPERTIES CXX_STANDARD 17)
target_include_directories(gfx1250_table_test SYSTEM PRIVATE ${llvm_headers})
target_link_libraries(gfx1250_table_test PRIVATE ${llvm_library})
