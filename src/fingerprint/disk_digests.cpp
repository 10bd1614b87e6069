#include "testwake/fingerprint/disk_digests.hpp"

#include "testwake/base/codec.hpp"

namespace testwake::fingerprint {
namespace {

// Records of path, stamp and digest.
constexpr std::string_view kFormat = "testwake unlisted 2";
// Past this, records that a run did not use are dropped.
constexpr size_t kMostRecords = 20'000;
// Larger files are programs or data, and are not held in memory to be filtered.
constexpr std::uint64_t kLargestFiltered = 16U << 20U;

std::optional<Digest> read_digest(const std::string& path, const FileStamp& stamp,
                                  const DiskDigests::Filter& filter) {
  if (filter && stamp.size <= kLargestFiltered) {
    auto content = files::read(path);
    return content ? std::optional(Digest::of(filter(std::move(*content)))) : std::nullopt;
  }
  Hasher hasher;
  const Descriptor file = files::open_to_read(path);
  const auto add = [&](std::string_view chunk) { hasher.bytes(chunk); };
  if (!files::read_chunks(file.get(), add, 0, stamp.size) || !file) return std::nullopt;
  return hasher.finish();
}

}  // namespace

DiskDigests::DiskDigests(StateFolder state, std::string name)
    : state_(std::move(state)), name_(std::move(name)) {}

void DiskDigests::load() {
  const auto bytes = state_.load(name_);
  for (auto in = Decoder::open(kFormat, *bytes); in && in->more();) {
    std::string path(in->text());
    records_.emplace(std::move(path), Record{in->stamp(), in->digest()});
  }
}

Digest DiskDigests::of(const std::string& path, const Filter& filter) {
  const auto stamp = files::stamp(path);
  return stamp && S_ISREG(stamp->mode) ? of_stamped(path, *stamp, filter) : Digest();
}

Digest DiskDigests::of_stamped(const std::string& path, const FileStamp& stamp,
                               const Filter& filter) {
  std::call_once(loaded_, [&] { load(); });
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = records_.find(path);
        known != records_.end() && known->second.stamp == stamp) {
      known->second.used = true;
      return known->second.digest;
    }
  }
  const bool settled = stamp.settled_at(wall_clock_ns());
  const auto digest = read_digest(path, stamp, filter);
  if (!digest) {
    // A program may be run but not read; its stamp then stands for its content.
    Encoder unreadable("unreadable");
    return Digest::of(std::move(unreadable.stamp(stamp)).seal());
  }
  if (settled) {
    const std::lock_guard lock(mutex_);
    records_[path] = {stamp, *digest, true};
    learned_ = true;
  }
  return *digest;
}

void DiskDigests::save() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(learned_, false)) return;
  Encoder out(kFormat);
  for (const auto& [path, record] : records_) {
    if (record.used || records_.size() <= kMostRecords) {
      out.text(path).stamp(record.stamp).digest(record.digest);
    }
  }
  state_.save(name_, std::move(out).seal());
}

}  // namespace testwake::fingerprint
