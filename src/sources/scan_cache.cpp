// Two files hold the scans, so that a run after a small edit rewrites only a small one.
#include "testwake/sources/scan_cache.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "testwake/base/codec.hpp"
#include "testwake/base/version.hpp"

namespace testwake::sources {
namespace {

constexpr size_t kMostRecentEntries = 1024;
// Room for other branches' and older commits' blobs.
constexpr size_t kMostUnusedBytes = size_t{4} << 20U;

// The part of a record before the scan.
std::string_view key_of(std::string_view record) {
  return record.substr(0, static_cast<std::uint8_t>(record.front()) + 2U);
}

// An id is a hash already.
size_t hash_of(std::string_view key) {
  size_t hash = 0;
  std::memcpy(&hash, key.data() + 1, std::min(sizeof hash, key.size() - 1));
  return hash;
}

std::uint32_t tag_of(std::uint64_t hash) { return static_cast<std::uint32_t>(hash >> 32U); }

// Returns the end of the key.
char* write_key(char* out, const Digest& blob, std::uint8_t language) {
  *out++ = static_cast<char>(blob.raw().size());
  out = std::copy(blob.raw().begin(), blob.raw().end(), out);
  *out++ = static_cast<char>(language);
  return out;
}

}  // namespace

ScanCache::ScanCache(StateFolder state, std::string name)
    : state_(std::move(state)),
      settled_file_(std::move(name)),
      recent_file_(settled_file_ + "-recent") {}

void ScanCache::open() {
  if (!slots_.empty()) return;
  load(settled_file_);
  settled_ = entries_.size();
  load(recent_file_);
  saved_ = entries_.size();
  size_t count = entries_.size();
  for (const auto& [thread, records] : offered_) count += records.size();
  entries_.reserve(count);
  index_entries(count);
  for (const auto& [thread, records] : std::exchange(offered_, {})) {
    for (const auto record : records) add_record(record);
  }
}

void ScanCache::load(std::string_view name) {
  auto decoder = Decoder::open(source_version(), *loaded_.emplace_back(state_.load(name)));
  while (decoder && decoder->more()) {
    if (const auto record = decoder->text(); !record.empty()) entries_.push_back({record});
  }
}

void ScanCache::index_entries(size_t room) {
  slots_.assign(std::bit_ceil(room * 2 + 16), {});
  for (size_t entry = 0; entry < entries_.size(); ++entry) insert(entry);
}

void ScanCache::insert(size_t entry) {
  const size_t mask = slots_.size() - 1;
  const size_t hash = hash_of(key_of(entries_[entry].record));
  size_t slot = hash & mask;
  while (slots_[slot].entry != 0) slot = (slot + 1) & mask;
  slots_[slot] = {static_cast<std::uint32_t>(entry + 1), tag_of(hash)};
}

ScanCache::Entry* ScanCache::entry_for(std::string_view key) {
  const size_t mask = slots_.size() - 1;
  const size_t hash = hash_of(key);
  for (size_t slot = hash & mask; slots_[slot].entry != 0; slot = (slot + 1) & mask) {
    if (slots_[slot].tag != tag_of(hash)) continue;
    Entry& entry = entries_[slots_[slot].entry - 1];
    if (entry.record.starts_with(key)) return &entry;
  }
  return nullptr;
}

std::optional<std::string_view> ScanCache::find(const Digest& blob, std::uint8_t language) {
  open();
  std::array<char, sizeof blob + 2> key{};
  const std::string_view wanted(key.data(), write_key(key.data(), blob, language));
  const bool is_next = next_ < entries_.size() && entries_[next_].record.starts_with(wanted);
  Entry* entry = is_next ? &entries_[next_] : entry_for(wanted);
  if (entry == nullptr) return std::nullopt;
  next_ = entry - entries_.data() + 1;
  entry->used = true;
  return entry->record.substr(blob.raw().size() + 2);
}

std::string_view ScanCache::keep(const Digest& blob, std::uint8_t language, std::string_view scan) {
  auto* start = static_cast<char*>(added_.allocate(blob.raw().size() + 2 + scan.size(), 1));
  return {start, std::copy(scan.begin(), scan.end(), write_key(start, blob, language))};
}

void ScanCache::add_record(std::string_view record) {
  if (entry_for(key_of(record)) != nullptr) return;
  entries_.push_back({record, true});
  if (entries_.size() * 2 > slots_.size()) return index_entries(entries_.size());
  insert(entries_.size() - 1);
}

void ScanCache::add(const Digest& blob, std::uint8_t language, std::string_view scan) {
  open();
  add_record(keep(blob, language, scan));
}

void ScanCache::offer(const Digest& blob, std::uint8_t language, std::string_view scan) {
  const std::lock_guard lock(offering_);
  offered_[std::this_thread::get_id()].push_back(keep(blob, language, scan));
}

void ScanCache::save() {
  if (saved_ == entries_.size()) return;
  saved_ = entries_.size();
  if (entries_.size() - settled_ > kMostRecentEntries) save_all();
  std::vector<std::string_view> recent;
  for (size_t at = settled_; at < entries_.size(); ++at) recent.push_back(entries_[at].record);
  state_.save(recent_file_, sealed_texts(source_version(), std::move(recent)));
}

// Keeps all that this process used, and the newest of the rest.
void ScanCache::save_all() {
  size_t oldest_kept = entries_.size();
  for (size_t unused = 0; oldest_kept > 0 && unused < kMostUnusedBytes;) {
    const Entry& entry = entries_[--oldest_kept];
    if (!entry.used) unused += entry.record.size();
  }
  std::vector<std::string_view> all;
  for (size_t at = 0; at < entries_.size(); ++at) {
    const Entry& entry = entries_[at];
    if (entry.used || at >= oldest_kept) all.push_back(entry.record);
  }
  if (saving_.valid()) saving_.get();
  saving_ = std::async(std::launch::async,
                       [this, bytes = sealed_texts(source_version(), std::move(all))] {
                         state_.save(settled_file_, bytes);
                       });
  settled_ = entries_.size();
}

}  // namespace testwake::sources
