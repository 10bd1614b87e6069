// What an action left on disk.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "testwake/base/digest.hpp"
#include "testwake/base/path.hpp"

namespace testwake {

struct OutputFile {
  enum class Kind : std::uint8_t { File, Symlink, EmptyFolder };

  // Git ignores it.
  RepoPath path;
  Kind kind = Kind::File;
  // The permission bits.
  std::uint32_t mode = 0;
  std::uint64_t size = 0;
  // Of a file's bytes, or of a symlink's target.
  Digest content;
  std::string target;
};

// A file that the action used or wrote, and that only its tool may write. It is never restored.
struct StateFile {
  // From the workspace root, or absolute.
  std::string path;
  // Of its stamp.
  Digest state;
  // The tool gives the same result without it.
  bool is_cache = false;
};

// A variable that keys leave out, and whose value an output holds.
struct HeldVariable {
  std::string name;
  Digest value;
};

struct Outputs {
  // Both are sorted by path.
  std::vector<OutputFile> files;
  std::vector<StateFile> state;
  // What it removed, or tried to.
  std::vector<std::string> removed;
  // Folders that the action may empty before it writes. Sorted.
  std::vector<RepoPath> folders;
  // Files that it did not make, and let stay. Sorted.
  std::vector<RepoPath> unrelated_files;
  // What it left in temporary and cache folders. Sorted. These matter only if something uses one.
  std::vector<std::string> scratch;
  // It worked on from an earlier run's files, so `files` may be less or more than a clean run
  // gives. They answer only while they are in place.
  bool partial = false;
  // If not empty, the digest of the only checkout path that these serve.
  Digest checkout;
  std::vector<HeldVariable> variables;
  // Of all that another action could use.
  Digest digest;
  // The same of its producers, when it ran.
  Digest built_on;
  // What the action read and wrote, packed, for the records of the actions after it.
  std::string trace;

  // Whether a reader's record would show every effect of the action.
  bool is_transparent() const;
};

}  // namespace testwake
