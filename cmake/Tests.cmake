# What CTest runs: cmocka programs, lit fixtures and the manual's examples.
find_library(SPLITSCHED_CMOCKA cmocka DOC "Debian: libcmocka-dev" REQUIRED)
find_program(SPLITSCHED_PYTHON python3 HINTS /usr/bin REQUIRED)
find_program(SPLITSCHED_LIT lit HINTS /usr/lib/llvm-22/bin DOC "Debian: llvm-22-tools" REQUIRED)

function(splitsched_add_test name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name} PRIVATE SHARED_DIR="${SPLITSCHED_SHARED}"
                             SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE splitsched_cli ${SPLITSCHED_CMOCKA} m)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

file(GLOB fixture_folders CONFIGURE_DEPENDS LIST_DIRECTORIES true filecheck/*)
list(FILTER fixture_folders EXCLUDE REGEX "/(bin|__pycache__|[^/]*\\.[^/]*)$")
foreach(folder ${fixture_folders})
  cmake_path(GET folder FILENAME name)
  add_test(NAME filecheck_${name}
           COMMAND ${SPLITSCHED_LIT} -sv --no-progress-bar --show-unsupported ${folder}
                   -Dbuild=${PROJECT_BINARY_DIR})
endforeach()

# The examples link the library with a plain cc, which the sanitizers would not allow.
if(NOT SPLITSCHED_SANITIZE)
  file(GLOB pages CONFIGURE_DEPENDS README.md docs/*.md)
  foreach(page ${pages})
    cmake_path(GET page STEM name)
    add_test(NAME docs_${name}
             COMMAND ${SPLITSCHED_PYTHON} ${PROJECT_SOURCE_DIR}/tests/docs/run_examples.py
                     ${PROJECT_BINARY_DIR} ${SPLITSCHED_SHARED} ${page})
  endforeach()
endif()
