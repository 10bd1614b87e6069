#include "batches.hpp"

#include "crates.hpp"
#include "settings.hpp"
#include "testwake/base/shell.hpp"
#include "unification.hpp"

namespace testwake::tools::cargo {
namespace {

bool is_cargo_batch(const Command& test) {
  return test.membership && text::is_one_of(test.membership->run.runner,
                                            {kWorkspaceRunner, kSelectionRunner,
                                             kNextestWorkspaceRunner, kNextestSelectionRunner});
}

// A member with settings of its own has a batch with the same line in its own folder.
const Membership* membership_like(const Batch& run, const Project& project) {
  const Membership* found = nullptr;
  for (const auto& test : project.tests) {
    if (!is_cargo_batch(test) || test.membership->run.line != run.line) continue;
    if (found == nullptr || test.membership->run == run) found = &*test.membership;
  }
  return found;
}

bool belongs_to(const Batch& run, const Project& project) {
  const Membership* member = membership_like(run, project);
  return member != nullptr && member->run == run;
}

// What the line turns on in one package. Its own words may end in `--features a/x,a/y`.
Strings features_in(const Batch& run, const Membership* member, const CrateNode& node) {
  Strings words = shell::commands(run.line_for({member == nullptr ? "" : member->words})).front();
  words.erase(std::ranges::find(words, "--"), words.end());
  Strings features;
  if (!contains(words, "--no-default-features")) features.emplace_back("default");
  if (const auto flag = std::ranges::find(words, "--features"); words.end() - flag > 1) {
    for (const auto each : text::split(flag[1], ','))
      features.emplace_back(each.substr(each.find('/') + 1));
  }
  if (!contains(words, "--all-features")) return features;
  for (const auto& [name, implied] : node.features) features.push_back(name);
  for (const auto& need : node.needs) {
    if (need.is_optional) features.push_back("dep:" + need.key);
  }
  return features;
}

// The packages that a batch's full invocation names: each one's folder, with its project.
using Named = std::map<RepoPath, size_t>;

class Batches {
 public:
  Batches(const Workspace& workspace, const FileTree& tree)
      : projects_(workspace.projects), tree_(tree) {}

  struct Full {
    // These run parallel to each other and to the graph's first nodes.
    std::vector<size_t> projects;
    std::vector<Strings> features;
    const CrateGraph* graph = nullptr;
  };

  // Nothing if it names just one package.
  std::optional<Full> full_run(const Batch& run) {
    const auto root = Crate::workspace_above(tree_, run.folder);
    if (!root) return std::nullopt;
    Named named;
    for (size_t at = 0; at < projects_.size(); ++at) {
      if (belongs_to(run, projects_[at])) named.emplace(projects_[at].path, at);
    }
    if (text::is_one_of(run.runner, {kWorkspaceRunner, kNextestWorkspaceRunner}))
      add_other_members(*root, named);
    if (named.size() < 2) return std::nullopt;
    Full full;
    std::vector<RepoPath> folders;
    for (const auto& [folder, project] : named) {
      folders.push_back(folder);
      full.projects.push_back(project);
    }
    full.graph = &graphs_.try_emplace(folders, tree_, root->path, folders).first->second;
    for (size_t at = 0; at < folders.size(); ++at) {
      full.features.push_back(features_in(run, membership_like(run, projects_[full.projects[at]]),
                                          full.graph->nodes[at]));
    }
    return full;
  }

 private:
  // One whose tests are turned off may not build here, so it gives nothing.
  void add_other_members(const Crate& root, Named& named) {
    Named others;
    std::set<RepoPath> untested;
    for (size_t at = 0; at < projects_.size(); ++at) {
      const Project& project = projects_[at];
      if (named.contains(project.path) || !contains(project.types, "rust")) continue;
      others.emplace(project.path, at);
      if (project.tests.empty()) untested.insert(project.path);
    }
    for (const auto& [folder, project] : others) {
      if (!untested.contains(folder) && is_package_of(root, folder) &&
          !builds_apart(tree_, root, folder))
        named.emplace(folder, project);
    }
  }

