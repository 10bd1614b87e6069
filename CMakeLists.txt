cmake_minimum_required(VERSION 3.22)
project(testwake VERSION 0.1.0 LANGUAGES CXX)

option(TESTWAKE_TESTS "Build the unit tests" OFF)
option(TESTWAKE_FUZZ "Build only the fuzzer, with the modules that it needs" OFF)
option(TESTWAKE_WERROR "Treat compiler warnings as errors" OFF)
option(TESTWAKE_SELF_CONTAINED "Link the libraries' archives, to start sooner and run anywhere" OFF)
option(TESTWAKE_UNITY "Compile each folder as one file, which takes less time" ON)
include(CMakeDependentOption)
cmake_dependent_option(TESTWAKE_WATCH "Trace what tests read, with libseccomp" ON
  "CMAKE_SYSTEM_NAME STREQUAL Linux" OFF)
# Only Linux's names for them are known. macOS has both in memory already.
cmake_dependent_option(TESTWAKE_LINK_REMOTE_LIBRARIES
  "Link libcurl and SQLite instead of loading them on use" OFF "CMAKE_SYSTEM_NAME STREQUAL Linux" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

include(scripts/cmake/libraries.cmake)
pkg_check_modules(RemoteLibraries REQUIRED IMPORTED_TARGET libcurl>=7.75)

# Designated initializers leave members at their defaults on purpose. GCC 12 reports overlapping
# copies inside std::string that cannot happen (GCC bug 105329), and takes a source file that is
# compiled with its folder for a header.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-subobject-linkage>" $<$<BOOL:${TESTWAKE_WERROR}>:-Werror>)

# Most of a small file's compile time goes to the standard headers, so each folder is compiled, and
# linted, as one file. Private names must therefore differ between the files of a folder.
function(compile_by_folder target)
  get_target_property(files ${target} SOURCES)
  foreach(file IN LISTS files)
    cmake_path(GET file PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(REPLACE / - group ${folder})
    set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${TESTWAKE_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "src/cli/main\\.cpp$")
file(GLOB portable_sources CONFIGURE_DEPENDS src/base/portable/*.cpp)
set(untraced_sources ${PROJECT_SOURCE_DIR}/src/trace/tool_state.cpp
  ${PROJECT_SOURCE_DIR}/src/trace/untraced.cpp)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  list(REMOVE_ITEM sources ${portable_sources})
else()
  list(FILTER sources EXCLUDE REGEX "src/base/linux/[^/]*$")
endif()
if(TESTWAKE_WATCH)
  list(FILTER sources EXCLUDE REGEX "src/trace/untraced\\.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "src/trace/[^/]*$")
  list(APPEND sources ${untraced_sources})
endif()
if(TESTWAKE_FUZZ)
  list(FILTER sources EXCLUDE REGEX "src/(cli|engine|fingerprint|report|schedule|trace)/")
  file(GLOB workspace_sources CONFIGURE_DEPENDS src/engine/loading/workspace_*.cpp)
  list(APPEND sources ${workspace_sources})
endif()
add_library(testwake_core STATIC ${sources})
compile_by_folder(testwake_core)
include(scripts/cmake/embedding.cmake)
file(GLOB plugin_folders CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src/tools
  src/tools/*/plugins src/tools/common/*/plugins)
foreach(folder IN LISTS plugin_folders)
  string(REPLACE / _ name ${folder})
  embed_folder(testwake_core ${name} ${PROJECT_SOURCE_DIR}/src/tools/${folder})
endforeach()
embed_folder(testwake_core page ${PROJECT_SOURCE_DIR}/src/report/page)
embed_folder(testwake_core shells ${PROJECT_SOURCE_DIR}/src/cli/shells)
include(scripts/cmake/source_version.cmake)
add_source_version(testwake_core)
target_include_directories(testwake_core PUBLIC include)
target_link_libraries(testwake_core PUBLIC testwake_libraries)
if(TESTWAKE_LINK_REMOTE_LIBRARIES)
  target_compile_definitions(testwake_core PRIVATE TESTWAKE_LINK_REMOTE_LIBRARIES)
  target_link_libraries(testwake_core PRIVATE PkgConfig::RemoteLibraries)
else()
  target_include_directories(testwake_core SYSTEM PRIVATE ${RemoteLibraries_INCLUDE_DIRS})
endif()
# A definition of its own also keeps this file, and CLI11 with it, apart from its folder.
set_source_files_properties(src/cli/grammar.cpp PROPERTIES
  COMPILE_DEFINITIONS TESTWAKE_VERSION="${PROJECT_VERSION}")

if(TESTWAKE_FUZZ)
  add_subdirectory(tests/fuzz)
  return()
endif()

add_executable(testwake src/cli/main.cpp)
target_link_libraries(testwake PRIVATE testwake_core)

# portable/testwake does without seccomp, /proc and inotify, as other systems must, so that tests on
# Linux can show how it behaves there. Its own objects come first, so the linker takes neither
# src/base/linux nor the tracer from the archive. A function that they lack would bring those in,
# and fail the link with duplicates.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_executable(testwake_portable EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/src/cli/main.cpp
    ${portable_sources} ${untraced_sources})
  compile_by_folder(testwake_portable)
  target_link_libraries(testwake_portable PRIVATE testwake_core)
  set_target_properties(testwake_portable PROPERTIES OUTPUT_NAME testwake
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/portable)
endif()

include(scripts/cmake/packaging.cmake)

if(TESTWAKE_TESTS)
  add_subdirectory(tests/fuzz)
  add_subdirectory(tests/unit)
endif()
