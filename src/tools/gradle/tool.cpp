#include "parts.hpp"

namespace testwake::tools {

Tool gradle_tool() {
  return {
      .ecosystem = gradle::ecosystem(),
      .lockfiles = {.formats = {{".versions.toml", gradle::read_gradle_catalog, "gradle"}},
                    .are_loaded_by_path = true},
      .runners = {gradle::gradle_runner()},
      .adapters = {gradle::gradle_adapter()},
      .launching = gradle::launching(),
      .result_folders = gradle::result_folders,
      .sources = {.extensions = {".java", ".kt"}},
      .reads = gradle::reads(),
      .programs = {.known = {{.names = {"gradle"},
                              .needs = {"java"},
                              .is_script = true,
                              .settings = library_names},
                             {.names = {"gradlew"}, .needs = {"java"}}}},
      .installation = {.toolchain = {"java"}},
  };
}

}  // namespace testwake::tools
