# The library, three times over from one set of objects.
file(GLOB core_sources CONFIGURE_DEPENDS lib/support/*.c lib/graph/*.c lib/oracle/*.c lib/sched/*.c
     lib/check/*.c lib/check/*/*.c lib/sync/*.c lib/text/*.c lib/targets/*.c lib/targets/*/*.c)
find_path(SPLITSCHED_UTHASH_DIR uthash.h DOC "Holds uthash.h (Debian: uthash-dev)" REQUIRED)
add_library(splitsched_objects OBJECT ${core_sources})
target_include_directories(splitsched_objects PRIVATE include lib)
target_include_directories(splitsched_objects SYSTEM PRIVATE ${SPLITSCHED_UTHASH_DIR})
target_compile_definitions(splitsched_objects PRIVATE _GNU_SOURCE)
set_source_files_properties(lib/support/context.c PROPERTIES
                            COMPILE_DEFINITIONS SPS_VERSION="${PROJECT_VERSION}")
set(objects $<TARGET_OBJECTS:splitsched_objects>)

# For the program, the tests and the benchmarks, which also use its internal names.
add_library(splitsched_core STATIC EXCLUDE_FROM_ALL ${objects})
target_include_directories(splitsched_core PUBLIC include lib)
target_compile_definitions(splitsched_core PUBLIC _GNU_SOURCE)

# An archive would show every internal name, so it holds one object in which those are local.
set(whole ${PROJECT_BINARY_DIR}/splitsched.o)
add_custom_command(OUTPUT ${whole}
                   COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -o ${whole} ${objects}
                   COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${whole}
                   DEPENDS splitsched_objects ${objects} COMMAND_EXPAND_LISTS VERBATIM)
add_library(splitsched_static STATIC ${whole})
add_library(splitsched_shared SHARED ${objects})
set_target_properties(splitsched_static splitsched_shared PROPERTIES
                      OUTPUT_NAME splitsched LINKER_LANGUAGE C)
set_target_properties(splitsched_shared PROPERTIES
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
foreach(library splitsched_static splitsched_shared)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()

add_library(splitsched::splitsched ALIAS splitsched_static)
add_library(splitsched::shared ALIAS splitsched_shared)
if(NOT SPLITSCHED_INSTALL)
  set_target_properties(splitsched_shared PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
