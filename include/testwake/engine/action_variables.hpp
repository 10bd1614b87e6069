// Which variables are in an action's key: those that are in every key, and those that its commands,
// their scripts or its input files name.
#pragma once

#include <mutex>

#include "testwake/engine/session.hpp"
#include "testwake/fingerprint/variables.hpp"
#include "testwake/sources/scan_cache.hpp"

namespace testwake::engine {

class ActionVariables {
 public:
  explicit ActionVariables(const Session& session);
  ActionVariables(const ActionVariables&) = delete;
  ActionVariables& operator=(const ActionVariables&) = delete;
  ~ActionVariables();

  const NamedDigests& in_every_key() const { return variables_.always; }

  // Takes in the input files of the nodes of `order`, for named_by(). It uses the graph's
  // groups_of().
  void scan_inputs(const graph::InputGraph::Order& order,
                   const std::vector<const FileEntry*>& files);
  // Those beyond in_every_key(), but for what only standalone scripts among its inputs name.
  NamedDigests named_by(const Action& action, graph::NodeId inputs, const NamedDigests& programs);
  NamedDigests named_by_scripts(graph::NodeId inputs) const;
  NamedDigests named_in(const FileEntry& file);

 private:
  using Naming = std::vector<std::pair<const FileEntry*, NamedDigests>>;
  // For each variable, by node: not empty if the node reaches a file that names it.
  using Reach = std::map<std::string, std::vector<Digest>>;

  NamedDigests reached_from(graph::NodeId inputs, const Reach& reach) const;
  // Only the files that name any.
  Naming scan(const std::vector<const FileEntry*>& files);

  const Session& session_;
  fingerprint::KeyVariables variables_;
  fingerprint::VariableFinder finder_;
  std::mutex scanning_;
  sources::ScanCache scans_;
  Reach reached_;
  Reach reached_in_scripts_;
};

}  // namespace testwake::engine
