#include "parts.hpp"

namespace testwake::tools {
namespace cmake {
namespace {

// Not clang-tidy and the like.
bool is_clang(std::string_view program) {
  constexpr std::string_view kName = "clang";
  return program.starts_with(kName) &&
         program.find_first_not_of("+-.0123456789", kName.size()) == std::string_view::npos;
}

// Ninja's and CTest's notes on earlier runs. Ninja looks at every file that its notes name.
bool is_about_earlier_runs(std::string_view file) {
  return text::is_one_of(path::name(file), {".ninja_log", ".ninja_deps"}) ||
         file.ends_with("/Testing/Temporary");
}

}  // namespace
}  // namespace cmake

Tool cmake_tool() {
  return {
      .ecosystem = cmake::ecosystem(),
      .log_reader = cmake::log_reader,
      .adapters = {cmake::ctest_adapter()},
      // A command may remove CMake's cache to configure afresh, and keep the rest.
      .reads = {.marked_folders = {{"build", "../CMakeLists.txt"},
                                   {"", "CMakeCache.txt"},
                                   {"", "CMakeFiles/cmake.check_cache"}},
                .compilers = {"cc1*", "ccache"},
                .incremental = {"ninja", "samu", "cmake", "ccache"},
                .is_compiler = {cmake::is_clang},
                .is_bookkeeping = {cmake::is_about_earlier_runs}},
      .programs = {.known = {{.names = {"cmake"}, .needs = {"cc", "c++"}},
                             {.names = {"ctest", "cc", "c++", "gcc", "g++", "clang", "clang++"}}},
                   .version_managers = {"ccache"}},
      .installation = {.toolchain = {"cmake"}},
  };
}

}  // namespace testwake::tools
