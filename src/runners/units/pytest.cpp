#include "adapter.hpp"

namespace testwake::runners {
namespace {

// Through sitecustomize and not `-p`, so that a script which sets a PYTHONPATH of its own only
// loses the plug-in, and does not fail for want of it.
void join_pytest(const std::string& folder, process::ShellRun& run) {
  lead_search_path("PYTHONPATH", unpack_plugins("python", folder), run);
}

}  // namespace

Adapter pytest_adapter() {
  return {.name = "pytest", .signs = R"(\bpy\.?test\b)", .join = join_pytest};
}

}  // namespace testwake::runners
