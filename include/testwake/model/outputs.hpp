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

struct Outputs {
  // Both are sorted by path.
  std::vector<OutputFile> files;
  std::vector<StateFile> state;
  // What it removed, or tried to.
  std::vector<std::string> removed;
  // Folders that the action may empty before it writes. Sorted.
  std::vector<RepoPath> folders;
  // Files that it did not make, and let stay. Sorted.
  std::vector<RepoPath> bystanders;
  // It worked on from files that no recorded run made, so `files` may be only a part of its result.
  bool partial = false;
  // If not empty, the digest of the only checkout path that these serve.
  Digest checkout;
  // What the action read and wrote, packed, for the records of the actions after it.
  std::string trace;

  // Whether a reader's record would show every effect of the action.
  bool is_transparent() const;
};

}  // namespace testwake
