#include "settings.hpp"

#include <set>

#include "../common/discovery/gone_members.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::cargo {

std::vector<Manifest> settings_in(const FileTree& tree, std::string_view folder) {
  std::vector<RepoPath> pending{path::join(folder, ".cargo/config"),
                                path::join(folder, ".cargo/config.toml")};
  std::set<RepoPath> seen;
  std::vector<Manifest> found;
  while (!pending.empty()) {
    Manifest config = Manifest::read(tree, "", pending.back());
    pending.pop_back();
    if (!config.exists) continue;
    for (const auto& entry : config["include"].items()) {
      const auto file =
          tree.resolve(config.folder(), (entry.is_map() ? entry["path"] : entry).text());
      if (!file || !seen.insert(*file).second) continue;
      if (!entry["optional"].is_true() && is_gone(tree, *file))
        keep_first(config.problem, gone_member(config.origin(entry), *file));
      pending.push_back(*file);
    }
    found.push_back(std::move(config));
  }
  return found;
}

std::optional<std::string> toolchain_in(const FileTree& tree, std::string_view folder) {
  static const Pattern channel(
      R"((?m)^\s*(?:(?:toolchain\.)?channel\s*=\s*["']([\w.-]+)|([\w.-]+)\s*$))");
  for (const auto* name : {"rust-toolchain", "rust-toolchain.toml"}) {
    const RepoPath file = path::join(folder, name);
    if (!tree.has_file(file)) continue;
    const std::string content = text_or_empty(tree, file);
    const auto found = channel.first(content);
    return found ? std::string((*found)[1]).append((*found)[2]) : "";
  }
  return std::nullopt;
}

bool uses_nightly(const FileTree& tree, const RepoPath& folder) {
  for (std::string_view step = folder;; step = path::parent(step)) {
    if (const auto toolchain = toolchain_in(tree, step)) return toolchain->starts_with("nightly");
    if (step.empty()) return false;
  }
}

bool builds_apart(const FileTree& tree, const Crate& root, const RepoPath& folder) {
  static const Pattern unstable(R"((?m)^\s*#!\[feature\()");
  if (folder == root.path) return false;
  const auto settings = settings_in(tree, folder);
  const auto toolchain = toolchain_in(tree, folder);
  if (!toolchain) {
    return std::ranges::any_of(settings,
                               [](const Manifest& each) { return each["build"].has("target"); });
  }
  const auto is_unstable = [&](const FileEntry* file) {
    return file->path.ends_with(".rs") && unstable.found_in(text_or_empty(tree, file->path));
  };
  const auto files = tree.under(path::join(folder, "src"));
  return toolchain->empty() || !settings.empty() ||
         (root.default_members.is_given() && !root.default_members.lists(folder)) ||
         std::ranges::any_of(files, is_unstable);
}

}  // namespace testwake::tools::cargo
