#include "nx.hpp"

#include <set>

#include "settings_file.hpp"
#include "testwake/base/glob.hpp"

namespace testwake::tools::node {
namespace {

// `command` is short for run-commands.
Node spelled_out(Node target) {
  if (!target.is_map()) return Node::map();
  if (!target["command"].is_string()) return target;
  Node options = target["options"].is_map() ? target["options"] : Node::map();
  options.set("command", target["command"]);
  target.set("options", std::move(options));
  target.set("executor", Node::string("nx:run-commands"));
  target.set("command", Node());
  return target;
}

// Targets that run different things are not merged.
bool is_compatible(const Node& left, const Node& right) {
  const auto differs = [](const Node& one, const Node& other) {
    return !one.is_null() && !other.is_null() &&
           (one.text() != other.text() || one.strings() != other.strings());
  };
  const auto commands = [](const Node& target) -> const Node& {
    return target["options"][target["options"].has("command") ? "command" : "commands"];
  };
  return !differs(left["executor"], right["executor"]) && !differs(commands(left), commands(right));
}

// `depth` is how many levels of tables are merged key by key. In a list, "..." keeps the base's.
Node merged(const Node& base, const Node& over, int depth) {
  if (over.is_list()) {
    Node list = Node::list();
    for (const auto& item : over.items()) {
      for (const auto& each : item.text() == "..." ? base.items() : std::vector{item})
        list.add(each);
    }
    return list;
  }
  if (!base.is_map() || !over.is_map() || depth == 0) return over;
  Node both = base;
  for (const auto& field : over.items()) {
    const int deeper = field.key() == "configurations" ? depth : depth - 1;
    both.set(field.key(), merged(base[field.key()], field, deeper));
  }
  return both;
}

Node merged_targets(const Node& base, const Node& over) {
  return is_compatible(base, over) ? merged(base, over, 2) : over;
}

bool matches(const NxProject& project, const std::string& pattern) {
  const auto after = [&](std::string_view label) { return pattern.substr(label.size()); };
  const auto is_place = [&](const std::string& glob) {
    return Glob(glob).matches(path::display(path::relative(project.folder, project.root)));
  };
  if (pattern.starts_with("tag:")) {
    return std::ranges::any_of(
        project.tags, [&](const auto& tag) { return wildcard_matches(after("tag:"), tag); });
  }
  if (pattern.starts_with("directory:")) return is_place(after("directory:"));
  if (pattern.starts_with("name:")) return wildcard_matches(after("name:"), project.name);
  return wildcard_matches(pattern, project.name) || is_place(pattern);
}

bool is_taken(const NxProject& project, const Strings& patterns) {
  bool taken = patterns.empty() || patterns.front().starts_with('!');
  for (const auto& pattern : patterns) {
    const bool excludes = pattern.starts_with('!');
    if (matches(project, pattern.substr(excludes ? 1 : 0))) taken = !excludes;
  }
  return taken;
}

void add_target_names(const Node& options, Strings& names) {
  for (const auto& option : options.items()) {
    const std::string& key = option.key();
    if (option.is_string() && text::lower(key).ends_with("name") && key != "configName")
      names.push_back(option.text());
    add_target_names(option, names);
  }
}

// "*" stands for any, as a plugin that is not Nx's own may add.
Strings inferred_by(const Node& plugins) {
  Strings names;
  for (const auto& plugin : plugins.items()) {
    const std::string& name = plugin.is_string() ? plugin.text() : plugin["plugin"].text();
    if (!name.starts_with("@nx/")) names.emplace_back("*");
    add_target_names(plugin["options"], names);
    // Options that are left out have their usual names.
    names.insert(names.end(), {"build", "lint", "typecheck", "e2e"});
  }
  sort_unique(names);
  return names;
}

Manifest read_settings(const FileTree& tree, const RepoPath& folder) {
  Manifest settings = sound(Manifest::read(tree, folder, "nx.json"));
  // A preset from a package lies in node_modules, and is not read.
  const auto file = tree.resolve(folder, settings["extends"].text());
  if (file && tree.has_file(*file)) {
    const Manifest base = sound(Manifest::read(tree, "", *file));
    settings.root = merged(base.root, settings.root, 1);
  }
  return settings;
}

}  // namespace

Nx::Nx(const FileTree& tree, const Members& members) : tree_(tree), members_(members) {
  for (const auto* file : tree.named("nx.json")) {
    const RepoPath folder(path::parent(file->path));
    const auto member = members.find(folder);
    if (!folder.empty() && (member == members.end() || !member->second.is_live)) continue;
    settings_[folder] = read_settings(tree, folder);
    inferred_[folder] = inferred_by(settings_[folder]["plugins"]);
  }
  if (settings_.empty()) return;
  std::set<RepoPath> folders;
  for (const auto* file : tree.named("project.json")) folders.emplace(path::parent(file->path));
  for (const auto& [folder, member] : members) {
    if (std::ranges::any_of(member.listed_by, [&](const auto& root) { return is_root(root); }) ||
        (is_root(folder) && member.manifest.root.has("nx"))) {
      folders.insert(folder);
    }
  }
  std::map<RepoPath, GlobSet> ignored;
  for (const auto& [root, settings] : settings_) {
    const std::string rules = text_or_empty(tree, path::join(root, ".nxignore"));
    Strings globs;
    for (const auto line : text::lines(rules)) {
      const auto rule = text::trim(line);
      if (rule.empty() || rule.starts_with('#')) continue;
      const bool negated = rule.starts_with('!');
      const std::string glob = path::join("", "./" + std::string(rule.substr(negated ? 1 : 0)));
      const bool is_anchored = rule.find('/') < rule.size() - 1;
      for (const char* below : {"", "/**"})
        globs.push_back(
            fmt::format("{}{}{}{}", negated ? "!" : "", is_anchored ? "" : "**/", glob, below));
    }
    ignored[root] = GlobSet(globs);
  }
  for (const auto& folder : folders) {
    const auto file = file_above(tree, folder, "nx.json");
    const RepoPath root(file ? path::parent(*file) : "");
    if (!file || !is_root(root)) continue;
    if (!ignored[root].matches(path::join(path::relative(folder, root), "project.json")))
      add_project(folder, root);
  }
}

void Nx::add_project(const RepoPath& folder, const RepoPath& root) {
  const Manifest own = sound(Manifest::read(tree_, folder, "project.json"));
  const auto member = members_.find(folder);
  const Node none;
  const Node& manifest = member == members_.end() ? none : member->second.manifest.root;
  NxProject project{.folder = folder,
                    .root = root,
                    .file = own.exists ? own.file : path::join(folder, "package.json")};
  const Node& scripts = manifest["scripts"];
  for (const auto& script : scripts.items()) {
    const Node& included = manifest["nx"]["includedScripts"];
    if (included.is_list() && !contains(included.strings(), script.key())) continue;
    Node options = Node::map();
    options.set("script", Node::string(script.key()));
    Node target = Node::map();
    target.set("executor", Node::string("nx:run-script"));
    target.set("options", std::move(options));
    project.targets.set(script.key(), std::move(target));
  }
  project.name = manifest["name"].text();
  for (const Node* layer : {&manifest["nx"], &own.root}) {
    if ((*layer)["name"].is_string()) project.name = (*layer)["name"].text();
    std::ranges::move((*layer)["tags"].strings(), std::back_inserter(project.tags));
    std::ranges::move((*layer)["implicitDependencies"].strings(),
                      std::back_inserter(project.implicit_dependencies));
    for (const auto& target : (*layer)["targets"].items()) {
      project.targets.set(target.key(),
                          merged_targets(project.targets[target.key()], spelled_out(target)));
    }
  }
  if (!manifest.is_null())
    project.tags.emplace_back(manifest["private"].is_true() ? "npm:private" : "npm:public");
  for (const auto& keyword : manifest["keywords"].strings())
    project.tags.push_back("npm:" + keyword);
  project.is_named = !project.name.empty();
  if (!project.is_named) project.name = path::name(folder);
  projects_[folder] = std::move(project);
}

std::vector<RepoPath> Nx::matching(const RepoPath& root, const Strings& patterns) const {
  std::vector<RepoPath> folders;
  for (const auto& [folder, project] : projects_) {
    if (project.root == root && is_taken(project, patterns)) folders.push_back(folder);
  }
  return folders;
}

Strings Nx::names(const RepoPath& folder) const {
  const auto project = projects_.find(folder);
  if (project == projects_.end()) return {};
  Strings found = inferred_.at(project->second.root);
  std::erase(found, "*");
  for (const auto& each : project->second.targets.items()) found.push_back(each.key());
  return found;
}

bool Nx::may_be_inferred(const NxProject& project, const std::string& name) const {
  const Strings& names = inferred_.at(project.root);
  if (contains(names, name)) return true;
  // Any name would take a slip of the finger for a target that passes.
  const auto declares = [&](const auto& each) { return each.second.targets.has(name); };
  return contains(names, "*") && (settings_.at(project.root)["targetDefaults"].has(name) ||
                                  std::ranges::any_of(projects_, declares));
}

// The defaults for its executor, else for its name, else for the longest glob that fits.
Node Nx::with_defaults(const NxProject& project, const std::string& name, const Node& own) const {
  const Node& all = settings_.at(project.root)["targetDefaults"];
  Strings keys;
  for (const auto& each : all.items()) {
    if (each.key() != name && Glob(each.key()).matches(name)) keys.push_back(each.key());
  }
  std::ranges::stable_sort(keys, std::greater(), &std::string::size);
  keys.insert(keys.begin(), {own["executor"].text(), name});
  for (const auto& key : keys) {
    Node defaults;
    for (const auto& entry : all[key].is_map() ? std::vector{all[key]} : all[key].items()) {
      const Node& filter = entry["filter"];
      const bool applies =
          is_taken(project, filter["projects"].strings()) &&
          (!filter.has("executor") || filter["executor"].text() == own["executor"].text()) &&
          (!filter.has("plugin") || !own.has("executor"));
      if (!applies) continue;
      if (defaults.is_null()) defaults = Node::map();
      if (const Node spelled = spelled_out(entry); is_compatible(spelled, own))
        defaults = merged_targets(defaults, spelled);
    }
    if (!defaults.is_null()) return merged_targets(defaults, own);
  }
  return own;
}

Node Nx::target(const NxProject& project, const std::string& name) const {
  return project.targets.has(name) ? with_defaults(project, name, project.targets[name]) : Node();
}

TaskLink Nx::link_of(const NxProject& project, const Node& entry) const {
  using Whose = TaskLink::Whose;
  if (entry.is_string()) {
    const std::string& written = entry.text();
    if (written.starts_with('^')) return {Whose::Dependencies, written.substr(1)};
    // A target's own name may hold a colon too.
    for (const auto& [folder, other] : projects_) {
      if (other.root == project.root && written.starts_with(other.name + ':') &&
          !project.targets.has(written)) {
        return {Whose::Folders, written.substr(other.name.size() + 1), {folder}};
      }
    }
    return {Whose::Own, written};
  }
  const std::string& name = entry["target"].text();
  const std::string& whose = entry["projects"].text();
  if (entry["dependencies"].is_true() || text::is_one_of(whose, {"dependencies", "{dependencies}"}))
    return {Whose::Dependencies, name};
  if (entry["projects"].strings().empty() || text::is_one_of(whose, {"self", "{self}"}))
    return {Whose::Own, name};
  return {Whose::Folders, name, matching(project.root, entry["projects"].strings())};
}

std::optional<std::vector<TaskLink>> Nx::links(const NxProject& project,
                                               const std::string& name) const {
  const Node whole = with_defaults(project, name, spelled_out(project.targets[name]));
  // Before version 14.4, the defaults were only these lists.
  const Node& entries = whole.has("dependsOn")
                            ? whole["dependsOn"]
                            : settings_.at(project.root)["targetDependencies"][name];
  if (!entries.is_list()) return std::nullopt;
  std::vector<TaskLink> found;
  for (const auto& entry : entries.items()) {
    if (entry.text() == "...") continue;
    TaskLink& link = found.emplace_back(link_of(project, entry));
    link.edges = TaskLink::Edges::All;
    link.only_if_present = true;
  }
  return found;
}

// Nx caches only what is marked, and what is not may be a deployment. A workspace that marks
// nothing has made no such choice.
bool Nx::is_cacheable(const NxProject& project, const std::string& name, const Node& target) const {
  if (target.has("cache")) return !target["cache"].is_false();
  const Manifest& settings = settings_.at(project.root);
  const Node& listed = settings["tasksRunnerOptions"]["default"]["options"]["cacheableOperations"];
  if (listed.is_list()) return contains(listed.strings(), name);
  if (text::is_one_of(name, {"build", "lint", "typecheck"}) && !target.has("executor")) return true;
  const auto marks = [](const Node& defaults) {
    return defaults["cache"].is_true() ||
           std::ranges::any_of(defaults.items(),
                               [](const Node& each) { return each["cache"].is_true(); });
  };
  return inferred_.at(project.root).empty() &&
         std::ranges::none_of(settings["targetDefaults"].items(), marks);
}

bool Nx::is_continuous(const NxProject& project, const TaskLink& link) const {
  const auto folders =
      link.whose == TaskLink::Whose::Own ? std::vector{project.folder} : link.folders;
  return std::ranges::any_of(folders, [&](const RepoPath& folder) {
    return target(projects_.at(folder), link.name)["continuous"].is_true();
  });
}

std::optional<OwnTask> Nx::find(const RepoPath& folder, const std::string& name) const {
  const auto found = projects_.find(folder);
  if (found == projects_.end()) return std::nullopt;
  const NxProject& project = found->second;
  OwnTask task{.after = links(project, name)};
  const bool is_declared = project.targets.has(name);
  const bool is_inferred = may_be_inferred(project, name) && !project.targets[name].has("executor");
  if (!is_declared && !is_inferred) {
    // Nx passes a task's order on to the dependencies of a project that lacks it.
    task.after = std::vector<TaskLink>{{TaskLink::Whose::Dependencies, name}};
    return task;
  }
  const Node whole = with_defaults(project, name, spelled_out(project.targets[name]));
  task.cacheable = is_cacheable(project, name, whole);
  if (whole["continuous"].is_true()) task.endless_by = project.file;
  NxCall call{.is_optional = !is_declared, .with_dependencies = is_inferred && !task.after};
  // Only Nx can start a server for a task, and stop it afterwards.
  const auto never_ends = [&](const TaskLink& link) { return is_continuous(project, link); };
  if (task.after && std::erase_if(*task.after, never_ends) > 0) call.with_dependencies = true;
  // So that two calls of Nx do not build one dependency at the same time.
  if (is_inferred && !task.after && !text::has(name, "lint"))
    task.after = std::vector<TaskLink>{{TaskLink::Whose::Dependencies, name}};
  if (!is_inferred && !call.with_dependencies)
    task.command = direct_command(tree_, members_, project, whole);
  if (!task.command) task.command = command_through_nx(tree_, members_, project, name, call);
  return task;
}

}  // namespace testwake::tools::node
