#include "parts.hpp"

namespace testwake::tools {

Tool go_tool() {
  return {
      .ecosystem = go::ecosystem(),
      .log_reader = go::log_reader,
      .adapters = {go::go_adapter()},
      .launching = {.is_used_in =
                        [](const FileTree& tree) { return !tree.named("go.mod").empty(); },
                    .prepare_environment = go::rerun_tests},
      .sources = {.extensions = {".go"}, .test_files = R"(_test\.go$)", .tests_by_folder = true},
      .reads = go::reads(),
      .programs = {.known = {{.names = {"go"},
                              .version_arguments = {"version"},
                              .settings = go::saved_settings}}},
      .installation = {.toolchain = {"go"}, .lockfiles = {"go.work"}},
  };
}

}  // namespace testwake::tools
