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

void MemberList::include(const FileTree& tree, Manifest& manifest, const Node& patterns) {
  if (patterns.is_list()) find_links(tree, manifest.folder());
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

bool MemberList::names(const RepoPath& folder) const {
  if (excludes(folder)) return false;
  return included_.paths.contains(folder) ||
         std::any_of(included_.globs.begin(), included_.globs.end(),
                     [&](const Glob& glob) { return glob.matches(folder); });
}

void MemberList::find_links(const FileTree& tree, std::string_view folder) {
  links_.clear();
  for (const auto* file : tree.under(folder)) {
    if (file->kind != FileKind::Symlink && file->kind != FileKind::Submodule) continue;
    const auto target =
        file->kind == FileKind::Symlink ? tree.follow_links(file->path) : std::nullopt;
    if (target && tree.has_file(*target)) continue;
    const bool is_seen = target && !path::leaves_root(*target) && tree.has_folder(*target);
    links_.emplace(is_seen ? target : std::nullopt, file->path);
  }
}

bool MemberList::lists(const RepoPath& folder) const {
  if (names(folder)) return true;
  auto places = links_.empty() ? std::vector<std::string_view>() : path::ancestors(folder);
  places.push_back(folder);
  for (const auto place : places) {
    for (auto [link, end] = links_.equal_range(RepoPath(place)); link != end; ++link) {
      if (names(path::join(link->second, path::relative(folder, place)))) return true;
    }
  }
  return false;
}

bool MemberList::lists_unseen_folder() const {
  const auto [first, end] = links_.equal_range(std::nullopt);
  return std::any_of(first, end, [&](const auto& link) {
    return names(link.second) || names(path::any_file_in(link.second));
  });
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
