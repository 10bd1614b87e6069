#include "adapter.hpp"
#include "duty.hpp"
#include "testwake/process/foreground.hpp"

namespace testwake::runners {
namespace {

void add_node_preload(const std::string& folder, Environment& environment) {
  const std::string option = "--require=" + path::join(folder, "javascript/preload.cjs");
  const std::string others = environment.get("NODE_OPTIONS");
  if (!text::has(others, option))
    environment.set("NODE_OPTIONS", others.empty() ? option : option + ' ' + others);
}

void join_node(const std::string& folder, process::ShellRun& run) {
  unpack_plugins("javascript", folder);
  add_node_preload(folder, run.environment);
}

// Many scripts set NODE_OPTIONS themselves. This puts the preload back.
int stand_in_for_node(Duty& duty, const Strings& arguments) {
  Environment environment = duty.environment();
  add_node_preload(duty.folder(), environment);
  return process::become(duty.with_real_program(arguments), environment);
}

}  // namespace

// The preload tells Node's runners apart.
Adapter javascript_adapter() {
  return {.name = "javascript",
          .signs = R"(\b(vitest|jest)\b|\b(node|tsx)\b.*\s--test\b)",
          .join = join_node,
          .program = "node",
          .stand_in = stand_in_for_node};
}

}  // namespace testwake::runners
