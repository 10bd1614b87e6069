#include "member_list.hpp"

#include "links.hpp"
#include "testwake/base/error.hpp"

namespace testwake::tools {
void MemberList::Patterns::add(Manifest& manifest, const Node& list, std::string_view pattern) {
  std::string written = text::replace_all(pattern, "\\", "/");
  if (written.ends_with("/package.json")) written = path::parent(written);
  if (text::has(written, "(") && text::has(written, "|")) {
    // An extended glob such as `@(a|b)` names the same folders as `{a,b}`.
    for (const auto& [from, to] :
         {std::pair{"@(", "{"}, {"+(", "{"}, {"(", "{"}, {"|", ","}, {")", "}"}}) {
      written = text::replace_all(written, from, to);
    }
  }
  if (!Glob::has_wildcard(written)) {
    paths.insert(path::join(manifest.folder(), written));
    return;
  }
  try {
    globs.emplace_back(path::join(without_wildcards(manifest.folder()), written));
  } catch (const Error&) {
    manifest.reject(list, "globs with fewer alternatives");
  }
}

void MemberList::include(Manifest& manifest, const Node& patterns) {
  manifest.expect_strings(patterns);
  is_given_ = is_given_ || patterns.is_list();
  for (const std::string_view pattern : patterns.strings()) {
    const bool negated = pattern.starts_with('!');
    (negated ? excluded_ : included_).add(manifest, patterns, pattern.substr(negated ? 1 : 0));
  }
}

void MemberList::exclude(Manifest& manifest, const Node& patterns) {
  manifest.expect_strings(patterns);
  for (const auto& pattern : patterns.strings()) excluded_.add(manifest, patterns, pattern);
}

bool MemberList::lists(const RepoPath& folder) const {
  if (excludes(folder)) return false;
  return included_.paths.contains(folder) ||
         std::any_of(included_.globs.begin(), included_.globs.end(),
                     [&](const Glob& glob) { return glob.matches(folder); });
}

LinkedFolders::LinkedFolders(const FileTree& files) : tree(files) {
  for (const auto& file : tree.files()) {
    if (file.kind != FileKind::Symlink && file.kind != FileKind::Submodule) continue;
    const auto target =
        file.kind == FileKind::Symlink ? tree.follow_links(file.path) : std::nullopt;
    if (!target || !tree.has_file(*target)) links.emplace_back(file.path, target);
  }
}

bool MemberList::follow(const LinkedFolders& linked, const std::vector<RepoPath>& packages) {
  bool are_all_seen = true;
  std::vector<RepoPath> found;
  for (const auto& [link, target] : linked.links) {
    if (!target || path::leaves_root(*target) || !linked.tree.has_folder(*target)) {
      are_all_seen = are_all_seen && !lists(link) && !lists(path::any_file_in(link));
      continue;
    }
    for (auto package = std::ranges::lower_bound(packages, *target);
         package != packages.end() && package->starts_with(*target); ++package) {
      if (path::within(*package, *target) &&
          lists(path::join(link, path::relative(*package, *target))))
        found.push_back(*package);
    }
  }
  included_.paths.insert(found.begin(), found.end());
  return are_all_seen;
}

bool MemberList::excludes(const RepoPath& folder) const {
  if (excluded_.paths.contains(folder)) return true;
  if (included_.paths.contains(folder)) return false;
  // To package managers, `samples/**` takes in `samples` itself.
  const std::string inside = folder + "/package.json";
  return std::any_of(excluded_.globs.begin(), excluded_.globs.end(), [&](const Glob& glob) {
    return glob.matches(folder) || (glob.matches(inside) && glob.matches(inside + "/below"));
  });
}

}  // namespace testwake::tools
