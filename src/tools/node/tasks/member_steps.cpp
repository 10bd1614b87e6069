// Which tasks of which members a command such as `turbo run test` starts.
#include "source.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/model/task.hpp"

namespace testwake::tools::node {

std::optional<RepoPath> NodeTasks::root_above(const RepoPath& folder) const {
  if (is_root(folder)) return folder;
  const auto member = members_.find(folder);
  if (member == members_.end() || member->second.listed_by.empty()) return std::nullopt;
  return member->second.listed_by.front();
}

std::optional<std::vector<RepoPath>> NodeTasks::folders_of(const RepoPath& root,
                                                           const RepoPath& from,
                                                           FanOut fan_out) const {
  if (from != root) {
    // Inside a member, only pnpm's filters for paths below it are certain.
    if (fan_out.program != "pnpm" || fan_out.filters.empty()) return std::nullopt;
    for (auto& filter : fan_out.filters) {
      if (!filter.starts_with("./") || text::has(filter, "..")) return std::nullopt;
      filter = "./" + path::relative(from, root) + filter.substr(1);
    }
  }
  if (fan_out.program != "nx") return filter_members(fan_out, members_, root);
  Strings& patterns = fan_out.filters;
  std::stable_partition(patterns.begin(), patterns.end(),
                        [](const auto& each) { return !each.starts_with('!'); });
  for (const auto& pattern : patterns) {
    // Nx goes on to look for parts of names.
    if (!pattern.starts_with('!') && nx_.matching(root, {pattern}).empty()) return std::nullopt;
  }
  return nx_.matching(root, patterns);
}

// False if the line's variables or arguments cannot be handed on to each member.
bool NodeTasks::add_commands(const ScriptLine& line, const FanOut& fan_out,
                             RootScript::Step& step) const {
  const std::string& name = step.names.front();
  const auto lacks_script = [&](const RepoPath& folder) {
    return fan_out.needs_script && members_.at(folder).manifest.problem.empty() &&
           !scripts_in(folder).has(name);
  };
  // The package manager then fails, as it will when the line runs whole.
  if (std::ranges::any_of(step.folders, lacks_script)) return false;
  if (line.variables.empty() && fan_out.arguments.empty()) return true;
  if (step.names.size() > 1 || !step.root_names.empty() || fan_out.program == "nx") return false;
  for (const auto& folder : step.folders) {
    // The tasks that come first would have the variables too.
    const auto ordered = turbo_.find(folder, name);
    if (!line.variables.empty() && ordered && ordered->after && !ordered->after->empty())
      return false;
    auto command = task_of(folder, name);
    if (!command) continue;
    Strings arguments = fan_out.arguments;
    if (!arguments.empty() && command->line.starts_with("npm ") &&
        !text::has(command->line, " -- "))
      arguments.insert(arguments.begin(), "--");
    // A line that ends a watching runner may be several commands.
    const ScriptLine own{.folder = folder,
                         .text = shell::with_words(command->line, arguments),
                         .variables = line.variables,
                         .words = text::has(command->line, "&&") ? Strings() : Strings{name}};
    step.commands.push_back(own.bare_command());
  }
  return !step.commands.empty();
}

std::optional<RootScript::Step> NodeTasks::fan_out(const ScriptLine& line) const {
  const auto fan_out = read_fan_out(line.words);
  if (!fan_out) return std::nullopt;
  if (fan_out->program == "testwake")
    return RootScript::Step{.names = fan_out->names, .is_request = true};
  const auto above = root_above(line.folder);
  if (!above || members_.at(*above).has_unseen_member) return std::nullopt;
  const RepoPath& root = *above;
  auto folders = folders_of(root, line.folder, *fan_out);
  if (!folders) return std::nullopt;
  // Yarn counts the root among the workspaces, and Turborepo does where a task says so.
  const auto root_has = [&](const std::string& name) {
    const bool is_meant =
        fan_out->program == "turbo" ? turbo_.find(root, name).has_value() : fan_out->takes_root;
    return is_meant && !hands_work_on(members_.at(root), name) && find(root, name).command;
  };
  const auto excludes = [](const std::string& filter) { return filter.starts_with('!'); };
  RootScript::Step step{
      .names = fan_out->names,
      .folders = std::move(*folders),
      .is_filtered = !fan_out->filters.empty(),
      .in_dependency_order = fan_out->in_dependency_order,
      .has_task_order = text::is_one_of(fan_out->program, {"turbo", "nx", "lerna"}),
      .is_serial = fan_out->is_serial};
  if (std::ranges::all_of(fan_out->filters, excludes))
    std::ranges::copy_if(step.names, std::back_inserter(step.root_names), root_has);
  // A package manager does not start the script again that it was started from.
  if (std::erase(step.folders, line.folder) > 0 && line.folder == root) {
    step.root_names.clear();
    std::ranges::copy_if(
        step.names, std::back_inserter(step.root_names),
        [&](const std::string& name) { return !hands_work_on(members_.at(root), name); });
  }
  const auto is_found = [&](const std::string& name) {
    return name == kTestTask || contains(step.root_names, name) ||
           std::ranges::any_of(step.folders, [&](const RepoPath& folder) {
             return contains(names(folder), name) || find(folder, name).command;
           });
  };
  // A name that nothing here has may be a command of the program's, or a plugin's target.
  const bool is_known = fan_out->program == "nx" ? std::ranges::all_of(step.names, is_found)
                                                 : std::ranges::any_of(step.names, is_found);
  if (fan_out->program == "turbo" && turbo_.may_refuse(root, step.names)) return std::nullopt;
  return is_known && add_commands(line, *fan_out, step) ? std::optional(step) : std::nullopt;
}

}  // namespace testwake::tools::node
