#include "turbo.hpp"

#include <set>
#include "fan_out.hpp"
#include "settings_file.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::tools::node {
namespace {

// Version 1 calls them a pipeline.
const Node& tasks_in(const Manifest& settings) {
  return settings.root.has("tasks") ? settings["tasks"] : settings["pipeline"];
}

}  // namespace

const Manifest& Turbo::settings_in(const RepoPath& folder) const {
  const auto [known, is_new] = settings_.try_emplace(folder);
  Manifest& settings = known->second;
  if (!is_new) return sound(settings);
  settings = Manifest::read(tree_, folder, "turbo.json");
  if (const RepoPath file = path::join(folder, "turbo.jsonc");
      !settings.exists && tree_.has_file(file)) {
    settings = {file, formats::read_json(tree_.text(file).value_or(""), file), true};
  }
  settings.expect_map(tasks_in(settings));
  for (const auto& task : tasks_in(settings).items()) settings.expect_strings(task["dependsOn"]);
  return sound(settings);
}

std::optional<RepoPath> Turbo::folder_named(const RepoPath& root, std::string_view package) const {
  if (package == "//") return root;
  for (const auto& [folder, member] : members_) {
    if (contains(member.listed_by, root) && member.manifest["name"].text() == package)
      return folder;
  }
  return std::nullopt;
}

void Turbo::overlay(OwnTask& task, const Node& definition, const RepoPath& root,
                    const RepoPath& file) const {
  if (definition.has("cache")) task.cacheable = !definition["cache"].is_false();
  if (definition.has("persistent"))
    task.endless_by = definition["persistent"].is_true() ? file : "";
  if (!definition.has("dependsOn")) return;
  const Strings entries = definition["dependsOn"].strings();
  if (!contains(entries, "$TURBO_EXTENDS$")) task.after->clear();
  for (const auto& entry : entries) {
    const size_t mark = entry.find('#');
    // Version 1 lists variables here too.
    if (entry.starts_with('$')) continue;
    if (entry.starts_with('^')) {
      task.after->push_back(
          {TaskLink::Whose::Dependencies, entry.substr(1), {}, TaskLink::Edges::Declared});
    } else if (mark == std::string::npos) {
      task.after->push_back({TaskLink::Whose::Own, entry});
    } else if (const auto folder = folder_named(root, entry.substr(0, mark))) {
      task.after->push_back({TaskLink::Whose::Folders, entry.substr(mark + 1), {*folder}});
    } else {
      throw Error(
          fmt::format("{}: `dependsOn` has '{}', but the workspace has no package '{}'. "
                      "Mend the name, or remove it",
                      file, entry, entry.substr(0, mark)));
    }
  }
}

void Turbo::extend(std::optional<OwnTask>& task, const RepoPath& root, const RepoPath& folder,
                   const std::string& name, std::vector<RepoPath>& seen) const {
  if (folder == root || contains(seen, folder)) return;
  seen.push_back(folder);
  const Manifest& settings = settings_in(folder);
  for (const auto& package : settings["extends"].strings()) {
    if (const auto base = folder_named(root, package)) extend(task, root, *base, name, seen);
  }
  const Node& definition = tasks_in(settings)[name];
  if (definition.is_null()) return;
  if (!task || definition["extends"].is_false()) task = OwnTask{.after = std::vector<TaskLink>()};
  overlay(*task, definition, root, settings.file);
}

bool Turbo::may_refuse(const RepoPath& root, const Strings& names) const {
  if (!settings_in(root).exists) return false;
  std::set<std::string> seen;
  for (Strings pending = names; !pending.empty();) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    if (!seen.insert(name).second) continue;
    bool is_declared = false;
    for (const auto& [folder, member] : members_) {
      const auto task =
          folder == root || contains(member.listed_by, root) ? find(folder, name) : std::nullopt;
      if (!task || !task->after) continue;
      is_declared = true;
      for (const auto& link : *task->after) pending.push_back(link.name);
    }
    if (!is_declared) return true;
  }
  return has_cycle(members_, root);
}

std::optional<OwnTask> Turbo::find(const RepoPath& folder, const std::string& name) const {
  const auto found = members_.find(folder);
  if (found == members_.end()) return std::nullopt;
  const Member& member = found->second;
  // A member's own turbo.json extends the root's.
  const auto is_roots = [&](const RepoPath& each) {
    return settings_in(each).exists && !settings_in(each).root.has("extends");
  };
  const auto above = std::ranges::find_if(member.listed_by, is_roots);
  const bool is_member = above != member.listed_by.end();
  const RepoPath root = is_member ? *above : folder;
  const Manifest& settings = settings_in(root);
  if (!settings.exists) return std::nullopt;
  const Node& tasks = tasks_in(settings);
  // An entry for one package takes the place of the general one, and inherits nothing from it.
  const std::string own = (is_member ? member.manifest["name"].text() : "//") + '#' + name;
  const bool takes_general = is_member || !member.is_workspace;
  const Node& definition = tasks.has(own) || !takes_general ? tasks[own] : tasks[name];
  std::optional<OwnTask> task;
  if (!definition.is_null()) {
    task = OwnTask{.after = std::vector<TaskLink>()};
    overlay(*task, definition, root, settings.file);
  }
  std::vector<RepoPath> seen;
  extend(task, root, folder, name, seen);
  return task;
}

}  // namespace testwake::tools::node
