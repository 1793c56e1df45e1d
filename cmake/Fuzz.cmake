# A libFuzzer target for each tests/fuzz/NAME_fuzz.c. Without SPLITSCHED_FUZZ they are only
# compiled, so that they stay in step with the code.
add_library(splitsched_fuzz_driver STATIC tests/fuzz/driver.c)
target_include_directories(splitsched_fuzz_driver PUBLIC tests)
target_link_libraries(splitsched_fuzz_driver PUBLIC splitsched_cli)

file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*_fuzz.c)
foreach(source ${fuzz_sources})
  cmake_path(GET source STEM name)
  if(SPLITSCHED_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${source})
  endif()
  target_link_libraries(${name} PRIVATE splitsched_fuzz_driver)
endforeach()
