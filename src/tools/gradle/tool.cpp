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
  };
}

}  // namespace testwake::tools
