// Manifests, lockfiles and sources, which refer to each other and so are fuzzed as small trees.
#include "engine/loading/workspace_loading.hpp"
#include "targets.hpp"
#include "testwake/base/error.hpp"
#include "testwake/sources/file_graph.hpp"
#include "testwake/tools/discover.hpp"

namespace testwake::fuzz {
namespace {

FileTree tree_of(std::string_view input) {
  Archive files = unpack(input);
  files.erase("");
  return FileTree::in_memory(std::move(files));
}

// Only a mistake in the registry may stop a run, so no Error is caught here.
void load_tree(std::string_view input) {
  sources::ScanCache scans;
  const Workspace workspace = engine::load_workspace(tree_of(input), {}, scans);
  for (const auto& project : workspace.projects) {
    for (const auto& edge : project.edges)
      expect(edge.project < workspace.projects.size(), "an edge leads to a project");
  }
}

void follow_imports(std::string_view input) {
  const FileTree tree = tree_of(input);
  sources::ScanCache scans;
  const auto graph = sources::file_graph(engine::load_workspace(tree, {}, scans),
                                         tools::discover(tree), tree, {}, scans);
  for (const auto& node : graph.nodes) {
    for (const auto& arc : node.arcs) expect(arc.to < graph.nodes.size(), "an arc leads to a node");
  }
}

void load_with_registry(std::string_view input) {
  const FileTree tree = tree_of(input);
  sources::ScanCache scans;
  try {
    engine::load_workspace(tree, engine::load_registry(tree.text("registry.toml").value_or(""), {}),
                           scans);
  } catch (const Error& error) {
    expect(!std::string_view(error.what()).empty(), "an error says something");
  }
}

// Its seeds are the scenarios that have a `main_file`, cut down to those files and their
// `other_files`.
Target tree_target(const char* name, std::string_view main_file, std::string_view other_files,
                   void (*run)(std::string_view) = load_tree) {
  const auto seeds = [=] {
    Strings found;
    for (Archive files : scenarios()) {
      const auto is_main_file = [&](const auto& file) { return is_named(file.first, main_file); };
      if (std::none_of(files.begin(), files.end(), is_main_file)) continue;
      std::erase_if(files, [&](const auto& file) {
        return !is_main_file(file) && !is_named(file.first, other_files);
      });
      found.push_back(pack(files));
    }
    sort_unique(found);
    return found;
  };
  return {name, run, seeds};
}

}  // namespace

std::vector<Target> tree_targets() {
  return {
      tree_target("go", "go.mod go.work", "*_test.go"),
      tree_target("gradle", "*.gradle *.gradle.kts", "gradle.properties *.kt"),
      tree_target("cmake", "CMakeLists.txt", "*.cmake CMakePresets.json"),
      tree_target("swift", "Package*.swift", ""),
      tree_target("make", "Makefile", "go.mod pyproject.toml Cargo.toml package.json"),
      tree_target("python", "pyproject.toml setup.* requirements*", "*.ini *.cfg conftest.py"),
      tree_target("tox", "tox.ini tox.toml", "pyproject.toml *.txt test_*.py"),
      tree_target("php", "composer.json", "phpunit.xml* *.php"),
      tree_target("cargo", "Cargo.toml", "*.rs config.toml"),
      tree_target("node", "package.json", "pnpm-workspace.yaml *.config.* tsconfig*.json"),
      tree_target("maven", "pom.xml", "maven.config"),
      tree_target("dotnet", "*.??proj", "*.props *.targets"),
      tree_target("dart", "pubspec.yaml", "*.dart"),
      tree_target("ruby", "Gemfile gems.rb *.gemspec", "*.rb Rakefile .rspec"),
      tree_target("npm-lock", "package-lock.json", "package.json"),
      tree_target("pnpm-lock", "pnpm-lock.yaml", "package.json pnpm-workspace.yaml"),
      tree_target("yarn-lock", "yarn.lock", "package.json"),
      tree_target("bun-lock", "bun.lock", "package.json"),
      tree_target("cargo-lock", "Cargo.lock", "Cargo.toml"),
      tree_target("uv-lock", "uv.lock", "pyproject.toml"),
      tree_target("poetry-lock", "poetry.lock", "pyproject.toml"),
      tree_target("gemfile-lock", "Gemfile.lock", "Gemfile *.gemspec *.rb"),
      tree_target("gradle-catalog", "*.versions.toml", "*.gradle *.gradle.kts"),
      tree_target("imports", "*.js *.ts *.py *.go *.rs *.c *.sh", "*", follow_imports),
      tree_target("registry", "registry.toml", "*", load_with_registry),
  };
}

}  // namespace testwake::fuzz
