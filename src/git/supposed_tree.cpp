// The work tree as a checkout of another commit would leave it.
#include "testwake/git/comparison.hpp"

namespace testwake::git {

WorkTree WorkTree::as_of(const Digest& commit) const {
  const Comparison comparison = compare(*this, commit);
  WorkTree supposed = *this;
  supposed.tree_ = comparison.earlier_tree();
  supposed.supposed_commit_ = commit;
  for (const auto& change : comparison.changes) {
    supposed.differing_.push_back(change.path);
    for (const auto folder : path::ancestors(change.path)) supposed.differing_.emplace_back(folder);
  }
  sort_unique(supposed.differing_);
  return supposed;
}

bool WorkTree::differs_on_disk(std::string_view path) const {
  return std::binary_search(differing_.begin(), differing_.end(), path);
}

Strings WorkTree::names_in(const RepoPath& folder) const {
  Strings names = files::names_in(path::join(path::join(checkout_.top, checkout_.prefix), folder));
  if (!differs_on_disk(folder)) return names;
  for (const auto& differing : differing_) {
    if (differing.empty() || path::parent(differing) != folder || path::name(differing) == "..")
      continue;
    const std::string name(path::name(differing));
    std::erase(names, name);
    if (tree().has_file(differing) || tree().has_folder(differing))
      names.insert(std::ranges::upper_bound(names, name), name);
  }
  return names;
}

}  // namespace testwake::git
