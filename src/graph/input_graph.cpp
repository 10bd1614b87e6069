// Building the graph, and placing files in it.
#include "testwake/graph/input_graph.hpp"

#include "testwake/graph/housekeeping.hpp"
#include "testwake/model/registry.hpp"

namespace testwake::graph {
namespace {

using Kind = Step::Kind;

bool is_listed(const std::vector<RepoPath>& sorted, std::string_view file) {
  return std::binary_search(sorted.begin(), sorted.end(), file, std::less<>());
}

template <typename Map>
const typename Map::mapped_type* lookup(const Map& map, std::string_view key) {
  const auto found = map.empty() ? map.end() : map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

}  // namespace

InputGraph::InputGraph(const Workspace& workspace, const FileTree& tree)
    : workspace_(workspace),
      index_(workspace.projects),
      ignore_(workspace.ignore),
      shared_(workspace.shared) {
  unheld_ = add_node(Kind::Unheld);
  shared_group_ = add_node(Kind::Shared);
  for (const auto& glob : workspace.shared) {
    if (glob.starts_with('!')) continue;
    disk_groups_.push_back({add_node(), glob, Glob::has_wildcard(glob), glob});
    link(shared_group_, disk_groups_.back().node);
  }
  for (size_t left = workspace.projects.size(); left > 0; --left) {
    projects_.push_back({add_node(), add_node(), add_node(), add_node(Kind::Holds),
                         add_node(Kind::Holds), add_node(Kind::Resolves), add_node(Kind::Resolves),
                         add_node(), add_node()});
  }
  for (size_t project = 0; project < projects_.size(); ++project) {
    link_project(project);
    link_declared_by_hand(project);
    link_to_outer_projects(project);
  }
  link_unreadable_projects();
  link_ecosystem_files();
  link_symlinks(tree);
}

NodeId InputGraph::files_of(size_t project, bool test_only) const {
  return test_only ? projects_[project].test_files : projects_[project].files;
}

NodeId InputGraph::resolutions_of(size_t project, bool test_only) const {
  return test_only ? projects_[project].test_resolutions : projects_[project].resolutions;
}

NodeId InputGraph::add_node(std::optional<Kind> group) {
  arcs_.emplace_back();
  labels_.emplace_back();
  group_kinds_.push_back(group);
  return arcs_.size() - 1;
}

void InputGraph::link(NodeId from, NodeId to, std::optional<Label> label) {
  arcs_[from].push_back(to);
  labels_[from].push_back(label);
}

std::string_view InputGraph::keep(std::string text) {
  const auto kept = std::make_shared<const std::string>(std::move(text));
  kept_.push_back(kept);
  return *kept;
}

NodeId InputGraph::above_group(std::string_view folder) {
  if (const NodeId* known = lookup(above_, folder)) return *known;
  const NodeId group = above_[folder] = add_node(Kind::Below);
  if (!folder.empty()) link(group, above_group(path::parent(folder)));
  return group;
}

NodeId InputGraph::reference_group(std::string_view path, bool is_glob, bool with_ignored) {
  if (with_ignored) {
    if (const NodeId* known = lookup(disk_nodes_, path)) return *known;
    const NodeId node = disk_nodes_[path] = add_node();
    disk_groups_.push_back({node, std::string(path), is_glob});
    link(node, reference_group(path, is_glob, false));
    return node;
  }
  auto& nodes = is_glob ? glob_nodes_ : references_;
  if (const NodeId* known = lookup(nodes, path)) return *known;
  const NodeId node = nodes[path] = add_node();
  if (is_glob) globs_[Glob::fixed_prefix(path)].push_back({Glob(path), node});
  return node;
}

void InputGraph::link_project(size_t project) {
  const Project& own = workspace_.projects[project];
  const ProjectNodes nodes = projects_[project];
  for (const NodeId part :
       {nodes.exports, nodes.test_files, nodes.test_resolutions, unheld_, shared_group_}) {
    link(nodes.inputs, part);
  }
  link(nodes.inputs, nodes.build_inputs);
  for (const NodeId part : {nodes.exports, nodes.test_resolutions, unheld_, shared_group_})
    link(nodes.build_inputs, part);
  for (const NodeId part : {nodes.files, nodes.dependencies}) link(nodes.exports, part);
  link(nodes.dependencies, nodes.resolutions);
  if (!own.path.empty()) link(nodes.exports, above_group(path::parent(own.path)));

  for (const auto& edge : own.edges) {
    const ProjectNodes& other = projects_[edge.project];
    link(edge.test_only ? nodes.inputs : nodes.dependencies,
         edge.uses_tests ? other.inputs : other.exports,
         Label{Kind::DependsOn, workspace_.projects[edge.project].name, &edge.origin});
  }
  for (const auto& reference : own.references) {
    link(reference.test_only ? nodes.inputs : nodes.dependencies,
         reference_group(reference.path, reference.is_glob, reference.with_ignored),
         Label{Kind::PointsAt, reference.path, &reference.origin});
  }
}

// No arc leads here from a project's inputs, so these nodes select nothing.
void InputGraph::link_declared_by_hand(size_t project) {
  const Project& own = workspace_.projects[project];
  const NodeId node = projects_[project].by_hand;
  link(node, shared_group_);
  for (const auto& edge : own.edges) {
    const ProjectNodes& other = projects_[edge.project];
    link(node, edge.declared && edge.origin.file == kRegistryFile ? other.exports : other.by_hand);
  }
  for (const auto& reference : own.references) {
    if (reference.origin.file == kRegistryFile)
      link(node, reference_group(reference.path, reference.is_glob, reference.with_ignored));
  }
}

void InputGraph::link_to_outer_projects(size_t inner) {
  const Project& nested = workspace_.projects[inner];
  const Label label{Kind::Contains, nested.name};
  Strings types_passed = nested.types;
  for (const auto folder : path::ancestors(nested.path)) {
    for (const size_t outer : index_.at(folder)) {
      if (contains(types_passed, workspace_.projects[outer].fences)) continue;
      const ProjectNodes& nodes = projects_[outer];
      link(nodes.exports, projects_[inner].files, label);
      link(nodes.inputs, projects_[inner].test_files, label);
    }
    for (const size_t outer : index_.at(folder)) {
      const Strings& types = workspace_.projects[outer].types;
      types_passed.insert(types_passed.end(), types.begin(), types.end());
    }
  }
}

// Through one node, so that the arcs stay linear in the projects.
void InputGraph::link_unreadable_projects() {
  const auto& all = workspace_.projects;
  const auto broken = std::find_if(all.begin(), all.end(),
                                   [](const Project& each) { return !each.problem.empty(); });
  if (broken == all.end()) return;
  const NodeId everything = add_node();
  for (const auto& nodes : projects_) {
    link(nodes.dependencies, everything, Label{Kind::Unreadable, broken->name});
    link(everything, nodes.exports);
  }
}

// These count as other loose files do, but only for the projects that use their ecosystem.
void InputGraph::link_ecosystem_files() {
  if (workspace_.ecosystem_files.empty()) return;
  ByPath<NodeId> unheld_by_type;
  ByPath<std::vector<std::pair<std::string_view, NodeId>>> by_folder;
  for (const auto& [file, type] : workspace_.ecosystem_files) {
    if (!unheld_by_type.contains(type)) unheld_by_type[type] = add_node(Kind::Unheld);
    const NodeId above = add_node(Kind::Below);
    ecosystem_files_[file] = {above, unheld_by_type[type]};
    by_folder[path::parent(file)].emplace_back(type, above);
  }
  for (size_t at = 0; at < projects_.size(); ++at) {
    const Project& project = workspace_.projects[at];
    const auto link_if_used = [&](std::string_view type, NodeId group) {
      if (!contains(project.unused_types, type)) link(projects_[at].exports, group);
    };
    for (const auto& [type, group] : unheld_by_type) link_if_used(type, group);
    if (project.path.empty()) continue;
    for (const auto folder : path::ancestors(project.path)) {
      const auto* files = lookup(by_folder, folder);
      if (files == nullptr) continue;
      for (const auto& [type, group] : *files) link_if_used(type, group);
    }
  }
}

// Whoever has a symlink among its inputs has its target too.
void InputGraph::link_symlinks(const FileTree& tree) {
  struct Symlink {
    std::string_view path;
    std::string_view target;
    NodeId group;
  };
  std::vector<Symlink> symlinks;
  const auto add = [&](std::string_view file, std::string target) {
    const auto kept = keep(std::move(target));
    if (tree.resolve("", kept))
      return symlinks.push_back({file, kept, reference_group(kept, false, true)});
    symlinks.push_back({file, kept, add_node()});
    disk_groups_.push_back({symlinks.back().group, std::string(kept), false, std::string(file)});
  };
  for (const auto& entry : tree.files()) {
    if (entry.kind != FileKind::Symlink) continue;
    const std::string target = path::join(path::parent(entry.path), tree.bytes(entry));
    const auto inside = tree.resolve("", target);
    add(entry.path, inside.value_or(target));
    if (const auto real = tree.follow_links(entry.path); real && real != inside) {
      add(entry.path, *real);
    }
  }
  if (symlinks.empty()) return;

  ByPath<std::vector<NodeId>> through;
  for (const auto& symlink : symlinks) {
    const auto origin = std::make_shared<const Origin>(Origin{RepoPath(symlink.path)});
    kept_.push_back(origin);
    std::vector<NodeId> groups;
    groups_of(symlink.path, Lockfiles::Whole, groups);
    // A linked folder may hold inputs whatever `ignore` says of the link's own name.
    const NodeId link_itself = through[symlink.path].emplace_back(add_node());
    groups.push_back(link_itself);
    for (const NodeId group : groups) {
      link(group, symlink.group, Label{Kind::PointsAt, symlink.target, origin.get()});
    }
    // Linked sources need what their own project needs.
    for (const size_t holder : index_.around(symlink.target)) {
      if (holds(holder, symlink.target)) link(symlink.group, projects_[holder].dependencies);
    }
  }
  // A path that runs through a linked folder names files that lie under the link's target.
  std::vector<std::pair<std::string_view, NodeId>> named(references_.begin(), references_.end());
  for (const auto& [glob, node] : glob_nodes_) named.emplace_back(glob, node);
  for (const auto& [file, node] : named) {
    for (const auto folder : path::ancestors(file)) {
      const auto* links = lookup(through, folder);
      if (links == nullptr) continue;
      for (const NodeId each : *links) link(node, each);
      link(node, reference_group(folder, false, false));
    }
  }
  latest_ = {};
}

const InputGraph::FolderFacts& InputGraph::facts_of(std::string_view folder) const {
  if (latest_.folder == folder) return latest_;
  latest_ = {.folder = std::string(folder), .holders = index_.around(folder)};
  if (const NodeId* above = lookup(above_, folder)) latest_.above = *above;
  auto places = path::ancestors(folder);
  places.push_back(folder);
  for (const auto place : places) {
    if (!path::within(folder, place)) continue;
    if (const NodeId* group = lookup(references_, place)) latest_.references.push_back(*group);
    if (const auto* globs = lookup(globs_, place)) {
      for (const auto& glob : *globs) latest_.globs.push_back(&glob);
    }
  }
  return latest_;
}

bool InputGraph::holds(size_t project, std::string_view file) const {
  const Project& own = workspace_.projects[project];
  return !own.path.empty() ||
         std::any_of(own.holds.begin(), own.holds.end(),
                     [&](const RepoPath& held) { return path::within(file, held); });
}

std::optional<RepoPath> InputGraph::holder_of(std::string_view file) const {
  for (const size_t holder : index_.around(file)) {
    if (holds(holder, file)) return workspace_.projects[holder].path;
  }
  return std::nullopt;
}

bool InputGraph::is_standalone_script(std::string_view file) const {
  const FolderFacts& facts = facts_of(path::parent(file));
  const auto covers = [&](const GlobGroup* group) { return group->glob.covers(file); };
  if (!facts.references.empty() || references_.contains(file) || shared_.matches(file) ||
      std::ranges::any_of(facts.globs, covers))
    return false;
  if (facts.holders.empty() || file.ends_with(".sh")) return true;
  const std::string inside = path::relative(file, workspace_.projects[facts.holders.front()].path);
  return text::is_one_of(inside.substr(0, inside.find('/') + 1), {"scripts/", "script/", "ci/"});
}

// A .gitattributes decides the bytes that git checks out for every file below its folder.
void InputGraph::add_converted(std::string_view folder, std::vector<NodeId>& groups) const {
  for (const auto& [place, node] : references_) {
    if (path::within(place, folder)) groups.push_back(node);
  }
  for (const auto& [prefix, globs] : globs_) {
    for (const auto& each : globs) {
      if (path::within(prefix, folder) || each.glob.may_cover_below(folder))
        groups.push_back(each.node);
    }
  }
}

void InputGraph::groups_of(std::string_view file, Lockfiles lockfiles,
                           std::vector<NodeId>& groups) const {
  const FolderFacts& facts = facts_of(path::parent(file));
  groups.insert(groups.end(), facts.references.begin(), facts.references.end());
  if (const NodeId* group = lookup(references_, file)) groups.push_back(*group);
  for (const GlobGroup* group : facts.globs) {
    if (group->glob.covers(file)) groups.push_back(group->node);
  }
  if (path::name(file) == ".gitattributes") add_converted(path::parent(file), groups);
  if (ignore_.matches(file)) return;
  if (shared_.matches(file)) groups.push_back(shared_group_);
  if (path::leaves_root(file)) return;

  const bool narrowed = lockfiles == Lockfiles::Narrowed && is_listed(workspace_.understood, file);
  bool held = false;
  // A submodule that is one entry may be a whole project.
  const auto whole = facts.above ? index_.at(file) : std::span<const size_t>();
  for (const size_t holder : whole.empty() ? facts.holders : whole) {
    const ProjectNodes& nodes = projects_[holder];
    if (holds(holder, file)) {
      held = true;
      const bool test_only = is_listed(workspace_.projects[holder].test_only_files, file);
      groups.push_back(test_only ? nodes.test_files : nodes.files);
    } else if (!narrowed) {
      groups.push_back(nodes.test_files);
    }
  }
  if ((held && !facts.above) || narrowed || is_housekeeping(file)) return;
  const auto* own = lookup(ecosystem_files_, file);
  if (facts.above) groups.push_back(own != nullptr ? own->first : *facts.above);
  if (!held) groups.push_back(own != nullptr ? own->second : unheld_);
}

}  // namespace testwake::graph
