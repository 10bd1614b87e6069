#include "html_paths.hpp"

#include <bit>
#include <numeric>
#include <span>

#include "testwake/base/components.hpp"

namespace testwake::report {
namespace {

using formats::Node;

constexpr size_t kMostFilesOnPage = 100'000;

// Files that start at the same nodes, and so reach the same projects in the same ways.
struct FileGroup {
  std::vector<size_t> starts;
  std::vector<std::string_view> files;
  size_t selects = 0;
};

// A file that `ignore` hides is no change, but has starts if tests were seen to read it.
std::vector<FileGroup> groups_of_files(const ChangeSet& changes, const Spread& spread) {
  std::map<std::vector<size_t>, std::vector<std::string_view>> by_starts;
  for (const auto& [file, starts] : spread.starts) by_starts[starts].push_back(file);
  for (const auto& change : changes.changes) {
    if (!spread.starts.contains(change.path)) by_starts[{}].push_back(change.path);
  }
  std::vector<FileGroup> groups;
  groups.reserve(by_starts.size());
  for (auto& [starts, files] : by_starts) groups.push_back({starts, std::move(files)});
  return groups;
}

// A walk for each group would take groups times arcs. This takes 64 projects in each pass.
void count_selected(const Spread& spread, size_t projects, std::vector<FileGroup>& groups) {
  constexpr size_t kBits = 64;
  Adjacency arcs(spread.nodes.size());
  for (size_t at = 0; at < arcs.size(); ++at) {
    for (const auto& arc : spread.nodes[at].arcs) arcs[at].push_back(arc.to);
  }
  std::vector<size_t> all(arcs.size());
  std::iota(all.begin(), all.end(), 0);
  const auto cycles = components(arcs, all);
  for (size_t first = 0; first < projects; first += kBits) {
    std::vector<std::uint64_t> reached(arcs.size());
    const auto reached_from = [&](const std::vector<size_t>& nodes) {
      std::uint64_t bits = 0;
      for (const size_t node : nodes) bits |= reached[node];
      return bits;
    };
    for (const auto& cycle : cycles) {
      std::uint64_t bits = 0;
      for (const size_t node : cycle) {
        bits |= reached_from(arcs[node]);
        for (const size_t project : spread.nodes[node].selects) {
          if (project >= first && project < first + kBits) bits |= 1ULL << (project - first);
        }
      }
      for (const size_t node : cycle) reached[node] = bits;
    }
    for (auto& group : groups) group.selects += std::popcount(reached_from(group.starts));
  }
}

// Each folder is written once. A path is masked whole, since a secret may hold a slash.
Node files_by_folder(std::span<const std::string_view> files, const Masker& mask) {
  std::map<std::string, Strings> names;
  for (const auto file : files) {
    const std::string shown = mask(std::string(file));
    const size_t name_start = shown.rfind('/') + 1;
    names[shown.substr(0, name_start)].push_back(shown.substr(name_start));
  }
  Node folders = Node::list();
  for (const auto& [folder, inside] : names) {
    Node pair = Node::list({folder});
    folders.add(std::move(pair.add(Node::list(inside))));
  }
  return folders;
}

}  // namespace

Node list_of_places(const std::vector<size_t>& places) {
  Node list = Node::list();
  for (const size_t place : places) list.add(Node::count(place));
  return list;
}

PathData::PathData(const Workspace& workspace, const Masker& mask) : mask_(mask) {
  for (const auto& project : workspace.projects) projects_.emplace(project.name, projects_.size());
}

Node PathData::node_of(const Step& step) const {
  using Kind = Step::Kind;
  Node node = Node::map();
  node.set("text", Node::string(mask_(step.describe())));
  if (step.kind == Kind::Holds) node.set("holds", Node::boolean(true));
  if (step.kind == Kind::Unreadable) node.set("unlisted", Node::string("another project"));
  if (step.kind != Kind::DependsOn && step.kind != Kind::Contains) return node;
  if (const auto found = projects_.find(step.subject); found != projects_.end()) {
    node.set("project", Node::count(found->second));
  } else {
    node.set("unlisted", Node::string(mask_(step.subject)));
  }
  return node;
}

// Chains share their tails, and would take quadratic space if each were written out.
size_t PathData::add_chain(const Step& first) {
  std::vector<const Step*> unseen;
  for (const Step* step = &first; step != nullptr && !chained_.contains(step);
       step = step->next.get()) {
    chained_.emplace(step, steps_.items().size() + unseen.size());
    unseen.push_back(step);
  }
  for (const Step* step : unseen) {
    Node node = node_of(*step);
    if (step->next) node.set("next", Node::count(chained_.at(step->next.get())));
    steps_.add(std::move(node));
  }
  return chained_.at(&first);
}

size_t PathData::add_lone_step(const Step& step) {
  const auto [known, is_new] = lone_.try_emplace(step.describe(), steps_.items().size());
  if (is_new) steps_.add(node_of(step));
  return known->second;
}

Node PathData::nodes_of(const Spread& spread) {
  Node list = Node::list();
  for (const auto& node : spread.nodes) {
    Node arcs = Node::list();
    for (const auto& arc : node.arcs) {
      arcs.add(arc.step ? list_of_places({arc.to, add_lone_step(*arc.step)})
                        : list_of_places({arc.to}));
    }
    Node each = Node::map();
    if (!node.arcs.empty()) each.set("arcs", std::move(arcs));
    if (node.entry) each.set("entry", Node::count(add_lone_step({*node.entry})));
    if (!node.selects.empty()) each.set("selects", list_of_places(node.selects));
    if (node.is_earlier) each.set("inBase", Node::boolean(true));
    list.add(std::move(each));
  }
  return list;
}

Node PathData::of_changes(const ChangeSet& changes, const Spread& spread) {
  std::vector<FileGroup> groups = groups_of_files(changes, spread);
  count_selected(spread, projects_.size(), groups);
  std::sort(groups.begin(), groups.end(), [](const FileGroup& left, const FileGroup& right) {
    return std::pair(right.selects, left.files.front()) <
           std::pair(left.selects, right.files.front());
  });
  Node list = Node::list();
  size_t room = kMostFilesOnPage;
  for (const auto& group : groups) {
    const size_t named = std::min(group.files.size(), std::max<size_t>(room, 1));
    room -= std::min(named, room);
    Node each = Node::map();
    each.set("folders", files_by_folder(std::span(group.files).first(named), mask_));
    each.set("count", Node::count(group.files.size())).set("starts", list_of_places(group.starts));
    list.add(std::move(each.set("selects", Node::count(group.selects))));
  }
  return std::move(Node::map().set("groups", std::move(list)).set("nodes", nodes_of(spread)));
}

}  // namespace testwake::report
