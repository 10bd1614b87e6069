// Package scripts as tasks.
#include "../members.hpp"
#include "../parts.hpp"
#include "../scripts.hpp"

namespace testwake::tools::node {
namespace {

class NodeTasks : public TaskSource {
 public:
  explicit NodeTasks(const FileTree& tree) : members_(read_members(tree)) {}

  std::string_view type() const override { return "node"; }

  Strings names(const RepoPath& folder) const override {
    Strings found;
    if (const auto member = members_.find(folder); member != members_.end()) {
      for (const auto& script : member->second.manifest["scripts"].items())
        found.push_back(script.key());
    }
    return found;
  }

  OwnTask find(const RepoPath& folder, const std::string& name) const override {
    if (!contains(names(folder), name)) return {};
    const Member& member = members_.at(folder);
    if (member.is_workspace && traits_of(member.manifest["scripts"], {name}).delegates) return {};
    return {.command = Command{run_line(member.installation, name), folder}};
  }

 private:
  Members members_;
};

}  // namespace

std::unique_ptr<TaskSource> open_tasks(const FileTree& tree) {
  return std::make_unique<NodeTasks>(tree);
}

}  // namespace testwake::tools::node
