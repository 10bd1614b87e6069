#include "../common/suite/step_source.hpp"
#include "lockfiles/javascript.hpp"
#include "parts.hpp"

namespace testwake::tools {

Tool node_tool() {
  return {
      .ecosystem = node::ecosystem(),
      .tasks = {node::open_tasks, node::add_task_packages, node::open_steps},
      .lockfiles = node::lockfiles(),
      .runners = {node::jest_runner(), node::vitest_runner()},
      .adapters = {node::javascript_adapter()},
      .scripts = {.extensions = {".js", ".mjs", ".cjs"},
                  .named_by = node::scripts_named_by,
                  .last_command_of = node::last_command_of_script},
      .launching = {.needs_dashes = {"npm"}, .forwarding = node::forwarding},
      .sources = {.extensions = {".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts",
                                 ".vue", ".svelte", ".snap", ".map"},
                  .test_files = R"(\.(?:test|spec)\.[cm]?[jt]sx?$)"},
      .reads = node::reads(),
      .programs = node::programs(),
      .installation = node::install_rules(),
  };
}

}  // namespace testwake::tools
