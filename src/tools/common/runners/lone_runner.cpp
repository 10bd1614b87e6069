#include "lone_runner.hpp"

#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools {

std::string last_command_of(const std::string& line) {
  static const Pattern tangled(R"([$`(#<>]|(?:^|[^&])&\s*$|\b(?:cd|pushd)\s)");
  const auto commands = shell::commands(line);
  if (commands.empty() || tangled.found_in(line)) return "";
  return text::join(shell::without_prefixes(commands.back()), " ");
}

std::string file_in(const CallSite& site, std::string_view folder, std::string_view name) {
  return files::read(path::join(path::join(site.root, folder), name)).value_or("");
}

bool settings_match(const CallSite& site, const RepoPath& folder, const Strings& names,
                    const Pattern& pattern) {
  const RepoPath inside = path::any_file_in(folder);
  for (const auto above : path::ancestors(inside)) {
    for (const auto& name : names) {
      if (pattern.found_in(file_in(site, above, name))) return true;
    }
  }
  return false;
}

std::string runner_to_ask(const CallSite& site, const Command& command) {
  std::string words = last_command_of(command.line);
  for (const Tool& tool : all_tools()) {
    if (tool.scripts.last_command_of == nullptr) continue;
    if (auto inner = tool.scripts.last_command_of(site, command.folder, words))
      words = std::move(*inner);
  }
  for (const auto& argument : site.arguments) words += ' ' + argument;
  for (const Tool& tool : all_tools()) {
    for (const Runner& runner : tool.runners) {
      if (runner.may_ask != nullptr && runner.may_ask(site, command, words))
        return std::string(runner.name);
    }
  }
  return "";
}

}  // namespace testwake::tools
