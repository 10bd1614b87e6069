#include "crate_graph.hpp"

#include <fmt/format.h>

namespace testwake::tools::cargo {
namespace {

const Node& either_spelling(const Node& table, const std::string& key) {
  return table.has(key) ? table[key] : table[text::replace_all(key, "-", "_")];
}

Need::Defaults defaults_of(const Node& own, const Node& entry) {
  const bool is_off = either_spelling(entry, "default-features").is_false();
  const Node& written = either_spelling(own, "default-features");
  if (is_off) return written.is_true() ? Need::Defaults::TurnedOn : Need::Defaults::Off;
  return written.is_false() ? Need::Defaults::TurnedOff : Need::Defaults::On;
}

std::string requirement_of(const Node& entry) {
  std::string written = entry.text();
  for (const auto* key : {"version", "registry", "git", "branch", "tag", "rev"}) {
    written += entry.has(key) ? ' ' + entry[key].text() : "";
  }
  return std::string(text::trim(written));
}

}  // namespace

std::vector<const Need*> CrateNode::needs_named(std::string_view key) const {
  std::vector<const Need*> found;
  if (const auto known = by_key.find(key); known != by_key.end()) {
    for (const size_t at : known->second) found.push_back(&needs[at]);
  }
  return found;
}

CrateGraph::CrateGraph(const FileTree& tree, const RepoPath& root,
                       const std::vector<RepoPath>& members)
    : tree_(tree), root_(Crate::read(tree, root)), crate_sources_(tree, root_) {
  for (const auto& folder : members) local_node(folder);
  unknown_ = node_named("unknown");
  read_locked_crates();
  while (!unread_.empty()) {
    const auto [at, folder] = unread_.back();
    unread_.pop_back();
    read_local_crate(at, folder, at < members.size());
  }
  for (size_t at = 0; at < nodes.size(); ++at) {
    if (!nodes[at].is_local) arcs[unknown_].push_back(at);
  }
}

size_t CrateGraph::node_named(const std::string& name) {
  const auto [found, is_new] = by_name_.try_emplace(name, nodes.size());
  if (is_new) {
    nodes.push_back({.name = name});
    arcs.emplace_back();
  }
  return found->second;
}

size_t CrateGraph::local_node(const RepoPath& folder) {
  const size_t count = nodes.size();
  const size_t at = node_named("path " + folder);
  if (at == count) unread_.emplace_back(at, folder);
  return at;
}

void CrateGraph::link_patches(size_t at, const std::string& package) {
  for (const auto& patch : crate_sources_.patches_behind(package)) {
    const size_t patched = local_node(patch.target);
    arcs[at].push_back(patched);
  }
}

void CrateGraph::read_locked_crates() {
  const Manifest lockfile = Manifest::read(tree_, root_.path, "Cargo.lock");
  const auto& records = lockfile["package"].items();
  const auto node_of = [&](const Node& record) {
    return node_named(fmt::format("locked {} {} {}", record["name"].text(),
                                  record["version"].text(), record["source"].text()));
  };
  std::multimap<std::string, const Node*> by_reference;
  for (const auto& record : records) {
    by_reference.emplace(record["name"].text(), &record);
    by_reference.emplace(record["name"].text() + ' ' + record["version"].text(), &record);
  }
  for (const auto& record : records) {
    const std::string& name = record["name"].text();
    if (record.has("source")) link_patches(node_of(record), name);
    Strings references = record["dependencies"].strings();
    if (record.has("replace")) references.push_back(record["replace"].text());
    for (const auto& reference : references) {
      const auto range = by_reference.equal_range(reference.substr(0, reference.find(" (")));
      for (auto each = range.first; each != range.second; ++each) {
        const Node& needed = *each->second;
        const size_t target = node_of(needed);
        // A local crate that is reached by its version is a patch.
        if (!needed.has("source")) link_patches(target, needed["name"].text());
        if (record.has("source")) {
          const size_t from = node_of(record);
          arcs[from].push_back(target);
        } else {
          locked_[{name, needed["name"].text()}].push_back(target);
        }
      }
    }
  }
}

size_t CrateGraph::outside_node(const std::string& package, const std::string& requirement,
                                const std::vector<size_t>& locked) {
  if (locked.size() == 1) return locked.front();
  const size_t at = node_named(fmt::format("required {} {}", package, requirement));
  arcs[at].insert(arcs[at].end(), locked.begin(), locked.end());
  if (locked.empty()) arcs[at].push_back(unknown_);
  link_patches(at, package);
  return at;
}

Need CrateGraph::read_need(const Dependency& dependency, const Crate& crate, const Crate& root) {
  const Node& own = *dependency.entry;
  const auto [entry, package, base] = crate.declaration_of(dependency, root);
  Need need{.key = own.key(),
            .features = own["features"].strings(),
            .platform = std::string(dependency.platform),
            .defaults = defaults_of(own, entry),
            .is_optional = own["optional"].is_true(),
            .is_dev = dependency.is_dev,
            .is_build = dependency.is_build};
  for (const auto& feature : entry["features"].strings()) need.features.push_back(feature);
  sort_unique(need.features);
  const auto folder = entry.has("path") ? tree_.resolve(base, entry["path"].text()) : std::nullopt;
  if (folder) {
    need.crate = local_node(tree_.follow_links(*folder).value_or(*folder));
  } else {
    need.requirement = requirement_of(entry);
    need.crate =
        outside_node(package, need.requirement,
                     entry.has("path") ? std::vector<size_t>() : locked_[{crate.name(), package}]);
  }
  return need;
}

void CrateGraph::read_local_crate(size_t at, const RepoPath& folder, bool is_member) {
  const Crate crate = Crate::read(tree_, folder);
  if (crate.name().empty() || !crate.manifest.problem.empty()) return arcs[at].push_back(unknown_);
  const auto own_root = is_member ? std::nullopt : Crate::workspace_above(tree_, folder);
  CrateNode& node = nodes[at];
  node.is_local = true;
  node.selection = crate_sources_.selection_of(crate.name());
  node.package = crate.name();
  const Node& library = crate.manifest["lib"];
  node.is_proc_macro = either_spelling(library, "proc-macro").is_true() ||
                       contains(either_spelling(library, "crate-type").strings(), "proc-macro");
  for (const auto& dependency : crate.dependencies()) {
    if (dependency.is_dev && !is_member) continue;
    node.by_key[dependency.entry->key()].push_back(node.needs.size());
    node.needs.push_back(read_need(dependency, crate, own_root ? *own_root : root_));
    if (!dependency.is_dev) arcs[at].push_back(node.needs.back().crate);
  }
  for (const auto& feature : crate.manifest["features"].items()) {
    node.features[feature.key()] = feature.strings();
  }
  link_weak_features(at);
}

// `dep/x` is weak for a dev dependency too: it applies only where the crate itself is tested.
void CrateGraph::link_weak_features(size_t at) {
  CrateNode& node = nodes[at];
  for (const auto& [feature, implied] : node.features) {
    for (const auto& each : implied) {
      const size_t slash = each.find('/');
      if (slash == std::string::npos) continue;
      const bool is_weak = slash > 0 && each[slash - 1] == '?';
      for (const Need* need : node.needs_named(each.substr(0, slash - (is_weak ? 1 : 0)))) {
        if (need->is_dev) arcs[at].push_back(need->crate);
        node.has_weak_features |= is_weak || need->is_dev;
      }
    }
  }
}

}  // namespace testwake::tools::cargo
