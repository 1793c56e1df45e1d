cmake_minimum_required(VERSION 3.25)
project(splitsched VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "A list scheduler that enforces split-barrier legality")

option(SPLITSCHED_PROGRAM "Build the splitsched program" ${PROJECT_IS_TOP_LEVEL})
option(SPLITSCHED_PLUGIN "Build the LLVM plugin if LLVM 22 is found" ${PROJECT_IS_TOP_LEVEL})
option(SPLITSCHED_TESTS "Build the tests" OFF)
option(SPLITSCHED_BENCH "Build the benchmarks" OFF)
option(SPLITSCHED_WERROR "Treat warnings as errors" OFF)
option(SPLITSCHED_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
set(SPLITSCHED_SHARED "${PROJECT_SOURCE_DIR}/../shared" CACHE PATH "Holds the corpus, if it exists")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2
                    -Wvla -Wundef -fno-semantic-interposition
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
                    $<$<BOOL:${SPLITSCHED_WERROR}>:-Werror>)
if(SPLITSCHED_SANITIZE)
  add_compile_definitions(SPS_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

# The library, with its internal names still visible to the program, the tests and the benchmarks.
file(GLOB core_sources CONFIGURE_DEPENDS lib/support/*.c lib/graph/*.c lib/oracle/*.c lib/sched/*.c
     lib/check/*.c lib/check/*/*.c lib/sync/*.c lib/text/*.c lib/targets/*.c lib/targets/*/*.c)
add_library(splitsched_core STATIC ${core_sources})
target_include_directories(splitsched_core PUBLIC include lib)
target_compile_definitions(splitsched_core PUBLIC _GNU_SOURCE
                           PRIVATE SPS_VERSION="${PROJECT_VERSION}")

if(SPLITSCHED_PROGRAM)
  # The readers and writers of the vendors' languages.
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(compression REQUIRED IMPORTED_TARGET liblzma libzstd)
  file(GLOB language_sources CONFIGURE_DEPENDS lib/targets/*/*/*.c lib/targets/*/*/*/*.c)
  add_library(splitsched_languages STATIC ${language_sources})
  target_link_libraries(splitsched_languages PUBLIC splitsched_core PkgConfig::compression)
endif()

if(SPLITSCHED_PLUGIN AND EXISTS ${PROJECT_SOURCE_DIR}/lib/llvm/CMakeLists.txt)
  add_subdirectory(lib/llvm)
endif()

function(add_each_subdirectory parent)
  file(GLOB lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

if(SPLITSCHED_TESTS)
  enable_testing()
  pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
  function(splitsched_add_test name)
    add_executable(${name} ${ARGN})
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_compile_definitions(${name} PRIVATE SHARED_DIR="${SPLITSCHED_SHARED}"
                               SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_link_libraries(${name} PRIVATE splitsched_languages PkgConfig::cmocka m)
    add_test(NAME ${name} COMMAND ${name})
  endfunction()
  add_each_subdirectory(tests)
endif()
if(SPLITSCHED_BENCH)
  add_each_subdirectory(bench)
endif()
