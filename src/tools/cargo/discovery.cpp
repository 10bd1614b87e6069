// Cargo packages and workspaces.
#include "../common/discovery/links.hpp"
#include "commands.hpp"
#include "parts.hpp"
#include "testwake/base/parallel.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/tools/test_files.hpp"

namespace testwake::tools::cargo {
namespace {

// A target's modules lie beside its root file, so the whole folder counts.
void add_targets(const FileTree& tree, const Crate& crate, Package& package) {
  if (crate.path.empty()) package.holds = {"src", "tests", "benches", "examples", "build.rs"};
  for (const Node* written : crate.target_paths()) {
    const auto file = tree.resolve(crate.path, written->text());
    if (!file) continue;
    const auto folder = path::parent(*file);
    const RepoPath whole = path::within(crate.path, folder) ? *file : RepoPath(folder);
    if (!path::within(*file, crate.path)) {
      package.references.push_back({whole, crate.manifest.origin(*written)});
    } else if (crate.path.empty()) {
      package.holds.push_back(whole);
    }
  }
  sort_unique(package.holds);
}

class Discovery {
 public:
  explicit Discovery(const Survey& survey)
      : survey_(survey),
        tree_(survey.tree()),
        crates_(tree_, survey.folders_with({"Cargo.toml"})),
        crate_sources_(crates_.size()),
        problems_(crates_.size()) {}

  std::vector<Package> run() && {
    parallel_for(crates_.size(), [&](size_t at) {
      if (root_of(at) != at) return;
      crate_sources_[at] = CrateSources(tree_, crates_[at]);
      problems_[at] = crates_[at].manifest.problem;
      if (problems_[at].empty()) problems_[at] = missing_member(tree_, crates_[at]);
    });
    for (size_t at = 0; at < crates_.size(); ++at) {
      for (const auto& dependency : crates_[at].dependencies()) {
        const Declaration declared = crates_[at].declaration_of(dependency, crates_[root_of(at)]);
        crate_sources_[root_of(at)].note_use(declared.package);
      }
    }
    source_files_ = survey_.files_by_folder(
        crates_.index(), [](std::string_view file) { return file.ends_with(".rs"); });
    std::vector<Package> packages(crates_.size());
    parallel_for(crates_.size(), [&](size_t at) { packages[at] = describe(at); });
    for (size_t at = 0; at < crates_.size(); ++at)
      add_commands(tree_, crates_, at, crate_sources_[at], source_files_, packages);
    for (size_t at = 0; at < crates_.size(); ++at) note_if_left_out(at, packages);
    return packages;
  }

 private:
  // A crate that its workspace leaves out is no project, so the first member speaks of its tests.
  void note_if_left_out(size_t at, std::vector<Package>& packages) const {
    const Crate& crate = crates_[at];
    if (packages[at].is_project || crates_.is_member(at) || crate.is_virtual()) return;
    const auto outer = crates_.claimed_by(crate);
    if (!outer || survey_.is_among_tests(crate.path) || is_among_samples(crate.manifest.file) ||
        !survey_.stands_alone(crate.path, false) || !holds_tests(at)) {
      return;
    }
    const RepoPath& home = crates_[*outer].path;
    const std::vector<size_t> members = crates_.packages_of(*outer);
    if (members.empty()) return;
    packages[members.front()].unrun.push_back(
        {{"cargo test --manifest-path " + shell::quote(path::relative(crate.manifest.file, home)),
          home},
         {crates_[*outer].manifest.file}});
  }

  size_t root_of(size_t at) const { return crates_.root_of(at); }

  bool is_project(size_t at) const {
    const Crate& crate = crates_[at];
    const Crate& root = crates_[root_of(at)];
    if (crate.is_virtual() && problems_[at].empty()) return false;
    const bool is_locked = survey_.has(root.path, "Cargo.lock");
    if (&root != &crate) return survey_.stands_alone(root.path, is_locked);
    // cargo-fuzz targets need a nightly compiler, and hold no tests.
    if (crate.manifest["package"]["metadata"]["cargo-fuzz"].is_true()) return false;
    const auto outer = crates_.is_member(at) ? std::nullopt : crates_.claimed_by(crate);
    if (outer && crates_[*outer].manifest.problem.empty() && !is_locked) return false;
    const bool has_tests = survey_.is_among_tests(crate.path) && holds_tests(at);
    return survey_.stands_alone(crate.path, has_tests);
  }

  bool holds_tests(size_t at) const {
    return std::any_of(source_files_[at].begin(), source_files_[at].end(),
                       [&](const FileEntry* file) {
                         const auto source = read_source(tree_, *file);
                         return !source || text::has(*source, "test]");
                       });
  }

  Package describe(size_t at) const {
    const Crate& crate = crates_[at];
    const Crate& root = crates_[root_of(at)];
    const CrateSources& crate_sources = crate_sources_[root_of(at)];
    Package package{.path = crate.path,
                    .name = crate.name(),
                    .manifest = crate.manifest.file,
                    .is_project = is_project(at),
                    .fences_nested = !crate.name().empty(),
                    .problem = crate.manifest.problem};
    keep_first(package.problem, problems_[root_of(at)]);
    keep_first(package.problem, crate_sources.problem());
    if (crate.name().empty()) package.test = Command{"cargo test", crate.path};
    for (const auto& file : crate_sources.included()) package.references.push_back({file, {file}});
    if (!crate.name().empty()) add_targets(tree_, crate, package);
    if (!path::within(crate.path, root.path)) {
      for (const auto* name : {"Cargo.toml", "Cargo.lock"}) {
        package.references.push_back({path::join(root.path, name), {crate.manifest.file}});
      }
    }
    for (const auto& dependency : crate.dependencies()) {
      const Declaration declared = crate.declaration_of(dependency, root);
      if (const std::string& written = declared.entry["path"].text(); !written.empty()) {
        link_path(package, tree_, declared.base, written, crate.manifest.origin(*dependency.entry),
                  dependency.is_dev);
        continue;
      }
      for (const auto& patch : crate_sources.patches_behind(declared.package)) {
        package.links.push_back({patch.target, patch.origin, dependency.is_dev});
      }
    }
    return package;
  }

  const Survey& survey_;
  const FileTree& tree_;
  const Crates crates_;
  // These run parallel to crates_. Only a root has crate sources and a problem.
  std::vector<CrateSources> crate_sources_;
  Strings problems_;
  std::vector<Files> source_files_;
};

}  // namespace

Ecosystem ecosystem() {
  return {
      .names = {"rust", "cargo"},
      .markers = {"Cargo.toml"},
      .discover = [](const Survey& survey) { return Discovery(survey).run(); },
      .default_test = [](const FileTree&, const RepoPath&) -> std::string { return "cargo test"; },
      .test_signs =
          R"((?i)\b(?:cargo|cross)\b[^\n;&|]*\s(?:test|t|nextest|llvm-cov|tarpaulin)(?:\s|$))",
      .split_run = split_run};
}

}  // namespace testwake::tools::cargo
