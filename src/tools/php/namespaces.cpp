#include "namespaces.hpp"

#include <set>

#include "../common/discovery/links.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::php {

void Namespaces::add(const FileTree& tree, const Composer& composer, const FolderIndex& index,
                     const std::vector<Folder>& folders) {
  for (const auto* key : {"autoload", "autoload-dev"}) {
    for (const auto* kind : {"psr-4", "psr-0"}) {
      for (const auto& entry : composer.manifest[key][kind].items()) {
        std::string prefix = text::lower(entry.key());
        if (prefix.ends_with('\\')) prefix.pop_back();
        for (const auto& written : entry.strings()) {
          const auto place = tree.resolve(composer.folder, written.empty() ? "." : written);
          const auto owner = place ? index.nearest(*place) : std::nullopt;
          if (owner) owners_.emplace(prefix, folders[*owner].composer.folder);
        }
      }
    }
  }
}

void Namespaces::link(const FileTree& tree, const Files& sources, const Folder& folder,
                      Package& package) const {
  // In a string, each backslash may be doubled.
  static const Pattern qualified(R"(namespace\s+(\w+)\s*[;{]|(\w+(?:\\{1,2}\w+)+))");
  static const Pattern among_tests(R"((?:^|/)[Tt]ests?/)");
  std::set<std::pair<std::string_view, bool>> linked;
  for (const auto* file : sources) {
    const bool test_only =
        among_tests.found_in(path::relative(file->path, folder.composer.folder)) ||
        file->path.ends_with("Test.php");
    const std::string source = read_source(tree, *file).value_or("");
    for (const auto& match : qualified.all(source)) {
      const std::string name =
          text::lower(text::replace_all(match[match[1].empty() ? 2 : 1], "\\\\", "\\"));
      // The longest prefix that any package has.
      std::string_view prefix = name;
      while (!prefix.empty() && !owners_.contains(prefix))
        prefix = prefix.substr(0, text::has(prefix, "\\") ? prefix.rfind('\\') : 0);
      for (auto [owner, end] = owners_.equal_range(prefix); owner != end; ++owner) {
        if (linked.emplace(owner->second, test_only).second)
          package.links.push_back({owner->second, {RepoPath(file->path)}, test_only, true});
      }
    }
  }
}

void link_unnamed(const FileTree& tree, const Composer& outer, Package& package) {
  for (const auto* key : {"autoload", "autoload-dev"}) {
    for (const auto* kind : {"files", "classmap"}) {
      for (const auto& entry : outer.manifest[key][kind].items()) {
        const auto place = tree.resolve(outer.folder, entry.text());
        if (!place || path::within(*place, package.path)) continue;
        package.references.push_back(
            {*place, outer.manifest.origin(entry), Glob::has_wildcard(*place), true});
      }
    }
  }
}

}  // namespace testwake::tools::php
