#include <algorithm>

#include "../common/units/adapter.hpp"
#include "../common/units/shim.hpp"
#include "parts.hpp"
#include "testwake/process/foreground.hpp"

namespace testwake::tools::node {
namespace {

constexpr Plugin kPlugins[] = {
#include "node_plugins.inc"
};

std::string preload_option(const std::string& folder) {
  return "--require=" + path::join(path::join(folder, kPluginFolder), "preload.cjs");
}

void add_node_preload(const std::string& folder, Environment& environment) {
  const std::string option = preload_option(folder);
  const std::string others = environment.get("NODE_OPTIONS");
  if (!text::has(others, option))
    environment.set("NODE_OPTIONS", others.empty() ? option : option + ' ' + others);
}

void join_node(const std::string& folder, process::ShellRun& run) {
  unpack_plugins(kPlugins, path::join(folder, kPluginFolder));
  add_node_preload(folder, run.environment);
}

// Many scripts set NODE_OPTIONS themselves. This puts the preload back.
int run_as_node_shim(ShimContext& shim, const Strings& arguments) {
  Environment environment = shim.environment();
  add_node_preload(shim.folder(), environment);
  // Node's permission model would refuse to read it.
  if (contains(arguments, "--permission") || contains(arguments, "--experimental-permission")) {
    environment.set("NODE_OPTIONS", text::replace_all(environment.get("NODE_OPTIONS"),
                                                      preload_option(shim.folder()), ""));
  }
  return process::become(shim.with_real_program(arguments), environment);
}

Strings node_outliner(const std::string& reader, const std::string& folder) {
  if (path::name(reader) != "node" && path::name(reader) != "nodejs") return {};
  // The folder may be under .git, where Node 20 looks for test files too.
  const std::string plugins = path::join(folder, kPluginFolder);
  unpack_plugins(kPlugins, plugins);
  return {reader, "--experimental-vm-modules", path::join(plugins, "node_test_sources.cjs")};
}

}  // namespace

std::string_view plugin_source(std::string_view name) {
  return std::ranges::find(kPlugins, name, &Plugin::first)->second;
}

// The preload tells Node's runners apart.
Adapter javascript_adapter() {
  return {.name = "javascript",
          .signs = R"(\b(vitest|jest|_?mocha)\b|\b(node|tsx)\b.*\s--test\b)",
          .join = join_node,
          .program = "node",
          .run_as_shim = run_as_node_shim,
          .outliner = node_outliner};
}

}  // namespace testwake::tools::node
