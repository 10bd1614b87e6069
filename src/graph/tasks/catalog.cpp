#include "catalog.hpp"

#include <fmt/format.h>

#include "../settings.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/log.hpp"

namespace testwake::graph {

TaskCatalog::TaskCatalog(const Workspace& workspace, const Registry& registry,
                         const TaskSources& sources)
    : registry_(registry), sources_(sources) {
  for (const auto& each : workspace.projects) {
    owners_.emplace(each.path, projects_.size());
    projects_.push_back(&each);
  }
  std::vector<RepoPath> roots{""};
  for (const auto& source : sources) std::ranges::move(source->roots(), std::back_inserter(roots));
  for (const auto& suite : workspace.suites) roots.push_back(suite.root);
  for (const auto& root : roots) {
    // Without discovery, the registry's list is all that there is below the root.
    if (!registry.discover && !root.empty()) continue;
    if (!owners_.emplace(root, projects_.size() + added_.size()).second) continue;
    Project added{.name = path::display(root), .path = root};
    while (contains(workspace.names(), added.name)) added.name += '/';
    const RegistryEntry settings = settings_of(registry, added, nullptr);
    added.cacheable = settings.cacheable;
    added.locks = settings.locks;
    added.timeout = settings.timeout;
    added.retries = settings.retries;
    added.tracing = settings.tracing;
    added_.push_back(std::move(added));
  }
  for (const auto& each : added_) projects_.push_back(&each);
}

std::optional<size_t> TaskCatalog::owner_of(const RepoPath& folder) const {
  const auto found = owners_.find(folder);
  return found == owners_.end() ? std::nullopt : std::optional(found->second);
}

const RegistryTask* TaskCatalog::table(const std::string& name) const {
  for (const auto& task : registry_.tasks) {
    if (task.name.text == name) return &task;
  }
  return nullptr;
}

bool TaskCatalog::is_declared(const std::string& name) const {
  const RegistryTask* task = table(name);
  return task != nullptr && (task->command || !task->projects.empty());
}

bool TaskCatalog::is_turned_off(size_t at, const std::string& name) const {
  return name == kBuildTask && !project(at).build && is_set_for(registry_, project(at), name);
}

std::vector<Command> TaskCatalog::commands_beside(size_t first, size_t at,
                                                  const std::string& name) const {
  const RepoPath& folder = project(at).path;
  const std::string_view type = sources_[first]->type();
  std::vector<Command> commands;
  for (size_t later = first + 1; !type.empty() && later < sources_.size(); ++later) {
    auto command = sources_[later]->find(folder, name).command;
    if (!command) continue;
    const auto is_of_another_type = [&](const Project* each) {
      return path::within(each->path, folder) &&
             std::ranges::any_of(each->types, [&](const auto& own) { return own != type; });
    };
    if (std::ranges::any_of(projects_, is_of_another_type)) commands.push_back(*command);
    break;
  }
  return commands;
}

OwnTask TaskCatalog::own_task(size_t at, const std::string& name) const {
  const RepoPath& folder = project(at).path;
  OwnTask task;
  if (owner_of(folder) != at) return task;
  for (size_t source = 0; source < sources_.size() && !task.command; ++source) {
    OwnTask found = sources_[source]->find(folder, name);
    if (!task.after) task.after = std::move(found.after);
    if (!found.command) continue;
    task.cacheable = found.cacheable;
    task.endless_by = std::move(found.endless_by);
    std::vector<Command> commands = commands_beside(source, at, name);
    commands.insert(commands.begin(), *found.command);
    task.command =
        commands.size() == 1 ? *found.command : Command{one_line(commands, folder), folder};
  }
  return task;
}

std::optional<RootScript> TaskCatalog::root_script(size_t at, const std::string& name) const {
  if (owner_of(project(at).path) != at) return std::nullopt;
  for (size_t source = 0; source < sources_.size(); ++source) {
    auto script = sources_[source]->root_script(project(at).path, name);
    if (!script) continue;
    for (auto& command : commands_beside(source, at, name)) script->steps.push_back({command});
    return script;
  }
  return std::nullopt;
}

const std::vector<bool>& TaskCatalog::scope_of(const RegistryTask& task) const {
  const std::string& name = task.name.text;
  if (const auto known = scopes_.find(name); known != scopes_.end()) return known->second;
  std::vector<bool> scope(size(), true);
  if (!task.projects.empty()) {
    scope = matched_by(task.projects, projects_);
    // A glob is for what is a project anyway.
    for (size_t at = size() - added_.size(); at < size(); ++at) {
      const auto names_it = [&](const Written& each) { return each.text == project(at).name; };
      scope[at] = scope[at] && std::ranges::any_of(task.projects, names_it);
    }
  } else if (task.command) {
    Strings left_out;
    for (size_t at = 0; at < size(); ++at) {
      scope[at] = (name == kBuildTask && project(at).build) ||
                  (own_task(at, name).command && !root_script(at, name));
      if (!scope[at] && !is_added(at)) left_out.push_back(project(at).name);
    }
    if (!contains(scope, true)) {
      for (size_t at = 0; at < size(); ++at)
        scope[at] = (!is_added(at) || size() == 1) && owner_of(project(at).path) == at;
    } else if (!left_out.empty()) {
      constexpr size_t kMostNamed = 3;
      log::warn(
          fmt::format("{}:{}: the command runs where there is a '{}' task to replace, which "
                      "leaves out {}. Set `projects` to say where it runs.",
                      kRegistryFile, task.name.line, name, text::summarize(left_out, kMostNamed)));
    }
  }
  return scopes_[name] = std::move(scope);
}

TaskLink TaskCatalog::link_of(const Written& written) const {
  TaskLink link{.name = written.text};
  if (link.name.starts_with('^')) {
    link = {TaskLink::Whose::Dependencies, link.name.substr(1)};
  } else if (const size_t mark = link.name.find('#'); mark != std::string::npos) {
    link = {TaskLink::Whose::Folders, written.text.substr(mark + 1)};
    const auto named = matched_by({{written.text.substr(0, mark), written.line}}, projects_);
    for (size_t at = 0; at < size(); ++at) {
      if (named[at]) link.folders.push_back(project(at).path);
    }
  }
  if (!all_names_) all_names_ = all_names();
  const auto is_meant = [&](const std::string& name) {
    return name == link.name || wildcard_matches(link.name, name);
  };
  if (link.name != kBuildTask && std::ranges::none_of(*all_names_, is_meant)) {
    fail_in_registry(written.line,
                     fmt::format("`after` names the task '{}', which no project has.{}", link.name,
                                 text::suggestion(link.name, *all_names_)));
  }
  return link;
}

OwnTask TaskCatalog::find(size_t at, const std::string& name) const {
  OwnTask task = own_task(at, name);
  if (const RegistryTask* declared = table(name)) {
    if (!scope_of(*declared)[at]) {
      task.command.reset();
    } else if (declared->command) {
      task.command = Command{declared->command->text, project(at).path};
      task.endless_by.clear();
    }
    task.cacheable = declared->cacheable.value_or(task.cacheable);
    if (declared->after) {
      task.after.emplace();
      for (const auto& written : *declared->after) task.after->push_back(link_of(written));
    }
  }
  if (name == kTestTask) task.command.reset();
  if (name == kBuildTask) {
    if (project(at).build) task.command = project(at).build;
    if (!task.after) task.after = std::vector<TaskLink>{{TaskLink::Whose::Dependencies, name}};
  }
  return task;
}

std::optional<Strings> TaskCatalog::outputs(size_t at, const std::string& name) const {
  if (name == kBuildTask && project(at).build_outputs) return project(at).build_outputs;
  const RegistryTask* declared = table(name);
  if (declared == nullptr || !declared->outputs || !scope_of(*declared)[at]) return std::nullopt;
  return outputs_in(project(at).path, *declared->outputs);
}

Strings TaskCatalog::names(size_t at) const {
  Strings found;
  for (const auto& source : sources_)
    std::ranges::move(source->names(project(at).path), std::back_inserter(found));
  for (const auto& task : registry_.tasks) {
    if (task.command || task.after) found.push_back(task.name.text);
  }
  if (project(at).build) found.emplace_back(kBuildTask);
  sort_unique(found);
  return found;
}

Strings TaskCatalog::all_names() const {
  Strings found{std::string(kTestTask)};
  for (size_t at = 0; at < size(); ++at) std::ranges::move(names(at), std::back_inserter(found));
  sort_unique(found);
  return found;
}

void TaskCatalog::reject(const std::string& name) const {
  constexpr size_t kMostNamed = 30;
  if (const RegistryTask* declared = table(name)) {
    fail_in_registry(
        declared->name.line,
        fmt::format("none of its projects has a task '{}'. Give it a `command`", name));
  }
  Strings names = all_names();
  if (std::erase(names, name) > 0) {
    throw Error(
        fmt::format("the root's '{}' starts no task in any project. Mend its script, or "
                    "give [tasks.{}] a `command` in {}",
                    name, name, kRegistryFile));
  }
  const std::string hint = text::suggestion(name, names);
  throw Error(fmt::format(
      "no project has a task '{}'.{}", name,
      hint.empty() ? fmt::format(" There are: {}.", text::summarize(names, kMostNamed)) : hint));
}

Strings task_names(const Workspace& workspace, const Registry& registry,
                   const TaskSources& sources) {
  return TaskCatalog(workspace, registry, sources).all_names();
}

void apply_build_table(Workspace& workspace, const Registry& registry, const TaskSources& sources) {
  const std::string name(kBuildTask);
  const TaskCatalog catalog(workspace, registry, sources);
  const RegistryTask* table = catalog.table(name);
  for (size_t at = 0; table != nullptr && at < workspace.projects.size(); ++at) {
    Project& project = workspace.projects[at];
    if (!project.build_outputs) project.build_outputs = catalog.outputs(at, name);
    if (!catalog.is_declared(name) || !catalog.scope_of(*table)[at] ||
        is_set_for(registry, project, "build")) {
      continue;
    }
    project.build = table->command ? Command{table->command->text, project.path}
                                   : catalog.find(at, name).command;
    project.build_is_guessed = false;
  }
}

}  // namespace testwake::graph
