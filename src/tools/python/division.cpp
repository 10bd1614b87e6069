#include "division.hpp"

#include <set>

#include "../common/discovery/territories.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::python {
namespace {

// The package or module under which pytest's default import mode loads a file.
std::string_view top_module(const FileTree& tree, std::string_view file) {
  while (!path::parent(file).empty() &&
         tree.has_file(path::join(path::parent(file), "__init__.py"))) {
    file = path::parent(file);
  }
  return file;
}

bool needs_whole_run(const FileTree& tree, const RepoPath& root, const std::string& options) {
  static const Pattern whole(
      R"(--(?:doctest-(?:mod|glob|plus|rst)|nbval|nbmake|mypy|flake8|ruff|black|pylint|markdown-docs|cov-fail-under))");
  if (whole.found_in(options)) return true;
  if (!text::has(options, "--cov")) return false;
  std::string settings;
  for (const auto* name : {"pyproject.toml", ".coveragerc", "setup.cfg", "tox.ini"})
    settings += text_or_empty(tree, path::join(root, name));
  return text::has(settings, "fail_under") || text::has(options, "--cov-config");
}

}  // namespace

Division Division::of(const FileTree& tree, const Distribution& root, const Strings& starts,
                      const Strings& options, std::vector<RepoPath> folders, size_t others,
                      bool takes_others) {
  Collection collection(tree, root, root.path, starts, options);
  const Territories territories(root.path, folders);
  folders.push_back(root.path);
  Division made{std::vector<Strings>(folders.size())};
  const std::string all_options = text::join(options, " ");
  std::set<std::pair<size_t, std::string_view>> seen;
  // By name: where the module is, and whose.
  std::map<std::string_view, std::pair<std::string_view, size_t>> modules;
  for (const auto* file : tree.under(root.path)) {
    const auto start = collection.start_of(file->path);
    if (!start) continue;
    size_t owner = territories.owner_of(file->path);
    const std::string_view home = folders[owner];
    if (owner < others) {
      if (!takes_others) continue;
      owner = folders.size() - 1;
    }
    const auto place =
        territories.place_of(file->path, home.size() > start->size() ? home : *start);
    made.is_in_doubt = made.is_in_doubt || collection.is_in_doubt(place, *start);
    if (!text::has(all_options, "importlib")) {
      const auto module = top_module(tree, file->path);
      const auto& first = modules.try_emplace(path::name(module), module, owner).first->second;
      made.modules_clash = made.modules_clash || (first.first != module && first.second != owner);
    }
    if (!seen.emplace(owner, place).second) continue;
    made.words[owner].push_back(shell::quote("./" + path::relative(place, root.path)));
    made.is_in_doubt = made.is_in_doubt || made.words[owner].size() > kMostPlaces;
  }
  made.is_in_doubt = made.is_in_doubt || collection.collects_other_files() ||
                     needs_whole_run(tree, root.path, all_options);
  return made;
}

}  // namespace testwake::tools::python
