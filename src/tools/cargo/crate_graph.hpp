// The crates that a workspace's members may be built from, and what their manifests ask of them.
#pragma once

#include <deque>
#include <map>

#include "crate_sources.hpp"
#include "testwake/base/components.hpp"

namespace testwake::tools::cargo {

// An entry of a dependency table.
struct Need {
  std::string key;
  size_t crate = 0;
  Strings features;
  // The version or git revision asked for, unless the crate is local.
  std::string requirement;
  // The key of its `target` table, if any.
  std::string platform;
  // Cargo versions differ over a `default-features` that contradicts the inherited one.
  enum class Defaults : std::uint8_t { On, Off, TurnedOn, TurnedOff } defaults = Defaults::On;
  bool is_optional = false;
  bool is_dev = false;
  bool is_build = false;
};

struct CrateNode {
  // Tells it from every other node, and changes with an outside crate's version.
  std::string name;
  // Its manifest is in the repository. Of any other crate, only the lockfile's edges are known.
  bool is_local = false;
  // Of a local crate: its name, and the `-p` option that asks for it.
  std::string package;
  std::string selection;
  bool is_proc_macro = false;
  std::vector<Need> needs;
  // Positions among the needs, by their key.
  std::map<std::string, std::vector<size_t>, std::less<>> by_key;
  std::map<std::string, Strings> features;
  // A feature of it gives one to a dependency that something else must bring in, as `dep?/x` does.
  bool has_weak_features = false;

  std::vector<const Need*> needs_named(std::string_view key) const;
};

class CrateGraph {
 public:
  // The members become the first nodes, in their order.
  CrateGraph(const FileTree& tree, const RepoPath& root, const std::vector<RepoPath>& members);

  std::deque<CrateNode> nodes;
  // To all that a crate may depend on, under any feature and platform, outside its own tests.
  Adjacency arcs;

 private:
  size_t node_named(const std::string& name);
  size_t local_node(const RepoPath& folder);
  size_t outside_node(const std::string& package, const std::string& requirement,
                      const std::vector<size_t>& locked);
  void read_locked_crates();
  void read_local_crate(size_t at, const RepoPath& folder, bool is_member);
  Need read_need(const Dependency& dependency, const Crate& crate, const Crate& root);
  void link_patches(size_t at, const std::string& package);
  void link_weak_features(size_t at);

  const FileTree& tree_;
  const Crate root_;
  const CrateSources crate_sources_;
  std::map<std::string, size_t> by_name_;
  std::vector<std::pair<size_t, RepoPath>> unread_;
  // By the names of a local crate and of its dependency: the outside crates locked for it.
  std::map<std::pair<std::string, std::string>, std::vector<size_t>> locked_;
  // Stands for dependencies that no lockfile gives, and leads to every outside crate.
  size_t unknown_ = 0;
};

}  // namespace testwake::tools::cargo
