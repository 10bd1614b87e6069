// Cargo builds each crate with every feature that any package of the invocation asks for, so a
// member's tests depend on the manifests of members that it does not depend on.
#pragma once

#include "requests.hpp"

namespace testwake::tools::cargo {

// One invocation of all members. They are the first nodes of the graph, which outlives this.
class Unification {
 public:
  // By member: the features that the invocation turns on, "default" included.
  Unification(const CrateGraph& graph, std::vector<Strings> features);

  // By member: what the invocation asks of the crates that it is built from. Empty if nothing.
  std::vector<Digest> digests() const;
  // The others that must be named for `members` to be built as they are when all are named.
  std::vector<size_t> companions(const std::vector<size_t>& members) const;

 private:
  Digest digest_of_all(const std::vector<Digest>& by_crate) const;
  std::vector<size_t> all_but(const std::vector<size_t>& members) const;
  bool counts(const Request& request) const;
  std::vector<bool> crates_of(const std::vector<size_t>& members) const;
  std::vector<bool> bearing_on(const std::vector<size_t>& members) const;
  void describe_manifest(const CrateNode& node, Strings& facts) const;
  std::vector<Digest> crate_digests() const;

  const CrateGraph& graph_;
  std::vector<Strings> features_;
  Requests whole_;
  Adjacency users_;
  // By crate: what it asks of its dependencies is not all among the requests.
  std::vector<bool> is_opaque_;
};

}  // namespace testwake::tools::cargo
