#include "builds.hpp"

#include "scripts.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::node {
namespace {

bool has_ignored_entry(const FileTree& tree, std::string_view folder, const Node& entry) {
  if (entry.is_string()) {
    const auto file = tree.resolve(folder, entry.text());
    if (!file || *file == folder || tree.has_folder(*file)) return false;
    // `main` may leave out the extension, or name a folder.
    return tree.is_git_ignored(*file) ||
           (path::extension(*file).empty() && tree.is_git_ignored(*file + "/index.js"));
  }
  return std::any_of(entry.items().begin(), entry.items().end(),
                     [&](const Node& item) { return has_ignored_entry(tree, folder, item); });
}

bool has_ignored_field(const FileTree& tree, const Manifest& manifest,
                       std::initializer_list<std::string_view> fields) {
  return std::any_of(fields.begin(), fields.end(), [&](std::string_view field) {
    return has_ignored_entry(tree, manifest.folder(), manifest[field]);
  });
}

}  // namespace

bool redirects_imports(const FileTree& tree, const Manifest& root) {
  static const Pattern redirection(R"(\b(?:alias|conditions|moduleNameMapper|tsconfigPaths)\b)");
  if (root["jest"].has("moduleNameMapper")) return true;
  for (const std::string runner : {"vitest", "vite", "jest"}) {
    for (const auto* ending : {"ts", "js", "mts", "mjs", "cts", "cjs", "json"}) {
      const RepoPath file = path::join(root.folder(), runner + ".config." + ending);
      if (redirection.found_in(text_or_empty(tree, file))) return true;
    }
  }
  return false;
}

bool needs_own_build(const FileTree& tree, const Manifest& manifest) {
  return manifest["scripts"].has("build") &&
         has_ignored_field(tree, manifest,
                           {"main", "module", "exports", "types", "typings", "bin", "browser"});
}

bool lacks_build(const FileTree& tree, const Manifest& manifest) {
  return !manifest["scripts"].has("build") &&
         has_ignored_field(tree, manifest, {"main", "exports", "bin"});
}

std::string other_build_script(const Manifest& manifest, const Manifest* root) {
  const Node& scripts = manifest["scripts"];
  for (const auto& command :
       root == nullptr ? Strings() : commands_of((*root)["scripts"], {"build"})) {
    if (!is_delegation(command)) continue;
    for (const auto word : text::words(command)) {
      const bool builds =
          word.starts_with("build:") || text::is_one_of(word, {"tsc", "transpile", "bundle"});
      if (builds && scripts.has(word)) return std::string(word);
    }
  }
  return scripts.has("compile") ? "compile" : "";
}

bool builds_members(const FileTree& tree, const Manifest& root) {
  const Node& scripts = root["scripts"];
  return scripts.has("build") && !traits_of(scripts, {"build"}).delegates &&
         !redirects_imports(tree, root);
}

}  // namespace testwake::tools::node
