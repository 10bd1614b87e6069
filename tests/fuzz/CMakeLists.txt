# The unit tests link the targets too, so that they cannot fall behind the parsers.
file(GLOB target_sources CONFIGURE_DEPENDS *.cpp)
add_library(fuzz_targets STATIC ${target_sources})
compile_by_folder(fuzz_targets)
target_include_directories(fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(fuzz_targets PRIVATE TESTWAKE_TESTS_FOLDER="${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(fuzz_targets PUBLIC testwake_core)

if(TESTWAKE_FUZZ)
  # libFuzzer has the main function.
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  add_executable(fuzz ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
  set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(fuzz PRIVATE fuzz_targets)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
