if(TARGET splitsched-llvm)
  add_test(NAME llvm_self_hosted
           COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/self_host $<TARGET_FILE:splitsched-llvm>
                   ${SPLITSCHED_LLVM_CONFIG})
  set_tests_properties(llvm_self_hosted PROPERTIES PROCESSORS 2)
endif()
