find_package(Catch2 REQUIRED)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit_tests ${unit_sources})
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(unit_tests PROPERTIES UNITY_BUILD ${TESTWAKE_UNITY}
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(unit_tests PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(unit_tests PRIVATE fuzz_targets Catch2::Catch2)
