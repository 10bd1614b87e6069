#pragma once

#include <map>

#include "engine/loading/workspace_loading.hpp"
#include "testwake/base/error.hpp"
#include "testwake/graph/tasks.hpp"
#include "testwake/tools/tasks.hpp"

namespace testwake {

using RepoFiles = std::map<std::string, std::string>;

// The workspace and the tasks that some files give, as strings that a test can compare.
// In the files, ' stands for ".
class Loaded {
 public:
  explicit Loaded(RepoFiles files, const Strings& names = {}, const Strings& projects = {}) {
    for (auto& [file, content] : files) content = text::replace_all(content, "'", "\"");
    const Registry registry = engine::load_registry(files["registry.toml"], {}, !names.empty());
    const FileTree tree = FileTree::in_memory(std::move(files), {"**/dist/**"});
    const StateFolder state;
    sources::ScanCache scans(state);
    workspace = engine::load_workspace(tree, registry, scans);
    tasks = workspace.steps;
    if (!names.empty())
      tasks = graph::list_tasks(workspace, registry, tools::task_sources(tree), {names, projects});
  }

  const Project& project(const std::string& name) const {
    return workspace.projects.at(workspace.find(name).value());
  }

  const Task& task(const std::string& id) const {
    for (const auto& each : tasks) {
      if (id_of(each) == id) return each;
    }
    throw std::out_of_range("no task " + id);
  }

  // Without the part that puts installed programs on PATH.
  std::string line(const std::string& id) const {
    const std::string whole = task(id).command.value().line;
    return whole.starts_with("export PATH=") ? whole.substr(whole.find("&& ") + 3) : whole;
  }

  // The tasks that run something, sorted, each with those that it directly waits for: "b#x<a#x".
  std::string order() const {
    Strings shown;
    std::vector<Strings> passed_on;
    for (const auto& each : tasks) {
      Strings before;
      for (const size_t earlier : each.after)
        before.insert(before.end(), passed_on.at(earlier).begin(), passed_on.at(earlier).end());
      sort_unique(before);
      const bool runs = each.command || each.name == kTestTask;
      passed_on.push_back(runs ? Strings{id_of(each)} : before);
      if (runs)
        shown.push_back(id_of(each) + (before.empty() ? "" : "<") + text::join(before, ","));
    }
    std::ranges::sort(shown);
    return text::join(shown, " ");
  }

  Workspace workspace;
  std::vector<Task> tasks;

 private:
  std::string id_of(const Task& task) const {
    return workspace.projects.at(task.project).name + '#' + task.name;
  }
};

// `app` depends on `mid`, and `mid` on `lib`. Only `mid` has no build. `changes` replace files.
inline RepoFiles three_members(RepoFiles changes = {}, const std::string& root_scripts = "") {
  changes.insert(
      {{"package.json", "{'workspaces': ['p/*', 'apps/*'], 'scripts': {" + root_scripts + "}}"},
       {"p/lib/package.json",
        "{'name': 'lib', 'scripts': {'build': 'b', 'lint': 'l', 'gen': 'g'}}"},
       {"p/mid/package.json",
        "{'name': 'mid', 'scripts': {'lint': 'l'}, 'dependencies': {'lib': '*'}}"},
       {"apps/app/package.json",
        "{'name': 'app', 'scripts': {'build': 'b', 'lint': 'l'}, 'dependencies': {'mid': '*'}}"}});
  return changes;
}

}  // namespace testwake
