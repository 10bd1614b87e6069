#include "parts.hpp"

namespace testwake::tools {

Tool gradle_tool() {
  return {
      .ecosystem = gradle::ecosystem(),
      .lockfiles = {.formats = {{".versions.toml", gradle::read_gradle_catalog, "gradle"}},
                    .are_loaded_by_path = true},
      .runners = {gradle::gradle_runner()},
      .adapters = {{.name = "gradle",
                    .signs = R"(\bgradlew?(?:\s|$))",
                    .unsupported_reason = "a module is Gradle's finest unit"}},
      .launching = gradle::launching(),
      .result_folders = gradle::result_folders,
      .sources = {.extensions = {".java", ".kt"}},
      .reads = {.other_state = {".gradle"},
                .marked_folders = {{"build", "../build.gradle"}, {"build", "../build.gradle.kts"}},
                .left_out_of_inputs = {".gradle"},
                .daemon_clients = {"gradle", "gradlew"}},
      .programs = {.known = {{.names = {"gradle"},
                              .needs = {"java"},
                              .is_script = true,
                              .settings = library_names},
                             {.names = {"gradlew"}, .needs = {"java"}}}},
      .installation = {.toolchain = {"java"}},
  };
}

}  // namespace testwake::tools
