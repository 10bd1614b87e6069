// The faults for which uv refuses a workspace. A listed path that does not exist is not one.
#include <fmt/format.h>

#include <set>

#include "folder.hpp"
#include "testwake/formats/spellings.hpp"

namespace testwake::tools::python {
namespace {

bool has_version(const Distribution* member) {
  const Node& project = member->pyproject["project"];
  return project.has("version") || contains(project["dynamic"].strings(), "version");
}

std::string fault_of_member(const Distribution& member, bool needs_version) {
  const Node& project = member.pyproject["project"];
  if (member.tool("uv")["managed"].is_false()) return "";
  if (!project.is_map()) return "a member of a uv workspace needs a [project] table";
  if (!project.has("name")) return "[project] needs a name";
  if (member.members.is_given()) return "a member of a uv workspace cannot be a workspace too";
  return has_version(&member) || !needs_version
             ? ""
             : "[project] needs a version, or \"version\" under `dynamic`";
}

std::optional<std::string_view> member_without_manifest(const FileTree& tree,
                                                        const Distribution& root) {
  std::string_view last;
  for (const auto* file : tree.under(root.path)) {
    for (auto folder = path::parent(file->path); folder != root.path && !path::within(last, folder);
         folder = path::parent(folder)) {
      if (!path::name(folder).starts_with('.') && root.members.lists(RepoPath(folder)) &&
          !tree.has_file(path::join(folder, "pyproject.toml"))) {
        return folder;
      }
    }
    last = file->path;
  }
  return std::nullopt;
}

}  // namespace

void check_uv_workspace(const FileTree& tree, size_t root, Folders& folders) {
  Distribution& top = folders.all[root].distribution;
  if (const auto folder = member_without_manifest(tree, top)) {
    keep_first(
        top.problem,
        fmt::format("{}: the member {} has no pyproject.toml; add one, or exclude the folder",
                    top.pyproject.origin(top.tool("uv")["workspace"]["members"]).describe(),
                    *folder));
  }
  std::vector<Distribution*> members{&top};
  for (auto& folder : folders.all) {
    if (folder.root == root) members.push_back(&folder.distribution);
  }
  std::set<std::string> names;
  bool is_readable = true;
  // Where no member has a version, uv has never run here, and there is nothing to break.
  const bool needs_version = std::ranges::any_of(members, has_version);
  for (Distribution* member : members) {
    is_readable = is_readable && member->problem.empty();
    std::string fault =
        member == &top || !member->pyproject.exists ? "" : fault_of_member(*member, needs_version);
    const std::string name = formats::normalized_python_name(member->name);
    if (!names.insert(name).second && !name.empty())
      fault = fmt::format("another member of the uv workspace is called '{}' too", name);
    if (!fault.empty())
      keep_first(member->problem, fmt::format("{}: {}", member->pyproject.file, fault));
  }
  // A member that cannot be read may have any name.
  if (!is_readable) return;
  for (Distribution* member : members) {
    for (const Distribution* holder : {member, &top}) {
      for (const auto& source : holder->tool("uv")["sources"].items()) {
        const std::string name = formats::normalized_python_name(source.key());
        const Requirement* wanted = member->requirements.find(name);
        if (!source["workspace"].is_true() || names.contains(name) || wanted == nullptr ||
            wanted->origin.file != member->pyproject.file ||
            (holder != member && member->tool("uv")["sources"].has(source.key()))) {
          continue;
        }
        keep_first(member->problem,
                   fmt::format("{}: '{}' is taken from the uv workspace, which has no such member",
                               wanted->origin.describe(), name));
      }
    }
  }
}

}  // namespace testwake::tools::python
