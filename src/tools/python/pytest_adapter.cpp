#include "../common/units/adapter.hpp"
#include "parts.hpp"

namespace testwake::tools::python {
namespace {

constexpr Plugin kPlugins[] = {
#include "python_plugins.inc"
};

// Through sitecustomize and not `-p`, so that a script which sets a PYTHONPATH of its own only
// loses the plug-in, and does not fail for want of it.
void join_pytest(const std::string& folder, process::ShellRun& run) {
  const std::string plugins = path::join(folder, "python");
  unpack_plugins(kPlugins, plugins);
  lead_search_path("PYTHONPATH", plugins, run);
}

}  // namespace

std::string_view plugin_source(std::string_view name) {
  return std::ranges::find(kPlugins, name, &Plugin::first)->second;
}

Adapter pytest_adapter() {
  return {.name = "pytest", .signs = R"(\bpy\.?test\b)", .join = join_pytest};
}

}  // namespace testwake::tools::python
