#include "testwake/model/workspace.hpp"

#include "testwake/model/registry.hpp"

#include <fmt/format.h>

#include "testwake/base/shell.hpp"

namespace testwake {

std::string Origin::describe() const { return line > 0 ? fmt::format("{}:{}", file, line) : file; }

std::string Batch::line_for(const Strings& members) const {
  return text::replace_all(line, "{members}", text::join(members, separator));
}

void add_command(std::vector<Command>& commands, const Command& command) {
  const auto is_same = [&](const Command& each) {
    return each.line == command.line && each.folder == command.folder;
  };
  if (std::none_of(commands.begin(), commands.end(), is_same)) commands.push_back(command);
}

std::string one_line(const std::vector<Command>& commands, std::string_view folder) {
  Strings parts;
  for (const auto& command : commands) {
    const std::string way = path::relative(command.folder, folder);
    parts.push_back(way.empty() ? command.line
                                : fmt::format("(cd {} && {})", shell::quote(way), command.line));
  }
  return text::join(parts, " && ");
}

bool is_left_to(const Project& project, const Project& tester) {
  return !project.left_to.empty() && !tester.tests.empty() &&
         path::within(project.path, tester.path);
}

bool is_inherited(const Project& project, const Edge& edge) {
  const auto written_in = path::parent(edge.origin.file);
  return edge.origin.file != kRegistryFile && written_in != project.path &&
         path::within(project.path, written_in);
}

Strings Workspace::names() const {
  Strings found;
  for (const auto& project : projects) found.push_back(project.name);
  return found;
}

std::optional<size_t> Workspace::find(std::string_view name) const {
  std::optional<size_t> by_path;
  const RepoPath folder = path::join("", name);
  for (size_t at = 0; at < projects.size(); ++at) {
    if (projects[at].name == name) return at;
    if (!by_path && !name.empty() && projects[at].path == folder) by_path = at;
  }
  return by_path;
}

}  // namespace testwake
