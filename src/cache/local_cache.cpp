#include "testwake/cache/local_cache.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "notes.hpp"
#include "records.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/fields.hpp"
#include "testwake/base/log.hpp"
#include "testwake/cache/packing.hpp"
#include "testwake/storage/compression.hpp"
#include "unit_codec.hpp"

namespace testwake::cache {
namespace {

constexpr std::string_view kResult = "result";
constexpr std::string_view kAlias = "alias";
constexpr std::string_view kAliasFormat = "testwake alias 1";
constexpr std::string_view kLastRun = "last";
constexpr std::string_view kFileList = "files";
constexpr std::string_view kKnownReads = "reads";
constexpr std::string_view kReadList = "list";
constexpr std::string_view kTriggerReads = "selecting";
constexpr std::string_view kUnitRecords = "units";
constexpr std::string_view kLastUnitId = "subject";
constexpr std::string_view kSuspension = "suspended";
constexpr std::string_view kFailureMark = "failed";
constexpr std::string_view kCounters = "counters";

void warn_of_damage(const storage::FolderStore& store) {
  log::warn(
      fmt::format("the cache in {} has damaged entries; their tests run again", store.folder()));
}

std::string all_of_file(const Descriptor& file) {
  return files::read_part(file.get()).value_or("");
}

}  // namespace

const Digest& this_machine() {
  static const Digest digest = [] {
    utsname system{};
    uname(&system);
    return Hasher()
        .field(system.nodename)
        .field(files::read("/etc/machine-id").value_or(""))
        .finish();
  }();
  return digest;
}

// Some runtimes write these without the capital.
bool tells_of_full_disk(const ChunkSource& words) {
  constexpr size_t kOverlap = 32;
  bool found = false;
  std::string window;
  words([&](std::string_view chunk) {
    window += chunk;
    found |= text::has(window, "o space left on device") || text::has(window, "isk quota exceeded");
    window.erase(0, window.size() - std::min(window.size(), kOverlap));
  });
  return found;
}

// A folder of our own inside the chosen one, so that clearing cannot touch what else is there.
std::string store_folder(const Environment& environment, const std::string& working_folder) {
  constexpr std::string_view kStore = "store-v1";
  if (const std::string& chosen = environment.get("TESTWAKE_CACHE_DIR"); !chosen.empty()) {
    return path::join(path::join(working_folder, chosen), kStore);
  }
  const std::string caches = environment.xdg_folder("XDG_CACHE_HOME", ".cache");
  return caches.empty() ? "" : path::join(caches + "/testwake", kStore);
}

LocalCache::LocalCache(std::string folder, CacheSettings settings, std::string notes_folder)
    : store_(std::move(folder)),
      settings_(std::move(settings)),
      notes_folder_(std::move(notes_folder)) {}

std::optional<Entry> LocalCache::find(const Digest& key) const {
  Digest stored = key;
  Descriptor file = open_passes(key, kResult);
  if (!file) {
    const auto other = open_fields<Digest>(kAliasFormat, all_of_file(open_passes(key, kAlias)));
    if (other) file = open_passes(stored = *other, kResult);
  }
  if (!file) return std::nullopt;
  auto entry = decode(std::move(file));
  if (!entry || entry->key != stored) {
    warn_of_damage(store_);
    return std::nullopt;
  }
  entry->result.age_seconds = static_cast<double>(wall_clock_ns() - entry->stored_ns) / 1e9;
  return entry;
}

void LocalCache::store(Entry entry) {
  entry.stored_ns = wall_clock_ns();
  if (entry.result.status == Status::Failed) entry.machine = this_machine();
  const Digest key = entry.key;
  put(key, kResult, encode(std::move(entry)));
}

void LocalCache::store_alias(const Digest& key, const Digest& other) {
  put(key, kAlias, one_chunk(seal_fields(kAliasFormat, other)));
}

void LocalCache::forget(const Digest& key) const {
  withdraw(key, kResult);
  withdraw(key, kAlias);
}

bool LocalCache::has_failed(const Digest& action_id) const {
  return has_mark(action_id, kFailureMark);
}

void LocalCache::set_failed(const Digest& action_id, bool failed) {
  if (!failed) return clear_mark(action_id, kFailureMark);
  set_mark(action_id, kFailureMark, "testwake failed 1\n");
}

std::optional<LastRun> LocalCache::last_run(const ActionId& action) const {
  return decode_last_run(read(name_of(action), kLastRun));
}

void LocalCache::store_last_run(const ActionId& action, const LastRun& run) {
  put(name_of(action), kLastRun, one_chunk(encode(run)));
}

KnownReads LocalCache::known_reads(const Digest& command) const {
  const std::string bytes = read(command, kKnownReads);
  auto reads = decode_known_reads(bytes);
  if (!reads && !bytes.empty()) warn_of_damage(store_);
  return std::move(reads).value_or(KnownReads());
}

void LocalCache::store_known_reads(const Digest& command, const KnownReads& reads) {
  put(command, kKnownReads, one_chunk(encode(reads)));
}

std::vector<SeenRead> LocalCache::trigger_reads(const ActionId& action) const {
  return decode_seen_reads(read(name_of(action), kTriggerReads));
}

void LocalCache::store_trigger_reads(const ActionId& action, const std::vector<SeenRead>& reads) {
  if (reads.empty()) {
    store_.remove(name_of(action), kTriggerReads);
  } else {
    put(name_of(action), kTriggerReads, one_chunk(encode(reads)));
  }
}

UnitRecords LocalCache::unit_records(const Digest& action_id) const {
  const std::string bytes = all_of_file(open_passes(action_id, kUnitRecords));
  if (bytes.empty()) return {};
  auto records = decode_unit_records(unpacked(bytes, kLargestUnitRecords).value_or(""));
  if (!records) warn_of_damage(store_);
  return std::move(records).value_or(UnitRecords());
}

void LocalCache::update_unit_records(const Digest& action_id, const Project& project,
                                     const std::function<void(UnitRecords&)>& change) {
  bool is_written = false;
  try {
    store_.update(kUnitRecords, [&](const std::string& /*nothing*/) {
      UnitRecords records = unit_records(action_id);
      change(records);
      records.compact();
      is_written = put(action_id, kUnitRecords, one_chunk(packed(encode(records, project.name))));
      return std::string();
    });
  } catch (const Error& error) {
    warn(error.what());
  }
  // Where the new records cannot be written, passes that have failed since must not stay.
  if (!is_written) withdraw(action_id, kUnitRecords);
  put(name_of(project), kLastUnitId, one_chunk(action_id.hex()));
}

std::optional<Digest> LocalCache::last_unit_action_id(const Project& project) const {
  return Digest::from_hex(read(name_of(project), kLastUnitId));
}

bool LocalCache::is_suspended(const Project& project) const {
  return has_mark(name_of(project), kSuspension);
}

// The file is empty, so eviction never needs its room.
void LocalCache::set_suspended(const Project& project, bool suspended) {
  if (!suspended) return clear_mark(name_of(project), kSuspension);
  set_mark(name_of(project), kSuspension, "");
}

std::string LocalCache::read_list(const Digest& name) const { return read(name, kReadList); }

void LocalCache::store_read_list(const Digest& name, std::string_view packed) {
  if (read_list(name) != packed) put(name, kReadList, one_chunk(packed));
}

Digest LocalCache::store_file_list(const FileTree& tree) {
  const std::string list = encode_file_list(tree);
  const Digest name = Digest::of(list);
  put(name, kFileList, storage::compressed(one_chunk(list)));
  return name;
}

std::optional<std::vector<RepoPath>> LocalCache::files_changed_since(const Digest& list,
                                                                     const FileTree& tree) const {
  const auto plain = unpacked(read(list, kFileList), SIZE_MAX);
  return plain ? differences_from(*plain, tree) : std::nullopt;
}

void LocalCache::close(const Usage& usage, const OutputStore& outputs) {
  bytes_written_ += outputs.bytes_written();
  if (const std::string trouble = outputs.trouble(); !trouble.empty()) note_trouble(trouble);
  if (usage.hits + usage.misses + bytes_written_ == 0 && !is_disk_full_) return;
  try {
    store_.update(kCounters, [&](const std::string& stored) {
      Counters counters = decode_counters(stored);
      counters.usage.hits += usage.hits;
      counters.usage.misses += usage.misses;
      counters.usage.seconds_saved += usage.seconds_saved;
      if (counters.bytes) *counters.bytes += std::exchange(bytes_written_, 0);
      // Without these, a run could select less, or take a shared pass that has failed here.
      const Strings lasting{std::string(kTriggerReads), std::string(kFailureMark)};
      // What a killed run wrote is in no count until the next sweep.
      if (!counters.bytes || store_.is_due_for_sweep())
        counters.bytes = store_.shrink_to(UINT64_MAX, lasting);
      if (counters.bytes > settings_.max_size) {
        // Room to spare, so that the next run does not list the whole cache again.
        counters.bytes = store_.shrink_to(settings_.max_size - settings_.max_size / 10, lasting);
      }
      if (is_disk_full_) counters.bytes = store_.shrink_to(*counters.bytes / 2, lasting);
      return encode(counters);
    });
  } catch (const Error& error) {
    warn(error.what());
  }
}

Statistics LocalCache::statistics() const {
  const auto counters = files::read(path::join(store_.folder(), kCounters));
  Statistics found{.folder = store_.folder(),
                   .usage = decode_counters(counters.value_or("")).usage};
  for (const auto& item : store_.items()) {
    found.entries += item.kind == kResult ? 1 : 0;
    found.bytes += item.size;
  }
  return found;
}

size_t LocalCache::clear(const Project* project) const {
  size_t removed = 0;
  for (const auto& item : store_.items()) {
    if (project != nullptr && item.kind == kUnitRecords) {
      const auto plain = unpacked(files::read(item.path).value_or(""), kLargestUnitRecords);
      if (project_of_unit_records(plain.value_or("")) != project->name) continue;
    } else if (project != nullptr) {
      if (item.kind != kResult || project_of_entry(files::open_to_read(item.path)) != project->name)
        continue;
    }
    if (unlink(item.path.c_str()) != 0 && errno != ENOENT) {
      throw Error(fmt::format("cannot remove {}; check the folder's permissions", item.path));
    }
    removed += item.kind == kResult ? 1 : 0;
  }
  if (project != nullptr) {
    store_.remove(name_of(*project), kLastRun);
  } else {
    unlink(path::join(store_.folder(), kCounters).c_str());
  }
  return removed;
}

std::string LocalCache::read(const Digest& name, std::string_view kind) const {
  return all_of_file(store_.open(name, kind));
}

Descriptor LocalCache::open_passes(const Digest& name, std::string_view kind) const {
  Descriptor file = store_.open(name, kind);
  if (!file) return file;
  const std::string entry = store_.path_of(name, kind);
  if (notes::has(notes_folder_, entry)) {
    withdraw(name, kind);
    return Descriptor();
  }
  const bool can_withdraw =
      access(std::string(path::parent(entry)).c_str(), W_OK) == 0 || notes::can_add(notes_folder_);
  return can_withdraw ? std::move(file) : Descriptor();
}

void LocalCache::withdraw(const Digest& name, std::string_view kind) const {
  if (store_.remove(name, kind)) return notes::remove(notes_folder_, store_.path_of(name, kind));
  notes::add(notes_folder_, store_.path_of(name, kind));
}

bool LocalCache::has_mark(const Digest& name, std::string_view kind) const {
  return store_.open(name, kind) || notes::has(notes_folder_, store_.path_of(name, kind));
}

// A full disk still takes an empty file.
void LocalCache::set_mark(const Digest& name, std::string_view kind, std::string_view content) {
  if (put(name, kind, one_chunk(content)) || put(name, kind, one_chunk(""))) return;
  if (notes::add(notes_folder_, store_.path_of(name, kind)) || !exists()) return;
  log::warn(fmt::format(
      "a failure cannot be recorded in {}, so an earlier pass may be replayed later.\nOnce that "
      "can be written, run `testwake --update-cache`.",
      store_.folder()));
}

void LocalCache::clear_mark(const Digest& name, std::string_view kind) const {
  store_.remove(name, kind);
  notes::remove(notes_folder_, store_.path_of(name, kind));
}

bool LocalCache::put(const Digest& name, std::string_view kind, const ChunkSource& content) {
  try {
    bytes_written_ += store_.put(name, kind, content);
    notes::remove(notes_folder_, store_.path_of(name, kind));
    return true;
  } catch (const Error& error) {
    note_trouble(error.what());
    return false;
  }
}

void LocalCache::note_trouble(std::string_view cause) {
  is_disk_full_ |= tells_of_full_disk(one_chunk(cause));
  warn(cause);
}

void LocalCache::warn(std::string_view cause) {
  if (std::exchange(warned_, true)) return;
  log::warn(fmt::format("results are not being cached: {}\nMend that, or set TESTWAKE_CACHE_DIR.",
                        cause));
}

}  // namespace testwake::cache
