// Test files that lie in no package.
#include <set>

#include "incidental.hpp"
#include "manifest.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/tools/test_files.hpp"
#include "testwake/tools/unknown_suites.hpp"

namespace testwake::tools {
namespace {

// The outermost test folder above the file, else the file.
std::string_view suite_holding(std::string_view file) {
  std::string_view found = file;
  for (const auto folder : path::ancestors(file)) {
    if (is_test_folder(path::name(folder)) || path::name(folder) == "t") found = folder;
  }
  return found;
}

// Empty unless the file names a runner that comes with its runtime.
std::string_view evident_runner(const FileTree& tree, const FileEntry& file) {
  static const Pattern named(
      R"((?:from|require\(|import)\s*['"](node|bun):test['"]|\bDeno\.test\b)");
  const std::string source = read_source(tree, file).value_or("");
  const auto match = named.first(source);
  if (!match) return "";
  if ((*match)[1] == "bun") return "bun test";
  // Deno's tests need permissions, and TypeScript needs a loader. Neither is written down here.
  return (*match)[1] == "node" && file.path.ends_with("js") ? "node --test" : "";
}

}  // namespace

std::vector<RepoPath> loose_tests(const FileTree& tree, const FileTest& is_loose) {
  std::map<std::string_view, std::string_view> by_folder;
  for (const FileEntry* file : real_test_files(tree, is_loose)) {
    const auto suite = suite_holding(file->path);
    by_folder.emplace(path::parent(suite), suite);
  }
  std::vector<RepoPath> suites;
  for (const auto& [folder, suite] : by_folder) {
    const auto is_covered = [&](std::string_view above) {
      return !above.empty() && by_folder.contains(above);
    };
    if (std::ranges::none_of(path::ancestors(folder), is_covered)) suites.emplace_back(suite);
  }
  return suites;
}

void add_packages_for_loose_tests(const FileTree& tree, const FileTest& is_settled,
                                  std::vector<Package>& packages) {
  // A toolchain may have made a package of such tests already, with one of them for its manifest.
  std::erase_if(packages, [&](const Package& package) {
    return package.manifest.ends_with(".py") && !package.manifest.ends_with("setup.py") &&
           is_settled(package.manifest);
  });
  FolderIndex taken;
  for (const auto& package : packages) {
    if (!package.path.empty() || package.type == "node" || package.suite) taken.add(package.path);
  }
  const auto is_loose = [&](std::string_view file) {
    if (taken.above(file)) return false;
    const auto kind = kind_of_test_file(file);
    return kind && kind->type == "node" && !is_settled(file);
  };
  std::map<RepoPath, std::vector<const FileEntry*>> by_folder;
  for (const FileEntry* file : real_test_files(tree, is_loose)) {
    // A top-level test folder stands alone, so that the root's files stay everyone's inputs.
    const auto suite = suite_holding(file->path);
    const bool is_top_level = suite != file->path && path::parent(suite).empty();
    RepoPath home(is_top_level ? suite : path::parent(suite));
    by_folder[home].push_back(file);
  }
  const size_t others = packages.size();
  for (const auto& [home, files] : by_folder) {
    std::map<std::string_view, std::string> lines;
    for (const FileEntry* file : files) {
      const auto runner = evident_runner(tree, *file);
      lines.try_emplace(runner, runner)
          .first->second.append(" ")
          .append(shell::quote("./" + path::relative(file->path, home)));
    }
    if (lines.contains("")) continue;
    Package package{.type = "node", .path = home, .manifest = RepoPath(files.front()->path)};
    for (const auto& [runner, line] : lines) {
      if (package.test) package.more_tests.push_back({line, home});
      if (!package.test) package.test = Command{line, home};
    }
    // Nothing declares what such a folder tests.
    for (size_t at = 0; at < others && is_test_folder(path::name(home)); ++at) {
      if (packages[at].is_project) package.links.push_back({packages[at].path, {package.manifest}});
    }
    packages.push_back(std::move(package));
  }
  if (packages.size() > others) std::ranges::stable_sort(packages, {}, &Package::path);
}

}  // namespace testwake::tools
