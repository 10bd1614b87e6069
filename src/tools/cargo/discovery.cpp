// Cargo packages and workspaces.
#include <fmt/core.h>

#include "../common/discovery/links.hpp"
#include "../common/discovery/survey.hpp"
#include "crate_sources.hpp"
#include "features.hpp"
#include "parts.hpp"
#include "testwake/base/parallel.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::cargo {
namespace {

bool excludes(const Crate& root, const RepoPath& folder) {
  if (root.members.excludes(folder)) return true;
  if (root.members.lists(folder)) return false;
  const auto above = path::ancestors(folder);
  return std::any_of(above.begin(), above.end(),
                     [&](std::string_view step) { return root.members.excludes(RepoPath(step)); });
}

std::string feature_flag(Strings features, const std::string& prefix) {
  if (features.empty()) return "";
  for (auto& feature : features) feature.insert(0, prefix);
  return " --features " + shell::quote(text::join(features, ","));
}

// A pattern matches only members, where a name may also mean a crate from a registry.
std::string selection_by_pattern(const std::string& name) {
  return "-p " + shell::quote(fmt::format("[{}]{}", name.front(), name.substr(1)));
}

bool has_first_resolver(const Crate& root) {
  const Node& package = root.manifest["package"];
  const Node& workspace = root.manifest["workspace"];
  for (const Node* table : {&workspace, &package}) {
    if (table->has("resolver")) return (*table)["resolver"].text() == "1";
  }
  const Node& edition = (package["edition"].is_map() ? workspace["package"] : package)["edition"];
  return edition.text() < "2021";
}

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
  explicit Discovery(const Survey& survey) : survey_(survey), tree_(survey.tree()) {
    const auto paths = survey.folders_with({"Cargo.toml"});
    crates_.resize(paths.size());
    parallel_for(paths.size(), [&](size_t at) { crates_[at] = Crate::read(tree_, paths[at]); });
    index_ = FolderIndex(crates_, &Crate::path);
    roots_.resize(crates_.size());
    crate_sources_.resize(crates_.size());
  }

  std::vector<Package> run() && {
    find_members();
    parallel_for(crates_.size(), [&](size_t at) {
      if (root_of(at) == at) crate_sources_[at] = CrateSources(tree_, crates_[at]);
    });
    for (size_t at = 0; at < crates_.size(); ++at) {
      for (const auto& dependency : crates_[at].dependencies()) {
        const Declaration declared = crates_[at].declaration_of(dependency, crates_[root_of(at)]);
        crate_sources_[root_of(at)].note_use(declared.package);
      }
    }
    source_files_ = survey_.files_by_folder(
        index_, [](std::string_view file) { return file.ends_with(".rs"); });
    std::vector<Package> packages(crates_.size());
    parallel_for(crates_.size(), [&](size_t at) { packages[at] = describe(at); });
    return packages;
  }

 private:
  size_t root_of(size_t at) const { return roots_[at].value_or(at); }

  // The workspace that Cargo would look to, whether or not it lists the crate.
  std::optional<size_t> claimed_by(const Crate& crate) const {
    if (const Node& pointer = crate.manifest["package"]["workspace"]; pointer.is_string()) {
      const auto root = index_.at(path::join(crate.path, pointer.text()));
      return root && crates_[*root].is_workspace() ? root : std::nullopt;
    }
    auto outer = index_.nearest(crate.path);
    while (outer && !crates_[*outer].is_workspace()) outer = index_.above(crates_[*outer].path);
    return outer;
  }

  // The members that are listed, and those that a member depends on by path.
  void find_members() {
    std::vector<size_t> pending;
    for (size_t at = 0; at < crates_.size(); ++at) {
      const auto root = claimed_by(crates_[at]);
      if (!root || (*root != at && !crates_[*root].members.lists(crates_[at].path))) continue;
      roots_[at] = root;
      pending.push_back(at);
    }
    while (!pending.empty()) {
      const Crate& crate = crates_[pending.back()];
      const size_t root = root_of(pending.back());
      pending.pop_back();
      for (const auto& dependency : crate.dependencies()) {
        const Declaration declared = crate.declaration_of(dependency, crates_[root]);
        const auto at = index_.at(path::join(declared.base, declared.entry["path"].text()));
        if (!at || roots_[*at] || claimed_by(crates_[*at]) != root) continue;
        if (excludes(crates_[root], crates_[*at].path)) continue;
        roots_[*at] = root;
        pending.push_back(*at);
      }
    }
  }

  bool is_project(size_t at) const {
    const Crate& crate = crates_[at];
    const Crate& root = crates_[root_of(at)];
    if (crate.is_virtual() && crate.manifest.problem.empty()) return false;
    const bool is_locked = survey_.has(root.path, "Cargo.lock");
    if (&root != &crate) return survey_.stands_alone(root.path, is_locked);
    // cargo-fuzz targets need a nightly compiler, and hold no tests.
    if (crate.manifest["package"]["metadata"]["cargo-fuzz"].is_true()) return false;
    const auto outer = roots_[at] ? std::nullopt : claimed_by(crate);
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
    keep_first(package.problem, root.manifest.problem);
    keep_first(package.problem, crate_sources.problem());
    package.test = test_command(at, package.problem);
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

  Command test_command(size_t at, std::string& problem) const {
    const Crate& crate = crates_[at];
    if (crate.name().empty()) return {"cargo test", crate.path};
    const Strings features = features_for_tests(tree_, crate, source_files_[at], problem);
    const std::string selection = "-p " + shell::quote(crate.name());
    // In a workspace's own folder, `default-members` would choose what is tested.
    const bool has_defaults = crate.manifest["workspace"].has("default-members");
    Command command{fmt::format("cargo test{}{}", has_defaults ? " " + selection : "",
                                feature_flag(features, "")),
                    crate.path};
    const size_t root = root_of(at);
    const bool is_ambiguous = crate_sources_[root].is_ambiguous(crate.name());
    // `--features name/x` would also go to a registry crate of that name. A member's own Cargo
    // settings and toolchain apply only in its folder.
    const bool must_run_alone =
        (is_ambiguous && !features.empty()) || (root != at && has_own_settings(crate.path));
    if (!roots_[at] || must_run_alone) return command;
    // Under resolver 1, `--features root/name` is an error, and a bare name means the root's.
    const std::string prefix = root == at && has_first_resolver(crate) ? "" : crate.name() + "/";
    command.membership = {{"cargo", crates_[root].path, "cargo test --no-fail-fast {members}"},
                          (is_ambiguous ? selection_by_pattern(crate.name()) : selection) +
                              feature_flag(features, prefix),
                          crate.name()};
    return command;
  }

  bool has_own_settings(const RepoPath& folder) const {
    return tree_.has_folder(path::join(folder, ".cargo")) ||
           survey_.has(folder, "rust-toolchain") || survey_.has(folder, "rust-toolchain.toml");
  }

  const Survey& survey_;
  const FileTree& tree_;
  std::vector<Crate> crates_;
  FolderIndex index_;
  // These run parallel to crates_. Only a member has a root, and only a root has crate sources.
  std::vector<std::optional<size_t>> roots_;
  std::vector<CrateSources> crate_sources_;
  std::vector<Files> source_files_;
};

}  // namespace

Ecosystem ecosystem() {
  return {
      .names = {"rust", "cargo"},
      .markers = {"Cargo.toml"},
      .discover = [](const Survey& survey) { return Discovery(survey).run(); },
      .default_test = [](const FileTree&, const RepoPath&) -> std::string { return "cargo test"; }};
}

}  // namespace testwake::tools::cargo
