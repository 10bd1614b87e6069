// A stored result.
//
//   entry  = log header size
//   log    = one zstd frame
//   header = sealed "testwake result 5": key, project, status, exit code, attempts, milliseconds,
//            time stored, machine, SHA-256 of the log, whether all reads were seen, cases, units,
//            outputs
//   outputs = nothing, or sealed "testwake outputs 1": the fields of Outputs
//   cases  = nothing, or one zstd frame of sealed "testwake cases 1": each test case's group,
//            name, verdict, microseconds and failure
//   units  = the same, of "testwake units 1": each unit's name, file, verdict, microseconds and
//            whether it was reused
//   size   = the header's length, as 8 decimal digits
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "testwake/model/outputs.hpp"
#include "testwake/model/result.hpp"

namespace testwake::cache {

struct Entry {
  Digest key;
  std::string project;
  // Passed, NoTests or Failed.
  Result result;
  std::int64_t stored_ns = 0;
  // A failure holds only where it was seen.
  Digest machine;
  // All its reads were seen, and are its own.
  bool whole = false;
  // Null if it left nothing.
  std::shared_ptr<const Outputs> outputs;
};

ChunkSource encode(Entry entry);
// Nothing if any byte is wrong. The log is read from the file when it is shown.
std::optional<Entry> decode(Descriptor file);
// Also for "testwake result 4", which is only ever counted, cleared and evicted.
std::optional<std::string> project_of_entry(const Descriptor& file);

}  // namespace testwake::cache
