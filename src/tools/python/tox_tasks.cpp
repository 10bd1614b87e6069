// tox's environments as tasks.
#include <map>

#include "../common/discovery/manifest.hpp"
#include "ini.hpp"
#include "parts.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::python {
namespace {

// Adds the names in a list such as "py3{9,10}-a, lint".
void add_environments(std::string_view list, Strings& names) {
  static const Pattern item(R"((?:[^\s,{}]|\{[^{}]*\})+)");
  static const Pattern group(R"(^([^{]*)\{([^}]*)\}(.*)$)");
  constexpr size_t kMostNames = 1024;
  Strings pending;
  for (const auto& match : item.all(list)) pending.emplace_back(match[0]);
  while (!pending.empty() && names.size() < kMostNames) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    const auto parts = group.first(name);
    if (!parts) {
      names.push_back(name);
      continue;
    }
    for (const auto choice : text::split((*parts)[2], ','))
      pending.push_back(std::string((*parts)[1]).append(text::trim(choice)).append((*parts)[3]));
  }
}

Strings environments_in_ini(std::string_view content, std::string_view core) {
  constexpr std::string_view kSection = "testenv:";
  const auto settings = read_ini(content);
  Strings names;
  for (const auto& [key, setting] : settings) {
    if (key.starts_with(kSection) && key.ends_with('/'))
      add_environments(key.substr(kSection.size(), key.size() - kSection.size() - 1), names);
    if (path::parent(key) == core && text::is_one_of(path::name(key), {"envlist", "env_list"}))
      add_environments(setting.value, names);
  }
  return names;
}

Strings environments_in_toml(const Node& settings) {
  if (settings.has("legacy_tox_ini"))
    return environments_in_ini(settings["legacy_tox_ini"].text(), "tox");
  Strings names = settings["env_list"].strings();
  for (const auto& environment : settings["env"].items()) names.push_back(environment.key());
  return names;
}

// From the first file that has any, in tox's own order.
Strings environments_in(const FileTree& tree, const RepoPath& folder) {
  Strings names = environments_in_ini(text_or_empty(tree, path::join(folder, "tox.ini")), "tox");
  if (names.empty())
    names = environments_in_ini(text_or_empty(tree, path::join(folder, "setup.cfg")), "tox:tox");
  for (const std::string file : {"pyproject.toml", "tox.toml"}) {
    if (!names.empty()) break;
    const Manifest settings = Manifest::read(tree, folder, file);
    if (!settings.problem.empty() && file == "tox.toml")
      throw Error(settings.problem + "\nMend it: tasks cannot be found without it.");
    names = environments_in_toml(file == "tox.toml" ? settings.root : settings["tool"]["tox"]);
  }
  // Such as `.pkg`, in which tox builds the package.
  std::erase_if(names, [](const std::string& name) { return name.starts_with('.'); });
  return names;
}

class ToxTasks : public TaskSource {
 public:
  explicit ToxTasks(const FileTree& tree) : tree_(tree) {}

  std::string_view type() const override { return "python"; }

  Strings names(const RepoPath& folder) const override {
    const auto [known, is_new] = environments_.try_emplace(folder);
    if (is_new) known->second = environments_in(tree_, folder);
    return known->second;
  }

  OwnTask find(const RepoPath& folder, const std::string& name) const override {
    if (!contains(names(folder), name)) return {};
    return {.command = Command{"tox -e " + shell::quote(name), folder}};
  }

 private:
  const FileTree& tree_;
  mutable std::map<RepoPath, Strings> environments_;
};

}  // namespace

std::unique_ptr<TaskSource> open_tasks(const FileTree& tree) {
  return std::make_unique<ToxTasks>(tree);
}

}  // namespace testwake::tools::python
