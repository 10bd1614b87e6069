// tox's environments as tasks.
#include <map>

#include "../parts.hpp"
#include "config.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::python {
namespace {

Strings environments_in(const FileTree& tree, const RepoPath& folder) {
  tox::Config config = tox::Config::read(tree, folder);
  if (!config.problem.empty())
    throw Error(config.problem + "\nMend it: tasks cannot be found without it.");
  config.listed.insert(config.listed.end(), config.unlisted.begin(), config.unlisted.end());
  return std::move(config.listed);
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
