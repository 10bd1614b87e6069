// This machine's cache. It is never a reason to fail: any trouble is one warning and a miss.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "testwake/base/environment.hpp"
#include "testwake/cache/entry.hpp"
#include "testwake/cache/output_store.hpp"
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
  // By policy::Record::Basis.
  std::array<std::vector<ReadSet>, 3> sets;
  // The projects whose guessed builds its last run showed that it does not need. Sorted.
  Strings unneeded_builds;
  // Another action was seen to use one of its Outputs::scratch.
  bool has_hidden_products = false;
  // Tracing changed how it ran, so it is left untraced for some runs.
  std::string untraceable;
  unsigned untraced_runs_left = 0;

  bool operator==(const KnownReads&) const = default;
};

struct Usage {
  std::uint64_t hits = 0;
  std::uint64_t misses = 0;
  double seconds_saved = 0;
};

// Tells this machine from others that use the same folder.
const Digest& this_machine();

// Whether a command has said that a disk is full.
bool tells_of_full_disk(const ChunkSource& words);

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
  // Safe to call from many threads.
  std::optional<Entry> find(const Digest& key) const;
  // Sets the entry's time and machine.
  void store(Entry entry);
  // The key then finds whatever is stored under the other, so that no log is kept twice.
  void store_alias(const Digest& key, const Digest& other);
  void forget(const Digest& key) const;
  // Outlasts the failure's own entry, so that no other machine's pass can answer in its place.
  bool has_failed(const Digest& action_id) const;
  void set_failed(const Digest& action_id, bool failed);

  std::optional<LastRun> last_run(const ActionId& action) const;
  void store_last_run(const ActionId& action, const LastRun& run);
  KnownReads known_reads(const Digest& command) const;
  void store_known_reads(const Digest& command, const KnownReads& reads);
  // The reads that can select a project. Most projects have none, and so no file to open.
  std::vector<SeenRead> trigger_reads(const ActionId& action) const;
  void store_trigger_reads(const ActionId& action, const std::vector<SeenRead>& reads);
  // An action ID is all of a key but files.
  UnitRecords unit_records(const Digest& action_id) const;
  // One at a time among all processes, so that none undoes another's record of a failure.
  void update_unit_records(const Digest& action_id, const Project& project,
                           const std::function<void(UnitRecords&)>& change);
  // The action ID that the project's units were last recorded under, if any.
  std::optional<Digest> last_unit_action_id(const Project& project) const;
  bool is_suspended(const Project& project) const;
  void set_suspended(const Project& project, bool suspended);
  // In their packed form, by the names that ReadLists gives them. Reading is safe from many
  // threads.
  std::string read_list(const Digest& name) const;
  void store_read_list(const Digest& name, std::string_view packed);
  Digest store_file_list(const FileTree& tree);
  // The files that differ from a stored list; nothing if the list is gone.
  std::optional<std::vector<RepoPath>> files_changed_since(const Digest& list,
                                                           const FileTree& tree) const;

  // Adds to the counters, and evicts if the cache has outgrown its limit or its disk.
  void close(const Usage& usage, const OutputStore& outputs);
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
  void note_trouble(std::string_view cause);
  void warn(std::string_view cause);

  storage::FolderStore store_;
  CacheSettings settings_;
  std::string notes_folder_;
  std::uint64_t bytes_written_ = 0;
  bool is_disk_full_ = false;
  bool warned_ = false;
};

}  // namespace testwake::cache
