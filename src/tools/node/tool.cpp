#include "lockfiles/javascript.hpp"
#include "parts.hpp"

namespace testwake::tools {

Tool node_tool() {
  return {
      .ecosystem = node::ecosystem(),
      .lockfiles = node::lockfiles(),
      .runners = {node::jest_runner(), node::vitest_runner()},
      .adapters = {node::javascript_adapter()},
      .scripts = {.extensions = {".js", ".mjs", ".cjs"}, .named_by = node::scripts_named_by},
  };
}

}  // namespace testwake::tools
