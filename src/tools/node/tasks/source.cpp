// Package scripts and Nx targets as tasks, in the order that turbo.json or nx.json gives.
#include "../parts.hpp"
#include "../scripts.hpp"
#include "nx.hpp"
#include "script_steps.hpp"
#include "settings_file.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/model/task.hpp"
#include "turbo.hpp"

namespace testwake::tools::node {
namespace {

class NodeTasks : public TaskSource {
 public:
  explicit NodeTasks(const FileTree& tree)
      : tree_(tree), members_(read_members(tree)), turbo_(tree, members_), nx_(tree, members_) {}

  std::string_view type() const override { return "node"; }

  std::vector<RepoPath> roots() const override {
    std::vector<RepoPath> found;
    for (const auto& [folder, member] : members_) {
      if (member.is_live && is_root(folder)) found.push_back(folder);
    }
    return found;
  }

  Strings names(const RepoPath& folder) const override {
    Strings found = nx_.names(folder);
    for (const auto& script : scripts_in(folder).items()) found.push_back(script.key());
    return found;
  }

  OwnTask find(const RepoPath& folder, const std::string& name) const override {
    const auto target = nx_.find(folder, name);
    const auto ordered = turbo_.find(folder, name);
    OwnTask task = ordered.value_or(target.value_or(OwnTask()));
    task.command = target ? target->command : std::nullopt;
    if (!scripts_in(folder).has(name)) return task;
    const Member& member = members_.at(folder);
    const Command script{run_line(member.installation, name), folder};
    const bool is_the_script = !task.command || task.command->line == script.line;
    if (is_root(folder) && member.listed_by.empty() && hands_work_on(tree_, member, name)) {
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

  std::optional<RootScript> root_script(const RepoPath& folder,
                                        const std::string& name) const override {
    if (!is_root(folder) || !scripts_in(folder).has(name)) return std::nullopt;
    const Member& root = members_.at(folder);
    if (!hands_work_on(tree_, root, name)) return std::nullopt;
    RootScript script{.members = members_of(folder)};
    const auto steps = script_steps(tree_, root, name);
    Strings own_lines;
    const auto add_own_lines = [&] {
      if (!own_lines.empty()) script.steps.push_back({own_step(root, folder, own_lines)});
      own_lines.clear();
    };
    bool fans_out = false;
    bool recurses = !steps && calls_testwake(root, name);
    for (const auto& step : steps.value_or(std::vector<ScriptStep>())) {
      if (auto members = step.fan_out ? members_step(folder, *step.fan_out) : std::nullopt) {
        add_own_lines();
        script.steps.push_back(std::move(*members));
        fans_out = true;
      } else {
        recurses = recurses || starts_testwake(step.line);
        own_lines.push_back(step.line);
      }
    }
    add_own_lines();
    if (recurses) {
      warn_of_recursion(root, name);
      return std::nullopt;
    }
    if (!fans_out) {
      log::debug(fmt::format("{}: the script '{}' is not understood, and runs whole",
                             root.manifest.file, name));
      script.steps = {{Command{run_line(root.installation, name), folder}}};
    }
    return script;
  }

 private:
  const Node& scripts_in(const RepoPath& folder) const {
    static const Node none;
    const auto member = members_.find(folder);
    return member == members_.end() ? none : sound(member->second.manifest)["scripts"];
  }

  bool is_root(const RepoPath& folder) const {
    const auto member = members_.find(folder);
    return member != members_.end() && (member->second.is_workspace || nx_.is_root(folder));
  }

  bool calls_testwake(const Member& member, const std::string& name) const {
    const Strings commands =
        commands_of(member.manifest["scripts"], with_hooks(tree_, member, name));
    return std::ranges::any_of(commands, starts_testwake);
  }

  static void warn_of_recursion(const Member& member, const std::string& name) {
    log::warn(fmt::format("{}: the script '{}' starts testwake, so no step of it is run as a task.",
                          member.manifest.file, name));
  }

  std::vector<RepoPath> members_of(const RepoPath& root) const {
    std::vector<RepoPath> folders = nx_.matching(root, {});
    for (const auto& [folder, member] : members_) {
      if (contains(member.listed_by, root)) folders.push_back(folder);
    }
    std::erase(folders, root);
    sort_unique(folders);
    return folders;
  }

  Command own_step(const Member& root, const RepoPath& folder, const Strings& lines) const {
    std::string variables;
    for (const std::string field : {"name", "version"}) {
      if (!root.manifest[field].is_string()) continue;
      variables += fmt::format("export npm_package_{}={} && ", field,
                               shell::quote(root.manifest[field].text()));
    }
    return {with_programs(tree_, root.installation, folder, variables + text::join(lines, " && ")),
            folder};
  }

  std::optional<std::vector<RepoPath>> folders_of(const RepoPath& root,
                                                  const FanOut& fan_out) const {
    if (fan_out.program != "nx") return filter_members(fan_out, members_, root);
    Strings patterns = fan_out.filters;
    std::stable_partition(patterns.begin(), patterns.end(),
                          [](const auto& each) { return !each.starts_with('!'); });
    for (const auto& pattern : patterns) {
      // Nx goes on to look for parts of names.
      if (!pattern.starts_with('!') && nx_.matching(root, {pattern}).empty()) return std::nullopt;
    }
    return nx_.matching(root, patterns);
  }

  // Nothing if it is not certain what the command starts.
  std::optional<RootScript::Step> members_step(const RepoPath& root, const FanOut& fan_out) const {
    if (fan_out.program == "testwake")
      return RootScript::Step{.names = fan_out.names, .is_request = true};
    auto folders = folders_of(root, fan_out);
    if (!folders) return std::nullopt;
    // Yarn counts the root among the workspaces, and Turborepo does where a task says so.
    const auto root_has = [&](const std::string& name) {
      const bool is_meant =
          fan_out.program == "turbo" ? turbo_.find(root, name).has_value() : fan_out.takes_root;
      return is_meant && !hands_work_on(tree_, members_.at(root), name) && find(root, name).command;
    };
    const auto excludes = [](const std::string& filter) { return filter.starts_with('!'); };
    RootScript::Step step{.names = fan_out.names,
                          .folders = std::move(*folders),
                          .is_filtered = !fan_out.filters.empty(),
                          .in_dependency_order = fan_out.in_dependency_order};
    if (std::ranges::all_of(fan_out.filters, excludes))
      std::ranges::copy_if(step.names, std::back_inserter(step.root_names), root_has);
    if (std::erase(step.folders, root) > 0) step.root_names = step.names;
    const auto is_found = [&](const std::string& name) {
      return name == kTestTask || contains(step.root_names, name) ||
             std::ranges::any_of(step.folders, [&](const RepoPath& folder) {
               return contains(names(folder), name) || find(folder, name).command;
             });
    };
    // A name that nothing here has may be a command of the program's, or a plugin's target.
    const bool is_known = fan_out.program == "nx" ? std::ranges::all_of(step.names, is_found)
                                                  : std::ranges::any_of(step.names, is_found);
    return is_known ? std::optional(step) : std::nullopt;
  }

  const FileTree& tree_;
  Members members_;
  Turbo turbo_;
  Nx nx_;
};

}  // namespace

std::unique_ptr<TaskSource> open_tasks(const FileTree& tree) {
  return std::make_unique<NodeTasks>(tree);
}

void add_task_packages(const FileTree& tree, std::vector<Package>& packages) {
  if (tree.named("nx.json").empty()) return;
  const Members members = read_members(tree);
  const Nx nx(tree, members);
  for (const auto& [folder, project] : nx.projects()) {
    if (folder == project.root) continue;
    auto package = std::ranges::find(packages, folder, &Package::path);
    if (package == packages.end()) {
      package = packages.insert(
          package,
          {.type = "node", .path = folder, .name = project.name, .manifest = project.file});
    }
    package->is_project = true;
    if (!project.implicit_dependencies.empty() &&
        !project.implicit_dependencies[0].starts_with('!')) {
      for (const auto& other : nx.matching(project.root, project.implicit_dependencies))
        package->links.push_back({other, {project.file}});
    }
    if (members.contains(folder)) continue;
    // No lockfile has a share for it, and it may use all that the root installs.
    for (const auto* name : {"pnpm-lock.yaml", "package-lock.json", "npm-shrinkwrap.json",
                             "yarn.lock", "bun.lock", "bun.lockb"}) {
      if (const RepoPath file = path::join(project.root, name); tree.has_file(file))
        package->references.push_back({file, {project.file}});
    }
  }
}

}  // namespace testwake::tools::node
