#include "crate_sources.hpp"

#include <fmt/format.h>

#include "settings.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::cargo {

CrateSources::CrateSources(const FileTree& tree, const Crate& root) {
  add_patches(tree, root.manifest, root.path);
  for (std::string_view folder = root.path;; folder = path::parent(folder)) {
    for (const Manifest& config : settings_in(tree, folder)) {
      keep_first(problem_, config.problem);
      // Paths start above the file's folder, also in a file that is included.
      add_patches(tree, config, path::join(config.folder(), ".."));
      if (path::name(config.folder()) != ".cargo") included_.push_back(config.file);
    }
    if (folder.empty()) break;
  }
  if (root.is_workspace() || !patches_.empty()) read_lockfile(tree, root.path);
  spread_patches();
}

void CrateSources::add_patches(const FileTree& tree, const Manifest& manifest,
                               std::string_view folder) {
  const auto add = [&](std::string name, const Node& entry) {
    const auto target = tree.resolve(folder, entry["path"].text());
    if (!entry["path"].is_string() || !target) return;
    patches_.emplace(std::move(name),
                     Link{tree.follow_links(*target).value_or(*target), manifest.origin(entry)});
  };
  for (const auto& source : manifest["patch"].items()) {
    for (const auto& entry : source.items()) {
      add(entry.has("package") ? entry["package"].text() : entry.key(), entry);
    }
  }
  for (const auto& entry : manifest["replace"].items()) {
    // The key is "name:1.0.0", "name@1.0.0" or "URL#name:1.0.0".
    const std::string spec = entry.key().substr(entry.key().rfind('#') + 1);
    add(spec.substr(0, spec.find_first_of(":@")), entry);
  }
}

void CrateSources::read_lockfile(const FileTree& tree, const RepoPath& folder) {
  const Manifest lockfile = Manifest::read(tree, folder, "Cargo.lock");
  is_locked_ = lockfile["package"].is_list();
  for (const auto& locked : lockfile["package"].items()) {
    if (!locked.has("source")) continue;
    remote_.insert(locked["name"].text());
    for (const auto& needed : locked["dependencies"].strings()) {
      dependents_[needed.substr(0, needed.find(' '))].push_back(locked["name"].text());
    }
  }
}

void CrateSources::spread_patches() {
  for (const auto& [name, patch] : patches_) {
    std::set<std::string> seen{name};
    for (Strings pending{name}; !pending.empty();) {
      const std::string current = std::move(pending.back());
      pending.pop_back();
      reached_[current].push_back(patch);
      for (const auto& dependent : dependents_[current]) {
        if (seen.insert(dependent).second) pending.push_back(dependent);
      }
    }
  }
}

// A pattern matches only members.
std::string CrateSources::selection_of(const std::string& name) const {
  return "-p " + shell::quote(is_ambiguous(name)
                                  ? fmt::format("[{}]{}", name.front(), name.substr(1))
                                  : name);
}

std::vector<Link> CrateSources::patches_behind(const std::string& name) const {
  const auto found = reached_.find(name);
  if (found != reached_.end()) return found->second;
  std::vector<Link> links;
  if (is_locked_) return links;
  // A patch that no member names is there for some registry crate, and it could be this one.
  for (const auto& [patched, patch] : patches_) {
    if (!used_.contains(patched)) links.push_back(patch);
  }
  return links;
}

}  // namespace testwake::tools::cargo
