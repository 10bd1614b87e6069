// The inputs that no scan lists: files that git ignores, and those outside the repository.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "testwake/engine/session.hpp"
#include "testwake/fingerprint/disk_digests.hpp"
#include "testwake/fingerprint/unlisted_files.hpp"

namespace testwake::engine {

// Digests are by node of the input graph, and not yet folded.
class UnlistedInputs {
 public:
  UnlistedInputs(const Session& session, fingerprint::DiskDigests& digests);

  bool empty() const { return session_.graph.disk_groups().empty() && env_files_.empty(); }
  // Of the files that can select a project, and of those that are only in keys.
  std::vector<Digest> ignored_digests() { return group_digests(false); }
  std::vector<Digest> key_only_digests() { return group_digests(true); }
  std::vector<Digest> env_file_digests();
  // The `.env*` files that tools load for a project, by path.
  NamedDigests env_files_of(const Project& project);
  // The groups with more files than can be listed.
  std::vector<graph::InputGraph::DiskGroup> oversized_groups();
  // Adds what was modified since it was first looked at. `modified` is from a new scan.
  void add_modified(const std::vector<RepoPath>& modified,
                    std::vector<graph::InputGraph::Seed>& seeds);

 private:
  using Listing = std::optional<std::vector<fingerprint::UnlistedFile>>;

  Listing list(const graph::InputGraph::DiskGroup& group) const;
  const std::vector<Listing>& listings();
  std::vector<Digest> group_digests(bool key_only);

  const Session& session_;
  fingerprint::DiskDigests& digests_;
  std::map<RepoPath, std::optional<FileStamp>> env_files_;
  std::optional<std::vector<Listing>> listings_;
};

}  // namespace testwake::engine
