#include "testwake/tools/environments.hpp"

#include "testwake/base/files.hpp"
#include "testwake/base/path.hpp"
#include "testwake/tools/reads.hpp"

namespace testwake::tools {

bool is_environment(const std::string& folder) {
  return std::ranges::any_of(read_rules().marked_folders, [&](const MarkedFolder& each) {
    return each.state == ToolState::Installed && each.name.empty() &&
           files::is_file(path::join(folder, each.marker));
  });
}

std::string active_environment(const Environment& environment, std::string_view top) {
  for (const auto programs : text::split(environment.get("PATH"), ':')) {
    const std::string folder = path::join(programs, "..");
    if (!programs.starts_with('/') || !is_environment(folder)) continue;
    std::string real = files::real_path(folder).value_or("");
    return path::within(real, top) || path::within(top, real) ? "" : real;
  }
  return "";
}

}  // namespace testwake::tools
