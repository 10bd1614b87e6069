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
                .is_compiler = {cmake::is_clang}},
      .programs = {.known = {{.names = {"cmake"}, .needs = {"cc", "c++"}},
                             {.names = {"ctest", "cc", "c++", "gcc", "g++", "clang", "clang++"}}},
                   .version_managers = {"ccache"}},
      .installation = {.toolchain = {"cmake"}},
  };
}

}  // namespace testwake::tools