  bool is_package_of(const Crate& root, const RepoPath& folder) {
    if (!crates_) {
      std::vector<RepoPath> folders;
      for (const auto* file : tree_.named("Cargo.toml"))
        folders.emplace_back(path::parent(file->path));
      crates_.emplace(tree_, folders);
    }
    const Crates& crates = *crates_;
    const auto at = crates.index().at(folder);
    return at && !crates[*at].name().empty() && crates[crates.root_of(*at)].path == root.path;
  }

  const std::vector<Project>& projects_;
  const FileTree& tree_;
  std::optional<Crates> crates_;
  std::map<std::vector<RepoPath>, CrateGraph> graphs_;
};

}  // namespace

void add_unified_features(Workspace& workspace, const FileTree& tree) {
  std::vector<Batch> runs;
  for (const auto& project : workspace.projects) {
    for (const auto& test : project.tests) {
      if (is_cargo_batch(test) && !contains(runs, test.membership->run))
        runs.push_back(test.membership->run);
    }
  }
  Batches batches(workspace, tree);
  std::map<RepoPath, std::vector<Digest>> by_folder;
  for (const Batch& run : runs) {
    const auto full = batches.full_run(run);
    if (!full) continue;
    const std::vector<Digest> digests = Unification(*full->graph, full->features).digests();
    for (size_t at = 0; at < digests.size(); ++at) {
      const Project& project = workspace.projects[full->projects[at]];
      if (!digests[at].empty() && belongs_to(run, project))
        by_folder[project.path].push_back(digests[at]);
    }
  }
  for (auto& project : workspace.projects) {
    const auto found = by_folder.find(project.path);
    if (found == by_folder.end() || std::ranges::none_of(project.tests, is_cargo_batch)) continue;
    sort_unique(found->second);
    Hasher hasher;
    for (const auto& digest : found->second) hasher.field(digest.raw());
    project.resolutions.push_back({RepoPath(kUnifiedFeatures), hasher.finish(), true});
  }
}

std::vector<size_t> unified_with(const Workspace& workspace, const RepoPath& file) {
  if (path::name(file) != "Cargo.toml") return {};
  const auto& projects = workspace.projects;
  const auto batch_folder = [](const Project& project) -> const RepoPath* {
    const auto test = std::ranges::find_if(project.tests, is_cargo_batch);
    return test == project.tests.end() ? nullptr : &test->membership->run.folder;
  };
  std::set<std::string_view> roots;
  for (const auto& project : projects) {
    const RepoPath* folder = batch_folder(project);
    if (folder != nullptr && (project.path == path::parent(file) || path::within(file, *folder)))
      roots.insert(*folder);
  }
  const auto is_unified = [](const Resolution& each) { return each.file == kUnifiedFeatures; };
  std::vector<size_t> found;
  for (size_t at = 0; at < projects.size(); ++at) {
    const auto is_its_root = [&](std::string_view root) {
      return path::within(*batch_folder(projects[at]), root);
    };
    if (std::ranges::any_of(projects[at].resolutions, is_unified) &&
        std::ranges::any_of(roots, is_its_root))
      found.push_back(at);
  }
  return found;
}

std::vector<Companion> cargo_companions(const Workspace& workspace, const FileTree& tree,
                                        const Batch& run, const std::vector<size_t>& members) {
  Batches batches(workspace, tree);
  const auto full = batches.full_run(run);
  if (!full) return {};
  std::set<std::string_view> folders;
  for (const size_t member : members) folders.insert(workspace.projects[member].path);
  std::vector<size_t> asked;
  for (size_t at = 0; at < full->projects.size(); ++at) {
    if (folders.contains(workspace.projects[full->projects[at]].path)) asked.push_back(at);
  }
  std::vector<size_t> needed = Unification(*full->graph, full->features).companions(asked);
  sort_unique(needed);
  std::vector<Companion> found;
  for (const size_t at : needed) {
    const CrateNode& node = full->graph->nodes[at];
    const Membership* member = membership_like(run, workspace.projects[full->projects[at]]);
    if (member != nullptr) {
      found.push_back({full->projects[at], member->words, member->label});
    } else if (node.is_local) {
      found.push_back({full->projects[at], node.selection, node.package});
    }
  }
  return found;
}

}  // namespace testwake::tools::cargo
