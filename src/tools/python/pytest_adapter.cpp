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

// Isolated and without `site`, so that nothing of the repository or its packages is loaded.
Strings outliner(const std::string& reader, const std::string& folder) {
  if (!path::name(reader).starts_with("python")) return {};
  unpack_plugins(kPlugins, folder);
  return {reader, "-ISc",
          "import sys; sys.path.append(sys.argv.pop(1)); import testwake_ahead as a; a.main()",
          folder};
}

}  // namespace

std::string_view plugin_source(std::string_view name) {
  return std::ranges::find(kPlugins, name, &Plugin::first)->second;
}

Adapter pytest_adapter() {
  return {.name = "pytest", .signs = R"(\bpy\.?test\b)", .join = join_pytest, .outliner = outliner};
}

}  // namespace testwake::tools::python
