// Making the disk hold what an action once left there, without losing anything else.
#pragma once

#include "testwake/base/environment.hpp"
#include "testwake/cache/checked_outputs.hpp"
#include "testwake/cache/output_store.hpp"
#include "testwake/fingerprint/disk_digests.hpp"
#include "testwake/model/file_tree.hpp"

namespace testwake::cache {

// Where outputs lie.
struct Site {
  // The workspace root and the repository's top. Absolute.
  std::string root;
  std::string top;
  FileTree tree;
  fingerprint::DiskDigests& digests;
  CheckedOutputs& checked;
  // Those of a CI job, which keys leave out.
  Environment variables;

  // What is at that path now; nothing if it is missing, or is no file, symlink or folder.
  std::optional<OutputFile> look_at(const RepoPath& file) const;
  // For StateFile::state. Empty if it is missing.
  Digest state_of(const std::string& file) const;
  // It is a file with another hard link, through which it may be read unseen.
  bool has_other_names(const RepoPath& file) const;
  // Git ignores it, and has no file at or below it.
  bool is_ignored(const RepoPath& file, bool is_folder) const;
};

Digest digest_of_stamp(const FileStamp& stamp);

// The ledgers of all of a plan's actions as one. It is asked for only when a file is in question.
using AllLedgers = std::function<const Ledger&()>;

struct RestoreSteps {
  // Why it cannot be done; empty if it can.
  std::string refusal;
  // These point into the Outputs.
  std::vector<const OutputFile*> writes;
  // The files that go or are replaced, each as it was when its bytes were checked.
  std::map<RepoPath, FileStamp> removals;

  bool empty() const { return writes.empty() && removals.empty(); }
};

// Only looks. It does not ask whether the store has the bytes.
RestoreSteps steps_to_restore(const Site& site, const OutputStore& store, const ActionId& action,
                              const Outputs& outputs, const AllLedgers& all);

// Every file is written and checked beside its place before any is replaced. Throws Error.
void restore(const Site& site, const OutputStore& store, const RestoreSteps& steps);

// A killed restore may leave these.
bool is_restore_draft(std::string_view name);

}  // namespace testwake::cache
