// The records of the shared cache. A blob's name is a digest of its format and its action ID, so
// versions of testwake with different formats never meet.
//
//   passes    = sealed "testwake shared passes 2": for each, the fields of SharedPass
//   selecting = sealed "testwake shared selecting 1": for each project, its reads and their ages
//   summary   = sealed "testwake shared summary 1": the fields of KeySummary
//   log       = one zstd frame of sealed "testwake shared output 1": log, test cases
//
// The first three travel in an Envelope. A log is named by its SHA-256, which a pass holds.
#pragma once

#include "testwake/cache/shared_cache.hpp"

namespace testwake::cache {

// One action ID has a pass for each state of what its tests read: on other branches, or with other
// programs.
inline constexpr size_t kMostPasses = 16;

// No digest of what a read gave travels, only its age.
using TriggerReads = std::map<Digest, std::vector<SeenRead>>;

struct SharedLog {
  std::string log;
  std::vector<TestCase> cases;
};

Digest name_of_passes(const Digest& action_id);
Digest name_of_trigger_reads(std::string_view name_space);
Digest name_of_summary(std::string_view name_space, const Digest& action);

// Decoding gives nothing for a wrong byte or a malformed read.
std::string encode_passes(const std::vector<SharedPass>& passes);
std::optional<std::vector<SharedPass>> decode_passes(std::string_view record);
std::string encode_trigger_reads(const TriggerReads& projects);
std::optional<TriggerReads> decode_trigger_reads(std::string_view record);
std::string encode_summary(const KeySummary& summary);
std::optional<KeySummary> decode_summary(std::string_view record);
std::string encode_log(const SharedLog& output);
std::optional<SharedLog> decode_log(std::string_view record);

}  // namespace testwake::cache
