#include "crates.hpp"

#include "../common/discovery/gone_members.hpp"
#include "../common/discovery/links.hpp"
#include "testwake/base/parallel.hpp"

namespace testwake::tools::cargo {
namespace {

// Cargo passes over the files and hidden folders that a glob matches, and takes a glob that matches
// nothing for a folder's name.
std::vector<RepoPath> folders_matched(const FileTree& tree, const RepoPath& pattern) {
  const Glob glob(pattern, Glob::Braces::Literal);
  const auto start = Glob::fixed_prefix(pattern);
  if (tree.follow_links(start) != start) return {};
  const auto depth = std::ranges::count(pattern, '/') + 1;
  std::vector<RepoPath> folders;
  bool has_match = false;
  std::string_view last;
  for (const FileEntry* file : tree.under(start)) {
    size_t end = 0;
    for (auto step = depth; step > 0 && end != std::string_view::npos; --step)
      end = file->path.find('/', end + 1);
    const auto place = file->path.substr(0, end);
    if (std::exchange(last, place) == place || !glob.matches(place)) continue;
    has_match = true;
    if (place != file->path && !path::name(place).starts_with('.')) folders.emplace_back(place);
  }
  return has_match ? folders : std::vector{pattern};
}

}  // namespace

Crates::Crates(const FileTree& tree, const std::vector<RepoPath>& folders)
    : crates_(folders.size()), roots_(folders.size()), packages_(folders.size()) {
  parallel_for(size(), [&](size_t at) { crates_[at] = Crate::read(tree, folders[at]); });
  index_ = FolderIndex(crates_, &Crate::path);
  find_members();
  for (size_t at = 0; at < size(); ++at) {
    if (!crates_[at].name().empty()) packages_[root_of(at)].push_back(at);
  }
}

std::optional<size_t> Crates::claimed_by(const Crate& crate) const {
  if (const Node& pointer = crate.manifest["package"]["workspace"]; pointer.is_string()) {
    const auto root = index_.at(path::join(crate.path, pointer.text()));
    return root && crates_[*root].is_workspace() ? root : std::nullopt;
  }
  auto outer = index_.nearest(crate.path);
  while (outer && !crates_[*outer].is_workspace()) outer = index_.above(crates_[*outer].path);
  return outer;
}

// The members that are listed, and those that a member depends on by path.
void Crates::find_members() {
  std::vector<size_t> pending;
  for (size_t at = 0; at < size(); ++at) {
    const auto root = claimed_by(crates_[at]);
    if (!root || (*root != at && !crates_[*root].members.lists(crates_[at].path))) continue;
    roots_[at] = root;
    pending.push_back(at);
  }
  while (!pending.empty()) {
    const Crate& crate = crates_[pending.back()];
    const size_t root = root_of(pending.back());
    pending.pop_back();
    for (const auto& dependency : crate.dependencies()) {
      const Declaration declared = crate.declaration_of(dependency, crates_[root]);
      const auto at = index_.at(path::join(declared.base, declared.entry["path"].text()));
      if (!at || roots_[*at] || claimed_by(crates_[*at]) != root) continue;
      if (crates_[root].excludes(crates_[*at].path)) continue;
      roots_[*at] = root;
      pending.push_back(*at);
    }
  }
}

std::string missing_member(const FileTree& tree, const Crate& root) {
  for (const auto* list : {"members", "default-members"}) {
    for (const auto& entry : root.manifest["workspace"][list].items()) {
      const auto place = tree.resolve(root.path, entry.text());
      if (!place || path::leaves_root(*place) || text::has(*place, "**")) continue;
      const auto folders =
          Glob::has_wildcard(entry.text())
              ? folders_matched(tree, path::join(without_wildcards(root.path), entry.text()))
              : std::vector{*place};
      for (const auto& folder : folders) {
        const RepoPath manifest = path::join(folder, "Cargo.toml");
        if (!root.excludes(folder) && is_gone(tree, manifest))
          return gone_member(root.manifest.origin(entry), manifest);
      }
    }
  }
  return "";
}

}  // namespace testwake::tools::cargo
