# The plugin is the only C++ here, so a machine without LLVM 22 or a C++ compiler builds the rest.
function(is_llvm_22 result candidate)
  execute_process(COMMAND ${candidate} --version OUTPUT_VARIABLE version ERROR_QUIET)
  if(NOT version MATCHES "^22\\.")
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_program(SPLITSCHED_LLVM_CONFIG NAMES llvm-config-22 llvm-config VALIDATOR is_llvm_22
             DOC "The llvm-config of the LLVM 22 that will load the plugin")
if(SPLITSCHED_LLVM_CONFIG)
  execute_process(COMMAND ${SPLITSCHED_LLVM_CONFIG} --includedir --assertion-mode --has-rtti
                  OUTPUT_VARIABLE answers OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(REPLACE "\n" ";" answers "${answers}")
  list(POP_FRONT answers llvm_headers llvm_asserts llvm_has_rtti)
endif()
if(NOT EXISTS "${llvm_headers}/llvm/CodeGen/MachineScheduler.h")
  message(STATUS "LLVM 22 was not found (Debian: llvm-22-dev), so the plugin is not built")
  return()
endif()

include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
  message(STATUS "No C++ compiler was found, so the LLVM plugin is not built")
  return()
endif()
if(SPLITSCHED_SANITIZE)
  message(STATUS "llc cannot load a sanitised plugin, so the LLVM plugin is not built")
  return()
endif()
enable_language(CXX)

file(GLOB plugin_sources CONFIGURE_DEPENDS *.cpp)
add_library(splitsched-llvm MODULE ${plugin_sources})
set_target_properties(splitsched-llvm PROPERTIES
                      CXX_STANDARD 17 CXX_EXTENSIONS OFF CXX_VISIBILITY_PRESET hidden
                      VISIBILITY_INLINES_HIDDEN ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(splitsched-llvm SYSTEM PRIVATE ${llvm_headers})
# NDEBUG changes the layout of LLVM's classes, so it follows LLVM's build and not ours.
target_compile_options(splitsched-llvm PRIVATE -fno-exceptions
                       $<IF:$<BOOL:${llvm_asserts}>,-UNDEBUG,-DNDEBUG>
                       $<$<NOT:$<BOOL:${llvm_has_rtti}>>:-fno-rtti>)
# LLVM's symbols come from the program that loads the plugin. The library's stay private, in case
# that program has a copy of its own.
target_link_libraries(splitsched-llvm PRIVATE splitsched_core)
target_link_options(splitsched-llvm PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,now)

include(GNUInstallDirs)
install(TARGETS splitsched-llvm LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
