#include "testwake/cache/output_store.hpp"

#include <fmt/format.h>
#include <strings.h>
#include <sys/stat.h>

#include "../records.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/fields.hpp"

namespace testwake {

void each_field(Is<OutputFile> auto& value, auto&& visit) {
  auto& [path, kind, mode, size, content, target] = value;
  visit(path, kind, mode, size, content, target);
}

void each_field(Is<StateFile> auto& value, auto&& visit) {
  auto& [path, state, is_cache] = value;
  visit(path, state, is_cache);
}

void each_field(Is<HeldVariable> auto& value, auto&& visit) {
  auto& [name, digest] = value;
  visit(name, digest);
}

void each_field(Is<Outputs> auto& value, auto&& visit) {
  auto& [files, state, removed, folders, unrelated_files, scratch, partial, checkout, variables,
         digest, built_on, trace] = value;
  visit(files, state, removed, folders, unrelated_files, scratch, partial, checkout, variables,
        digest, built_on, trace);
}

}  // namespace testwake

namespace testwake::cache {

void each_field(Is<MadeFile> auto& value, auto&& visit) {
  auto& [path, kind, state] = value;
  visit(path, kind, state);
}

namespace {

constexpr std::string_view kOutputsFormat = "testwake outputs 1";
constexpr std::string_view kLedgerFormat = "testwake made files 1";
constexpr std::string_view kBlob = "blob";
constexpr std::string_view kLedger = "made";

// Some file systems ignore case.
bool is_below_root(std::string_view file) {
  if (file.find('\0') != std::string_view::npos) return false;
  for (size_t start = 0; start <= file.size();) {
    const auto name = file.substr(start, file.find('/', start) - start);
    if (name.empty() || name == "." || name == ".." ||
        (name.size() == 4 && strncasecmp(name.data(), ".git", 4) == 0)) {
      return false;
    }
    start += name.size() + 1;
  }
  return true;
}

bool is_well_formed(const OutputFile& file) {
  if (!is_below_root(file.path) || (file.mode & ~0777U) != 0) return false;
  if (file.kind == OutputFile::Kind::Symlink) return file.content == Digest::of(file.target);
  return file.kind == OutputFile::Kind::EmptyFolder ||
         (file.kind == OutputFile::Kind::File && !file.content.empty());
}

}  // namespace

Ledger::Ledger(std::vector<MadeFile> files) : files_(std::move(files)) {
  std::sort(files_.begin(), files_.end());
}

size_t Ledger::count(const MadeFile& file) const {
  const auto [first, last] = std::equal_range(files_.begin(), files_.end(), file);
  return static_cast<size_t>(last - first);
}

bool Ledger::has_output_within(std::string_view path) const {
  auto found = std::partition_point(files_.begin(), files_.end(),
                                    [&](const MadeFile& file) { return file.path < path; });
  for (; found != files_.end() && found->path.starts_with(path); ++found) {
    if (found->kind == MadeFile::Kind::Output && path::within(found->path, path)) return true;
  }
  return false;
}

OutputStore::OutputStore(std::string folder, std::uint64_t max_size)
    : store_(std::move(folder)), max_size_(max_size) {}

bool OutputStore::has(const Digest& content) const {
  return files::is_file(store_.path_of(content, kBlob));
}

void OutputStore::add(const Digest& content, const ChunkSource& bytes) {
  // Opening it also keeps it from being evicted before the record that names it.
  if (store_.open(content, kBlob)) return;
  // What the source throws is no trouble with this store.
  bool is_reading = false;
  try {
    put(content, kBlob, [&](const ChunkSink& sink) {
      Hasher hasher;
      is_reading = true;
      bytes([&](std::string_view chunk) {
        hasher.bytes(chunk);
        is_reading = false;
        sink(chunk);
        is_reading = true;
      });
      if (hasher.finish() != content) throw Error("an output does not have the recorded bytes");
      is_reading = false;
    });
  } catch (const Error& error) {
    const std::lock_guard lock(mutex_);
    if (!is_reading) trouble_ = error.what();
    throw;
  }
}

ChunkSource OutputStore::read(const OutputFile& file) const {
  return [this, &file](const ChunkSink& sink) {
    const Descriptor blob = store_.open(file.content, kBlob);
    if (!blob) throw Error(fmt::format("{} is no longer in the cache", file.path));
    Hasher hasher;
    const auto pass_on = [&](std::string_view chunk) {
      hasher.bytes(chunk);
      sink(chunk);
    };
    if (files::read_chunks(blob.get(), pass_on, 0, file.size) && hasher.finish() == file.content)
      return;
    store_.remove(file.content, kBlob);
    throw Error(fmt::format("the cache's copy of {} is damaged", file.path));
  };
}

std::optional<std::string> OutputStore::read_whole(const Digest& content) const {
  const Descriptor blob = store_.open(content, kBlob);
  auto bytes = blob ? files::read_part(blob.get()) : std::nullopt;
  if (!bytes || Digest::of(*bytes) == content) return bytes;
  store_.remove(content, kBlob);
  return std::nullopt;
}

namespace {

// Newest first.
std::vector<MadeFile> read_made_files(const storage::FolderStore& store, const Digest& name) {
  const std::string bytes = files::read_part(store.open(name, kLedger).get()).value_or("");
  auto files =
      open_fields<std::vector<MadeFile>>(kLedgerFormat, bytes).value_or(std::vector<MadeFile>());
  std::erase_if(files, [](const MadeFile& file) {
    return file.kind == MadeFile::Kind::Output && !is_below_root(file.path);
  });
  return files;
}

}  // namespace

std::shared_ptr<const Ledger> OutputStore::ledger(const ActionId& action) const {
  const Digest name = name_of(action);
  std::unique_lock lock(mutex_);
  if (const auto known = ledgers_.find(name); known != ledgers_.end()) return known->second;
  lock.unlock();
  auto read = std::make_shared<const Ledger>(read_made_files(store_, name));
  lock.lock();
  return ledgers_.try_emplace(name, std::move(read)).first->second;
}

FileStamp OutputStore::ledger_stamp(const ActionId& action) const {
  struct stat status {};
  // Opening it counts as a use, which keeps it from being evicted before its results.
  const Descriptor file = store_.open(name_of(action), kLedger);
  return fstat(file.get(), &status) == 0 ? FileStamp::of(status) : FileStamp();
}

void OutputStore::note_made(const ActionId& action, std::vector<MadeFile> files) {
  // Enough for the branches that one person switches between.
  const size_t most = std::max<size_t>(4 * files.size(), 2000);
  const auto known = ledger(action);
  if (std::all_of(files.begin(), files.end(), [&](const auto& each) { return known->has(each); }))
    return;
  const Digest name = name_of(action);
  sort_unique(files);
  const Ledger newest(files);
  for (auto& file : read_made_files(store_, name)) {
    if (files.size() < most && !newest.has(file)) files.push_back(std::move(file));
  }
  std::string failure;
  try {
    put(name, kLedger, one_chunk(seal_fields(kLedgerFormat, files)));
  } catch (const Error& error) {
    failure = error.what();
  }
  const std::lock_guard lock(mutex_);
  if (!failure.empty()) trouble_ = failure;
  ledgers_[name] = std::make_shared<const Ledger>(std::move(files));
}

std::string OutputStore::trouble() const {
  const std::lock_guard lock(mutex_);
  return trouble_;
}

void OutputStore::put(const Digest& name, std::string_view kind, const ChunkSource& bytes) {
  bytes_written_ += store_.put(name, kind, bytes);
}

std::vector<MadeFile> made_files(const Outputs& outputs) {
  std::vector<MadeFile> made;
  for (const auto& file : outputs.files) {
    if (!file.content.empty()) made.push_back({file.path, MadeFile::Kind::Output, file.content});
  }
  return made;
}

std::string encode(const Outputs& outputs) { return seal_fields(kOutputsFormat, outputs); }

std::optional<Outputs> decode_outputs(std::string_view bytes) {
  auto outputs = open_fields<Outputs>(kOutputsFormat, bytes);
  if (!outputs) return std::nullopt;
  const auto& files = outputs->files;
  const auto is_out_of_order = [](const OutputFile& one, const OutputFile& next) {
    return one.path >= next.path;
  };
  const bool is_sound =
      std::all_of(files.begin(), files.end(), is_well_formed) &&
      std::adjacent_find(files.begin(), files.end(), is_out_of_order) == files.end() &&
      std::all_of(outputs->folders.begin(), outputs->folders.end(), is_below_root);
  return is_sound ? std::move(outputs) : std::nullopt;
}

}  // namespace testwake::cache
