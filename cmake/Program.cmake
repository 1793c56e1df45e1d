# The program, and the readers and writers of the vendors' languages.

# Archives come first: loading these three as shared libraries adds half to the start-up time.
foreach(name jansson lzma zstd)
  find_library(SPLITSCHED_${name} NAMES lib${name}.a ${name} DOC "Debian: lib${name}-dev" REQUIRED)
endforeach()

file(GLOB language_sources CONFIGURE_DEPENDS lib/targets/*/*/*.c lib/targets/*/*/*/*.c)
add_library(splitsched_languages STATIC ${language_sources})
target_link_libraries(splitsched_languages PUBLIC splitsched_core ${SPLITSCHED_lzma}
                      ${SPLITSCHED_zstd})

file(GLOB cli_sources CONFIGURE_DEPENDS lib/cli/*.c lib/view/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.c$")
add_library(splitsched_cli STATIC ${cli_sources})
target_link_libraries(splitsched_cli PUBLIC splitsched_languages ${SPLITSCHED_jansson})

add_executable(splitsched lib/cli/main.c)
target_link_libraries(splitsched PRIVATE splitsched_cli)
