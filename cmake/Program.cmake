# The program, and the readers and writers of the vendors' languages.

# Archives come first: loading these three as shared libraries adds half to the start-up time.
foreach(name jansson lzma zstd)
  find_library(SPLITSCHED_${name} NAMES lib${name}.a ${name} DOC "Debian: lib${name}-dev" REQUIRED)
endforeach()
find_package(Threads REQUIRED)

file(GLOB language_sources CONFIGURE_DEPENDS lib/targets/*/*/*.c lib/targets/*/*/*/*.c)
add_library(splitsched_languages STATIC ${language_sources})
target_link_libraries(splitsched_languages PUBLIC splitsched_core ${SPLITSCHED_lzma}
                      ${SPLITSCHED_zstd})

# The parts of the page that `view` writes, as lists of bytes for page.c to include.
foreach(name page.html page.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS lib/view/${name})
  file(READ lib/view/${name} digits HEX)
  string(REGEX REPLACE ".." "'\\\\x\\0'," bytes ${digits})
  file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "@bytes@" @ONLY)
endforeach()

file(GLOB cli_sources CONFIGURE_DEPENDS lib/cli/*.c lib/view/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.c$")
add_library(splitsched_cli STATIC ${cli_sources})
target_include_directories(splitsched_cli PRIVATE ${PROJECT_BINARY_DIR}/embedded)
target_link_libraries(splitsched_cli PUBLIC splitsched_languages ${SPLITSCHED_jansson}
                      Threads::Threads)

add_executable(splitsched lib/cli/main.c)
target_link_libraries(splitsched PRIVATE splitsched_cli)
