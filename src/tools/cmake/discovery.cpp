// CMake projects, tested with CTest.
#include <fmt/format.h>

#include "../common/discovery/survey.hpp"
#include "configuration.hpp"
#include "parts.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::cmake {
namespace {

constexpr std::string_view kBuildFolder = "build-testwake";

// CTest finds tests from the folder that enables them down, so it starts at each outermost one.
Strings test_folders(const Configuration& configuration) {
  Strings folders;
  for (const auto& folder : configuration.testing) {
    const auto above = path::ancestors(folder);
    const bool is_covered = std::any_of(above.begin(), above.end(), [&](std::string_view outer) {
      return outer != folder && configuration.testing.contains(RepoPath(outer));
    });
    if (!is_covered) folders.push_back(path::relative(folder, configuration.package.path));
  }
  return folders.empty() ? Strings{""} : folders;
}

// The build folder hides itself from git. Objects are kept between runs, but not the cache, in
// which an option's old default would outlive a change to it.
std::string test_line(const Configuration& configuration) {
  std::string options;
  for (const auto& option : configuration.test_options)
    options += " " + shell::quote("-D" + option + "=ON");
  std::string line = fmt::format(
      "mkdir -p {0} && echo '*' >{0}/.gitignore && rm -f {0}/CMakeCache.txt && "
      "cmake -S . -B {0}{1} && cmake --build {0}",
      kBuildFolder, options);
  for (const auto& folder : test_folders(configuration)) {
    line += fmt::format(" && ctest --test-dir {} --no-tests=error --output-on-failure",
                        shell::quote(path::join(kBuildFolder, folder)));
  }
  return line;
}

bool has_other_manifest(const Survey& survey, std::string_view folder) {
  const auto names = {"pyproject.toml", "setup.py",         "package.json", "pubspec.yaml",
                      "build.gradle",   "build.gradle.kts", "Cargo.toml"};
  return std::any_of(names.begin(), names.end(),
                     [&](const char* name) { return survey.has(folder, name); });
}

// The package of another ecosystem whose build this is a part of. A manifest at the root is above
// everything, so that takes more evidence.
std::optional<RepoPath> host_of(const Survey& survey, const Configuration& configuration) {
  if (!configuration.testing.empty()) return std::nullopt;
  const RepoPath& own = configuration.package.path;
  for (std::string_view folder = own;; folder = path::parent(folder)) {
    const bool is_near = !folder.empty() || own.empty() || configuration.builds_extension;
    if (is_near && has_other_manifest(survey, folder)) return RepoPath(folder);
    if (folder.empty()) return std::nullopt;
  }
}

Package describe(const Survey& survey, const Configuration& configuration) {
  Package package = configuration.package;
  const bool is_tested = !configuration.testing.empty();
  package.is_project = survey.stands_alone(package.path, is_tested);
  package.has_test_files = configuration.adds_tests;
  if (is_tested) package.test = Command{test_line(configuration), package.path};
  if (const auto host = host_of(survey, configuration); host && package.is_project) {
    // The host takes over its links.
    return {.path = *host,
            .manifest = package.manifest,
            .is_project = false,
            .links = package.links,
            .references = package.references};
  }
  return package;
}

// Folders are sorted, so each comes after those that could add it.
std::vector<Package> discover(const Survey& survey) {
  std::vector<Package> packages;
  std::set<RepoPath> added;
  for (const auto& folder : survey.folders_with({kListfile})) {
    if (added.contains(folder)) continue;
    Configuration configuration = configure(survey.tree(), folder);
    if (!configuration.declares_project && configuration.package.problem.empty()) continue;
    packages.push_back(describe(survey, configuration));
    added.merge(configuration.added);
  }
  return packages;
}

}  // namespace

Ecosystem ecosystem() {
  return {.names = {"cmake", "ctest"},
          .markers = {kListfile},
          .discover = discover,
          .default_test = [](const FileTree& tree,
                             const RepoPath& folder) { return test_line(configure(tree, folder)); },
          .test_signs = R"((?i)\bctest\b|\bcmake\b[^\n;&|]*\s(?:--target|-t)[\s=]test\b)"};
}

}  // namespace testwake::tools::cmake
