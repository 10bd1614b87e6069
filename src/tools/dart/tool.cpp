#include "parts.hpp"

namespace testwake::tools {

Tool dart_tool() {
  return {
      .ecosystem = dart::ecosystem(),
      .sources = {.extensions = {".dart"}},
      .reads = {.installed = {"pubspec.lock"},
                .other_state = {".dart_tool"},
                .left_out_of_inputs = {".dart_tool"},
                .toolchain_files = {"pubspec.yaml"}},
      .programs = {.known = {{.names = {"dart"}}, {.names = {"flutter"}, .is_script = true}},
                   .version_files = {".fvmrc"},
                   .release_files = {"bin/internal/engine.version"}},
      .installation = {.toolchain = {"dart"}, .lockfiles = {"pubspec.lock"}},
  };
}

}  // namespace testwake::tools
