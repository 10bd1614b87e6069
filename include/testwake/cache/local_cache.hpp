// This machine's cache. It is never a reason to fail: any trouble is one warning and a miss.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "testwake/base/environment.hpp"
#include "testwake/cache/entry.hpp"
#include "testwake/model/file_tree.hpp"
#include "testwake/model/plan.hpp"
#include "testwake/model/registry.hpp"
#include "testwake/model/unit_records.hpp"
#include "testwake/storage/folder_store.hpp"

namespace testwake::cache {

// A project's latest stored run, kept to explain misses and to estimate time.
struct LastRun {
  double seconds = 0;
  NamedDigests parts;
  NamedDigests variables;
  // Names the list of files that it ran on.
  Digest files;
  // What it read beyond its other inputs.
  std::vector<SeenRead> reads;
  // Why its reads were not all seen; empty if they were.
  std::string unseen;
};

// The first step of a lookup: what a command has been seen to read. The newest sets come first.
struct KnownReads {
  // Beyond the project's other inputs.
  std::vector<ReadSet> undeclared_reads;
  // Everything, for reuse.
  std::vector<ReadSet> all_reads;
  // Watching changed how it ran, so it is left unwatched for some runs.
  std::string untraceable;
  unsigned untraced_runs_left = 0;

  bool operator==(const KnownReads&) const = default;
};

struct Usage {
  std::uint64_t hits = 0;
  std::uint64_t misses = 0;
  double seconds_saved = 0;
};

struct Statistics {
  std::string folder;
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;
  Usage usage;
};

// Where the cache lives, or empty if there is no home to put it in.
std::string store_folder(const Environment& environment, const std::string& working_folder);

class LocalCache {
 public:
  // What `folder` cannot be told of failures is kept in `notes_folder`, if there is one.
  LocalCache(std::string folder, CacheSettings settings, std::string notes_folder = {});

  bool exists() const { return files::is_folder(store_.folder()); }
  // A failure only while it is fresh, and only from this machine. Safe to call from many threads.
  std::optional<Result> find(const Digest& key) const;
  void store(const Digest& key, const Project& project, const Result& result);
  void forget(const Digest& key) const;
  // Outlasts the failure's own entry, so that no other machine's pass can answer in its place.
  bool has_failed(const Digest& subject) const;
  void set_failed(const Digest& subject, bool failed);

  std::optional<LastRun> last_run(const Project& project) const;
  void store_last_run(const Project& project, const LastRun& run);
  KnownReads known_reads(const Digest& command) const;
  void store_known_reads(const Digest& command, const KnownReads& reads);
  // The reads that can select a project. Most projects have none, and so no file to open.
  std::vector<SeenRead> trigger_reads(const Project& project) const;
  void store_trigger_reads(const Project& project, const std::vector<SeenRead>& reads);
  // A subject is all of a key but files.
  UnitRecords unit_records(const Digest& subject) const;
  // One at a time among all processes, so that none undoes another's news of a failure.
  void update_unit_records(const Digest& subject, const Project& project,
                           const std::function<void(UnitRecords&)>& change);
  // The subject that the project's units were last recorded under, if any.
  std::optional<Digest> last_unit_subject(const Project& project) const;
  bool is_suspended(const Project& project) const;
  void set_suspended(const Project& project, bool suspended);
  Digest store_file_list(const FileTree& tree);
  // The files that differ from a stored list; nothing if the list is gone.
  std::optional<std::vector<RepoPath>> files_changed_since(const Digest& list,
                                                           const FileTree& tree) const;

  // Adds to the counters, and evicts if the cache has outgrown its limit or its disk.
  void close(const Usage& usage);
  Statistics statistics() const;
  // Removes one project's results, or everything. Returns how many results went.
  size_t clear(const Project* project) const;

 private:
  std::string read(const Digest& name, std::string_view kind) const;
  // An invalid descriptor also for an entry that is withdrawn, or that could not be.
  Descriptor open_passes(const Digest& name, std::string_view kind) const;
  void withdraw(const Digest& name, std::string_view kind) const;
  bool has_mark(const Digest& name, std::string_view kind) const;
  void set_mark(const Digest& name, std::string_view kind, std::string_view content);
  void clear_mark(const Digest& name, std::string_view kind) const;
  bool put(const Digest& name, std::string_view kind, const ChunkSource& content);
  void warn(std::string_view cause);

  storage::FolderStore store_;
  CacheSettings settings_;
  std::string notes_folder_;
  std::uint64_t bytes_written_ = 0;
  bool is_disk_full_ = false;
  bool warned_ = false;
};

}  // namespace testwake::cache
