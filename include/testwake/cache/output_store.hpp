// The bytes of outputs and of units' attachments, by content, and which action has made which file.
//
//   DIGEST.blob = a file's bytes, as they are
//   ACTION.made = sealed "testwake made files 1": the fields of each MadeFile
//
// Both lie among the local cache's files, and are evicted and cleared with them.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "testwake/model/action.hpp"
#include "testwake/model/outputs.hpp"
#include "testwake/storage/folder_store.hpp"

namespace testwake::cache {

// Something that a run of an action has left on disk.
struct MadeFile {
  enum class Kind : std::uint8_t {
    // A restore may replace or remove a file that has these bytes.
    Output,
    Cache,
    // Only the action's tool may write it.
    State,
  };

  std::string path;
  Kind kind = Kind::Output;
  // OutputFile::content or StateFile::state.
  Digest state;

  auto operator<=>(const MadeFile&) const = default;
};

// What an action's latest runs have made.
class Ledger {
 public:
  explicit Ledger(std::vector<MadeFile> files = {});

  // Sorted.
  const std::vector<MadeFile>& files() const { return files_; }
  // In several actions' ledgers that are joined: how many of them have it.
  size_t count(const MadeFile& file) const;
  bool has(const MadeFile& file) const { return count(file) > 0; }
  // An output at the path or below it, whatever its bytes.
  bool has_output_within(std::string_view path) const;

 private:
  std::vector<MadeFile> files_;
};

// Safe to use from many threads.
class OutputStore {
 public:
  OutputStore(std::string folder, std::uint64_t max_size);

  bool has(const Digest& content) const;
  // Whether outputs of this size leave room for anything else.
  bool has_room_for(std::uint64_t size) const { return size <= max_size_ / 2; }
  // Throws Error, also if the bytes do not have that digest.
  void add(const Digest& content, const ChunkSource& bytes);
  // Reading throws Error if it is missing, or at its end if it is damaged.
  ChunkSource read(const OutputFile& file) const;
  // For bytes that fit in memory. Nothing if they are missing or damaged.
  std::optional<std::string> read_whole(const Digest& content) const;

  std::shared_ptr<const Ledger> ledger(const ActionId& action) const;
  FileStamp ledger_stamp(const ActionId& action) const;
  // The oldest entries give way.
  void note_made(const ActionId& action, std::vector<MadeFile> files);

  std::uint64_t bytes_written() const { return bytes_written_; }
  // Why something could not be written; empty if all could.
  std::string trouble() const;

 private:
  void put(const Digest& name, std::string_view kind, const ChunkSource& bytes);

  storage::FolderStore store_;
  std::uint64_t max_size_;
  std::atomic<std::uint64_t> bytes_written_ = 0;
  mutable std::mutex mutex_;
  mutable std::map<Digest, std::shared_ptr<const Ledger>> ledgers_;
  std::string trouble_;
};

std::vector<MadeFile> made_files(const Outputs& outputs);

std::string encode(const Outputs& outputs);
// Nothing if the bytes are damaged, or name a path that no action can have made.
std::optional<Outputs> decode_outputs(std::string_view bytes);

}  // namespace testwake::cache
