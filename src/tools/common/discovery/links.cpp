#include "links.hpp"

#include "testwake/base/glob.hpp"

namespace testwake::tools {

std::string without_wildcards(std::string_view folder) {
  std::string escaped;
  for (const char letter : folder) {
    if (letter == '{' || letter == '}') {
      escaped += '?';
      continue;
    }
    if (text::has("*?[\\", {&letter, 1})) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

void link_path(Package& package, const FileTree& tree, std::string_view folder,
               std::string_view written, const Origin& origin, bool test_only) {
  const auto target = tree.resolve(folder, text::replace_all(written, "\\", "/"));
  if (!target) return;
  const RepoPath real = tree.follow_links(*target).value_or(*target);
  if (real != *target) {
    package.references.push_back({.path = *target, .origin = origin, .test_only = test_only});
  }
  package.links.push_back({real, origin, test_only});
}

void link_outside(Package& package, const FileTree& tree, const RepoPath& place,
                  const Origin& origin, const FolderIndex& fenced) {
  const bool is_glob = text::has(place, "*");
  const std::string_view fixed = is_glob ? Glob::fixed_prefix(place) : place;
  const bool is_own =
      path::within(fixed, package.path) && fenced.nearest(fixed) == fenced.nearest(package.path);
  if (is_own) return;
  if (is_glob) {
    // Braces in a path are no alternatives.
    const auto pattern = text::replace_all(text::replace_all(place, "{", "?"), "}", "?");
    package.references.push_back({.path = pattern, .origin = origin, .is_glob = true});
  }
  if (!path::within(package.path, fixed)) {
    link_path(package, tree, "", fixed, origin);
  }
}

void NameIndex::add(const std::string& name, const RepoPath& folder) {
  if (!name.empty()) folders_[name].push_back(folder);
}

bool NameIndex::link(Package& package, const std::string& name, const Origin& origin,
                     bool test_only) const {
  const auto found = folders_.find(name);
  if (found == folders_.end()) return false;
  for (const auto& folder : found->second) package.links.push_back({folder, origin, test_only});
  return true;
}

}  // namespace testwake::tools
