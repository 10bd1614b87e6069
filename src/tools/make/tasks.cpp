// A Makefile's targets as tasks.
#include <map>

#include "makefile.hpp"

namespace testwake::tools::make {
namespace {

class MakeTasks : public TaskSource {
 public:
  explicit MakeTasks(const FileTree& tree) : tree_(tree) {}

  Strings names(const RepoPath& folder) const override {
    const auto [known, is_new] = targets_.try_emplace(folder);
    if (is_new) known->second = working_targets(tree_, folder);
    return known->second;
  }

  OwnTask find(const RepoPath& folder, const std::string& name) const override {
    if (!contains(names(folder), name)) return {};
    return {.command = Command{target_line(tree_, folder, name), folder}};
  }

 private:
  const FileTree& tree_;
  mutable std::map<RepoPath, Strings> targets_;
};

}  // namespace

std::unique_ptr<TaskSource> open_tasks(const FileTree& tree) {
  return std::make_unique<MakeTasks>(tree);
}

}  // namespace testwake::tools::make
