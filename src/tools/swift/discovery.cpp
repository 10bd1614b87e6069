// Swift packages.
#include <set>

#include "../common/discovery/braced_script.hpp"
#include "../common/discovery/build_variables.hpp"
#include "../common/discovery/links.hpp"
#include "../common/discovery/manifest.hpp"
#include "../common/discovery/survey.hpp"
#include "parts.hpp"
#include "testwake/base/glob.hpp"

namespace testwake::tools::swift {
namespace {

constexpr std::string_view kManifest = "Package.swift";

// Package@swift-5.9.swift and the like stand in for the manifest under some toolchains.
std::vector<BracedScript> read_manifests(const FileTree& tree, const RepoPath& folder,
                                         std::string& problem) {
  std::vector<BracedScript> manifests{{tree, path::join(folder, kManifest), problem}};
  for (const auto* file : tree.under(folder)) {
    if (path::parent(file->path) == folder && path::name(file->path).starts_with("Package@swift")) {
      manifests.emplace_back(tree, RepoPath(file->path), problem);
    }
  }
  return manifests;
}

bool has_test_target(const std::vector<BracedScript>& manifests) {
  static const Pattern test_target(R"(\.testTarget\b)");
  return std::any_of(manifests.begin(), manifests.end(),
                     [](const BracedScript& each) { return !each.find(test_target).empty(); });
}

// `swift test` fails where there is no test target.
std::string test_line(bool has_tests) { return has_tests ? "swift test" : "swift build"; }

class Discovery {
 public:
  explicit Discovery(const Survey& survey)
      : survey_(survey), tree_(survey.tree()), folders_(survey.folders_with({kManifest})) {}

  std::vector<Package> run() const {
    std::vector<Package> packages;
    packages.reserve(folders_.size());
    for (const auto& folder : folders_) packages.push_back(describe(folder));
    return packages;
  }

 private:
  Package describe(const RepoPath& folder) const {
    static const Pattern name(R"re(\bPackage\s*\(\s*name\s*:\s*"([^"\\]+)")re");
    Package package{.path = folder, .manifest = path::join(folder, kManifest)};
    const auto manifests = read_manifests(tree_, folder, package.problem);
    if (const auto names = manifests.front().find(name); !names.empty()) {
      package.name = names.front()[1];
    }
    package.has_test_files =
        has_test_target(manifests) || tree_.has_folder(path::join(folder, "Tests"));
    package.test = Command{test_line(package.has_test_files), folder};
    package.is_project = survey_.stands_alone(folder, package.has_test_files) &&
                         (package.has_test_files || !is_accessory(folder));
    for (const auto& manifest : manifests) {
      link_packages(package, manifest);
      link_paths(package, manifest);
    }
    return package;
  }

  // Part of a Flutter plugin, or data for another package's tests.
  bool is_accessory(const RepoPath& folder) const {
    const auto above = path::ancestors(folder);
    return std::any_of(above.begin(), above.end(), [&](std::string_view step) {
      const auto name = path::name(step);
      return (name == "Tests" && survey_.has(path::parent(step), kManifest)) ||
             (text::is_one_of(name, {"ios", "macos", "darwin"}) &&
              survey_.has(path::parent(step), "pubspec.yaml"));
    });
  }

  void link_packages(Package& package, const BracedScript& manifest) const {
    static const Pattern call(R"(\.package\s*\()");
    static const Pattern path_argument(R"((?s)\bpath\s*:(.*))");
    std::set<std::string> patterns;
    for (const auto& match : manifest.find(call)) {
      const auto argument = path_argument.first(manifest.enclosed_after(match[0]));
      if (!argument) continue;
      const auto written = text::trim((*argument)[1]);
      const auto strings = manifest.strings_in(written);
      const Origin origin = manifest.origin(match[0]);
      if (strings.size() == 1 && manifest.is_literal(written)) {
        link_path(package, tree_, package.path, strings.front(), origin);
        continue;
      }
      // A computed path may name any package that fits what is spelled out.
      const bool is_one_string =
          strings.size() == 1 && strings.front().size() + 2 == written.size();
      const auto place =
          locate(tree_, package.path, is_one_string ? with_wildcards(strings[0]) : "");
      if (!patterns.insert(place.value_or("*")).second) continue;
      for (const auto& folder : folders_) {
        if (wildcard_matches(place.value_or("*"), folder))
          package.links.push_back({folder, origin});
      }
    }
  }

  // Targets, resources, binary targets and header search paths.
  void link_paths(Package& package, const BracedScript& manifest) const {
    for (const auto written : manifest.strings_in(manifest.code())) {
      if (!text::has(written, "../") || text::has(manifest.before(written), ".package")) continue;
      if (const auto place = locate(tree_, package.path, with_wildcards(written))) {
        link_outside(package, tree_, *place, manifest.origin(written));
      }
    }
  }

  const Survey& survey_;
  const FileTree& tree_;
  std::vector<RepoPath> folders_;
};

}  // namespace

Ecosystem ecosystem() {
  return {.names = {"swift", "swiftpm", "spm"},
          .markers = {kManifest},
          .discover = [](const Survey& survey) { return Discovery(survey).run(); },
          .default_test = [](const FileTree&, const RepoPath&) { return test_line(true); },
          .test_signs = R"((?i)\bswift[)}"]*\s+test\b|\bxcodebuild\b[^\n;&|]*\stest\b)"};
}

}  // namespace testwake::tools::swift
