// Package scripts and Nx targets as tasks, in the order that turbo.json or nx.json gives.
#include "source.hpp"

#include "../../common/suite/steps.hpp"
#include "../parts.hpp"
#include "../scripts.hpp"
#include "settings_file.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/model/task.hpp"

namespace testwake::tools::node {
namespace {

void warn_of_recursion(const Member& member, const std::string& name) {
  log::warn(fmt::format("{}: the script '{}' starts testwake, so no step of it is run as a task.",
                        member.manifest.file, name));
}

bool reaches_members(const std::string& command) {
  // A launcher such as dotenv may stand before the program.
  static const Pattern wrapped(
      R"(\s(?:turbo|nx|lerna) (?:run|run-many|affected)\b|\s-- (?:turbo|nx) )");
  return is_delegation(command) || starts_testwake(command) || wrapped.found_in(command);
}

}  // namespace

std::vector<RepoPath> NodeTasks::roots() const {
  std::vector<RepoPath> found;
  for (const auto& [folder, member] : members_) {
    if (member.is_live && is_root(folder)) found.push_back(folder);
  }
  return found;
}

Strings NodeTasks::names(const RepoPath& folder) const {
  Strings found = nx_.names(folder);
  for (const auto& script : scripts_in(folder).items()) found.push_back(script.key());
  return found;
}

OwnTask NodeTasks::find(const RepoPath& folder, const std::string& name) const {
  const auto target = nx_.find(folder, name);
  const auto ordered = turbo_.find(folder, name);
  OwnTask task = ordered.value_or(target.value_or(OwnTask()));
  task.command = target ? target->command : std::nullopt;
  if (!scripts_in(folder).has(name)) return task;
  const Member& member = members_.at(folder);
  const Command script{run_line(member.installation, name), folder};
  const bool is_the_script = !task.command || task.command->line == script.line;
  if (is_root(folder) && member.listed_by.empty() && hands_work_on(member, name)) {
    // What follows a root's task does not start all the members' too, unless turbo.json says so.
    if (is_the_script) task.command = ordered ? std::optional(script) : std::nullopt;
  } else if (is_the_script && calls_testwake(member, name)) {
    task.command.reset();
    if (name != kTestTask) warn_of_recursion(member, name);
  } else if (!task.command && (!target || is_root(folder))) {
    task.command = script;
  }
  return task;
}

std::optional<RootScript> NodeTasks::root_script(const RepoPath& folder,
                                                 const std::string& name) const {
  if (!is_root(folder) || !scripts_in(folder).has(name)) return std::nullopt;
  const Member& root = members_.at(folder);
  if (!hands_work_on(root, name)) return std::nullopt;
  const Command whole{run_line(root.installation, name), folder};
  const auto steps =
      StepReader{tree_, {this}}.read(folder, whole.line).value_or(std::vector<Step>());
  const bool fans_out = std::ranges::any_of(steps, &Step::reaches_members);
  const auto recurses = [&](const Step& step) {
    return !step.fan_out && starts_testwake(step.line.text);
  };
  if (fans_out ? std::ranges::any_of(steps, recurses) : calls_testwake(root, name)) {
    warn_of_recursion(root, name);
    return std::nullopt;
  }
  RootScript script{.members = members_of(folder)};
  if (!fans_out) {
    log::debug(fmt::format("{}: the script '{}' is not understood, and runs whole",
                           root.manifest.file, name));
    script.steps = {{whole}};
    return script;
  }
  for (const auto& step : steps) {
    const Command own = step.line.command();
    auto* last = script.steps.empty() || !script.steps.back().command
                     ? nullptr
                     : &*script.steps.back().command;
    if (step.fan_out) {
      script.steps.push_back(*step.fan_out);
    } else if (last != nullptr) {
      *last = {one_line({*last, own}, folder), folder};
    } else {
      script.steps.push_back({own});
    }
  }
  return script;
}

Strings NodeTasks::commands_in(const Member& member, const std::string& name) const {
  const Node& scripts = member.manifest["scripts"];
  return commands_of(scripts, with_hooks(tree_, member.installation, scripts, name));
}

bool NodeTasks::hands_work_on(const Member& root, const std::string& name) const {
  return root.manifest["scripts"].has(name) &&
         std::ranges::any_of(commands_in(root, name), reaches_members);
}

bool NodeTasks::calls_testwake(const Member& member, const std::string& name) const {
  return std::ranges::any_of(commands_in(member, name), starts_testwake);
}

const Node& NodeTasks::scripts_in(const RepoPath& folder) const {
  static const Node none;
  const auto member = members_.find(folder);
  return member == members_.end() ? none : sound(member->second.manifest)["scripts"];
}

bool NodeTasks::is_root(const RepoPath& folder) const {
  const auto member = members_.find(folder);
  return member != members_.end() && (member->second.is_workspace || nx_.is_root(folder));
}

std::vector<RepoPath> NodeTasks::members_of(const RepoPath& root) const {
  std::vector<RepoPath> folders = nx_.matching(root, {});
  for (const auto& [folder, member] : members_) {
    if (contains(member.listed_by, root)) folders.push_back(folder);
  }
  std::erase(folders, root);
  sort_unique(folders);
  return folders;
}

std::unique_ptr<TaskSource> open_tasks(const FileTree& tree) {
  return std::make_unique<NodeTasks>(tree, read_members(tree));
}

std::unique_ptr<StepSource> open_steps(const FileTree& tree) {
  return std::make_unique<NodeTasks>(tree, read_members(tree));
}

}  // namespace testwake::tools::node
