#include "testwake/tools/launch.hpp"
#include "../../tool.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools {

LaunchRules::LaunchRules(const FileTree& tree) : tree_(tree) {
  for (const Tool& tool : all_tools()) {
    if (tool.launching.is_used_in != nullptr && tool.launching.is_used_in(tree))
      used_.push_back(&tool);
  }
}

void LaunchRules::prepare(Environment& environment) const {
  for (const Tool* tool : used_) {
    if (tool->launching.prepare_environment != nullptr)
      tool->launching.prepare_environment(environment);
  }
}

void LaunchRules::prepare(process::ShellRun& run, const RepoPath& folder,
                          const ScratchPaths& scratch) const {
  for (const Tool& tool : all_tools()) {
    if (tool.launching.adapt_to_machine != nullptr)
      tool.launching.adapt_to_machine(tree_, folder, run, scratch);
  }
  for (const Tool* tool : used_) {
    if (tool->launching.prepare_run != nullptr) tool->launching.prepare_run(run, scratch);
  }
}

Strings with_dashes_for(const Strings& command, Strings arguments) {
  const Strings words = shell::without_prefixes(command);
  const auto needs_dashes = [&](const Tool& tool) {
    return contains(tool.launching.needs_dashes, words.front());
  };
  if (!words.empty() && !contains(words, "--") && std::ranges::any_of(all_tools(), needs_dashes))
    arguments.insert(arguments.begin(), "--");
  return arguments;
}

std::string with_arguments(const std::string& line, const Strings& arguments) {
  if (arguments.empty()) return line;
  const auto commands = shell::commands(line);
  return shell::with_words(
      line, with_dashes_for(commands.empty() ? Strings() : commands.back(), arguments));
}

PassCheck pass_check(const std::string& line) {
  for (const Tool& tool : all_tools()) {
    if (tool.launching.pass_check == nullptr) continue;
    if (const PassCheck check = tool.launching.pass_check(line)) return check;
  }
  return nullptr;
}

std::string why_untraceable(const std::string& line) {
  for (const Tool& tool : all_tools()) {
    if (tool.launching.why_untraceable == nullptr) continue;
    if (std::string why = tool.launching.why_untraceable(line); !why.empty()) return why;
  }
  return "";
}

}  // namespace testwake::tools
