// The one definition of a project's inputs, which serves both selection and cache keys.
//
// Every file belongs to some groups. A project's inputs are the groups that its node reaches.
// Selection walks the arcs backward from changed files, and a key digests them forward.
#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "testwake/base/components.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/model/file_tree.hpp"
#include "testwake/model/project_index.hpp"
#include "testwake/model/spread.hpp"

namespace testwake::graph {

using NodeId = size_t;

class InputGraph {
 public:
  // Whether an understood lockfile counts through what it resolves, or as any other file.
  enum class Lockfiles { Narrowed, Whole };

  // Files that git may not list: ignored ones, or those at an absolute path.
  struct DiskGroup {
    NodeId node;
    std::string path;
    bool is_glob;
    // Set for files that are in keys but select nothing: the name that stands for `path` there.
    std::string key_only_name;
  };

  // A changed file, and one of its groups.
  struct Seed {
    NodeId node;
    RepoPath file;
  };

  // The workspace must outlive the graph.
  InputGraph(const Workspace& workspace, const FileTree& tree);

  size_t size() const { return arcs_.size(); }
  // What a project passes on to its dependents, and what its own tests see.
  NodeId exports_of(size_t project) const { return projects_[project].exports; }
  NodeId inputs_of(size_t project) const { return projects_[project].inputs; }
  // Its inputs without what only its tests use.
  NodeId build_inputs_of(size_t project) const { return projects_[project].build_inputs; }
  // Those of its inputs that the registry declares, for it or for what it depends on.
  NodeId declared_by_hand(size_t project) const { return projects_[project].by_hand; }
  NodeId files_of(size_t project, bool test_only) const;
  NodeId resolutions_of(size_t project, bool test_only) const;
  const std::vector<DiskGroup>& disk_groups() const { return disk_groups_; }

  // Appends the file's groups. Quickest for files in path order; not for concurrent use.
  void groups_of(std::string_view file, Lockfiles lockfiles, std::vector<NodeId>& groups) const;
  // Appends a seed for each of them.
  void add_seeds(const RepoPath& file, Lockfiles lockfiles, std::vector<Seed>& seeds) const;
  // It is under `ignore` or outside the workspace, and nothing points at it.
  bool hides(std::string_view file) const;
  // The folder of the innermost project that holds the file.
  std::optional<RepoPath> holder_of(std::string_view file) const;
  // Nothing points at it, and no build is likely to take it in: it acts only by being read.
  bool is_standalone_script(std::string_view file) const;
  bool is_ignored(std::string_view file) const { return ignore_.matches(file); }

  // For each project, the shortest chain to a seed.
  std::vector<Reason> reach(const std::vector<Seed>& seeds) const;
  // Adds every chain. Its projects go by their places in `today`, which may be a later workspace.
  void add_spread(const std::vector<Seed>& seeds, const Workspace& today, Spread& spread) const;

  // The nodes that these projects reach, as cycles in dependency order.
  using Order = std::vector<std::vector<NodeId>>;
  Order order_for(const std::vector<size_t>& projects) const;
  // By node: whether these projects reach it.
  std::vector<bool> reached_from(const std::vector<size_t>& projects) const;
  std::vector<bool> reached_from_node(NodeId node) const { return reachable(arcs_, {node}); }
  bool reaches(const std::vector<bool>& reached, std::string_view file, Lockfiles lockfiles) const;
  // For each node, a digest of all the `own` digests that it reaches; empty if they all are.
  std::vector<Digest> fold(const Order& order, const std::vector<Digest>& own) const;
  // The same from these nodes, but along no inferred edge to a project that `is_built`.
  std::vector<Digest> fold_without_built(const std::vector<NodeId>& starts,
                                         const std::vector<bool>& is_built,
                                         const std::vector<Digest>& own) const;

 private:
  struct ProjectNodes {
    NodeId inputs;
    NodeId exports;
    NodeId dependencies;
    NodeId files;
    NodeId test_files;
    NodeId resolutions;
    NodeId test_resolutions;
    NodeId build_inputs;
    NodeId by_hand;
  };

  // A step, before it has a place in a chain.
  struct Label {
    Step::Kind kind;
    std::string_view subject;
    const Origin* origin = nullptr;

    Step step() const {
      return {kind, std::string(subject), origin != nullptr ? *origin : Origin{}};
    }
  };
  // By node: the nodes whose arcs lead to it, with those arcs' labels.
  using Users = std::vector<std::vector<std::pair<NodeId, const std::optional<Label>*>>>;

  struct GlobGroup {
    Glob glob;
    NodeId node;
  };

  // What all the files directly in one folder have in common.
  struct FolderFacts {
    std::optional<std::string> folder;
    std::span<const size_t> holders;
    std::optional<NodeId> above;
    std::vector<NodeId> references;
    std::vector<const GlobGroup*> globs;
  };

  template <typename Value>
  using ByPath = std::unordered_map<std::string_view, Value>;

  NodeId add_node(std::optional<Step::Kind> group = std::nullopt);
  void link(NodeId from, NodeId to, std::optional<Label> label = std::nullopt);
  std::string_view keep(std::string text);
  NodeId above_group(std::string_view folder);
  NodeId reference_group(std::string_view path, bool is_glob, bool with_ignored);
  void link_project(size_t project);
  void link_declared_by_hand(size_t project);
  void link_to_outer_projects(size_t inner);
  void link_unreadable_projects();
  void link_ecosystem_files();
  void add_converted(std::string_view folder, std::vector<NodeId>& groups) const;
  void link_symlinks(const FileTree& tree);
  Users users_by_node() const;
  const FolderFacts& facts_of(std::string_view folder) const;
  bool holds(size_t project, std::string_view file) const;

  const Workspace& workspace_;
  ProjectIndex index_;
  GlobSet ignore_;
  GlobSet shared_;
  std::vector<std::shared_ptr<const void>> kept_;

  Adjacency arcs_;
  std::vector<std::vector<std::optional<Label>>> labels_;
  // How a file comes to be in a group, for the nodes that are groups by place.
  std::vector<std::optional<Step::Kind>> group_kinds_;
  std::vector<ProjectNodes> projects_;
  NodeId unheld_ = 0;
  NodeId shared_group_ = 0;
  ByPath<NodeId> above_;
  // For each ecosystem file: the groups that take the place of `above_` and `unheld_`.
  ByPath<std::pair<NodeId, NodeId>> ecosystem_files_;
  ByPath<NodeId> references_;
  ByPath<NodeId> glob_nodes_;
  // By fixed prefix.
  ByPath<std::vector<GlobGroup>> globs_;
  ByPath<NodeId> disk_nodes_;
  std::vector<DiskGroup> disk_groups_;
  mutable FolderFacts latest_;
};

}  // namespace testwake::graph
