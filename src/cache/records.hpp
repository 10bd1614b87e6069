// The cache's files other than results. Each is sealed under a format name with a version.
#pragma once

#include "testwake/cache/local_cache.hpp"

namespace testwake::cache {

// What an action's records are kept under.
Digest name_of(const ActionId& action);

std::string encode(const LastRun& run);
std::optional<LastRun> decode_last_run(std::string_view bytes);

std::string encode(const KnownReads& reads);
std::optional<KnownReads> decode_known_reads(std::string_view bytes);

std::string encode(const std::vector<SeenRead>& reads);
std::vector<SeenRead> decode_seen_reads(std::string_view bytes);

std::string encode_file_list(const FileTree& tree);
std::optional<std::vector<RepoPath>> differences_from(std::string_view file_list,
                                                      const FileTree& tree);

struct Counters {
  Usage usage;
  // What has been written since the last eviction, and what that left. Nothing if unknown.
  std::optional<std::uint64_t> bytes;
};

std::string encode(const Counters& counters);
Counters decode_counters(std::string_view bytes);

}  // namespace testwake::cache
