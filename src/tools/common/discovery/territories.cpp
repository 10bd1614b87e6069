#include "territories.hpp"

namespace testwake::tools {

Territories::Territories(const RepoPath& root, const std::vector<RepoPath>& members) {
  for (const auto& member : members) {
    index_.add(member);
    for (const auto folder : path::ancestors(member)) above_members_.emplace(folder);
  }
  index_.add(root);
}

std::string_view Territories::place_of(std::string_view file, std::string_view start,
                                       const std::function<bool(std::string_view)>& suits) const {
  auto folders = path::ancestors(file);
  std::reverse(folders.begin(), folders.end());
  for (const auto folder : folders) {
    if (folder.size() < start.size() || above_members_.contains(folder)) continue;
    if (!suits || suits(folder)) return folder;
  }
  return file;
}

Command narrowed_command(const Batch& run, const RepoPath& member, const Strings& words) {
  const std::string joined = text::join(words, " ");
  return {run.line_for({joined}), run.folder, Membership{run, joined, member}};
}

std::vector<Reference> root_files(const FileTree& tree, const Package& root,
                                  const std::vector<Package>& packages) {
  if (root.path.empty()) return {};
  std::vector<RepoPath> nested;
  for (const auto& package : packages) {
    if (package.is_project && package.path != root.path && path::within(package.path, root.path)) {
      nested.push_back(package.path);
    }
  }
  const Territories territories(root.path, nested);
  std::set<std::string_view> places;
  for (const auto* file : tree.under(root.path)) {
    const bool is_above_all = path::parent(file->path) == root.path;
    if (is_above_all || territories.owner_of(file->path) != nested.size()) continue;
    places.insert(territories.place_of(file->path, root.path));
  }
  std::vector<Reference> references;
  references.reserve(places.size());
  for (const auto place : places) {
    references.push_back({.path = RepoPath(place), .origin = {root.manifest}, .test_only = true});
  }
  return references;
}

}  // namespace testwake::tools
