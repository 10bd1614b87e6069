#include "snapshot.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <atomic>
#include <mutex>

#include "testwake/base/codec.hpp"
#include "testwake/base/parallel.hpp"

namespace testwake::git {
namespace {

using Item = FolderRecord::Item;

constexpr std::string_view kSnapshotName = "snapshot";
// A larger file is not held in memory.
constexpr std::uint64_t kLargestHeld = 1U << 20U;

// Each text is a FolderRecord.
std::string_view snapshot_format(HashKind kind) {
  return kind == HashKind::Sha1 ? "testwake snapshot 2 sha1" : "testwake snapshot 2 sha256";
}

class FileReader {
 public:
  FileReader(const Checkout& checkout, WorkTree::Reader reader)
      : top_(checkout.top),
        opened_top_(open(top_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)),
        kind_(checkout.repository ? checkout.repository->hash_kind() : HashKind::Sha1),
        reader_(std::move(reader)) {}

  HashKind kind() const { return kind_; }

  Descriptor open_folder(std::string_view folder) const {
    return Descriptor(openat(opened_top_.get(), path::display(folder).c_str(),
                             O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  }

  // `file` has a zero after it, and `folder` holds it. Nothing if it cannot be read.
  std::optional<Digest> id_of(const Descriptor& folder, std::string_view file,
                              const FileStamp& stamp) const {
    if (S_ISLNK(stamp.mode)) {
      const std::string target = files::link_target(path::join(top_, file)).value_or("");
      return blob_hasher(kind_, target.size()).bytes(target).finish();
    }
    const Descriptor opened(openat(folder.get(), path::name(file).data(),
                                   O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    thread_local std::string held;
    held.clear();
    const bool holds = reader_ && stamp.size <= kLargestHeld;
    Hasher hasher = blob_hasher(kind_, stamp.size);
    const auto add = [&](std::string_view chunk) {
      hasher.bytes(chunk);
      if (holds) held += chunk;
    };
    if (!opened || !files::read_chunks(opened.get(), add, 0, stamp.size)) return std::nullopt;
    const Digest id = hasher.finish();
    if (holds) reader_({file, id, kind_of_git_mode(stamp.mode)}, held);
    return id;
  }

 private:
  const std::string& top_;
  Descriptor opened_top_;
  HashKind kind_;
  WorkTree::Reader reader_;
};

// Gives ids to the files that a scan found new or changed.
class Identifier {
 public:
  Identifier(const FileReader& reader, const ScanClock& clock) : reader_(reader), clock_(clock) {}

  // Right after their stat, the kernel finds files much sooner. The rest wait, so that one large
  // folder does not keep to one thread.
  void take_a_batch(DiskFolder& folder, const Descriptor& opened) {
    auto& places = folder.unidentified;
    const size_t count = std::min(places.size(), kFilesInBatch);
    identify(folder.record, opened, std::span(places).last(count));
    places.resize(places.size() - count);
  }

  void take_the_rest(DiskListing& disk) {
    std::vector<std::pair<FolderRecord*, Places>> batches;
    for (auto& folder : disk.folders) {
      if (folder.record.is_changed()) cost_ += kCostOfOpening + folder.record.bytes().size();
      for (Places rest = folder.unidentified; !rest.empty();) {
        batches.emplace_back(&folder.record, rest.first(std::min(rest.size(), kFilesInBatch)));
        rest = rest.subspan(batches.back().second.size());
      }
    }
    parallel_for(batches.size(), [&](size_t next) {
      const auto [record, places] = batches[next];
      identify(*record, reader_.open_folder(record->path()), places);
    });
  }

  // About how many bytes of the snapshot could be written in the time that all this took.
  std::uint64_t cost() const { return cost_; }

 private:
  using Places = std::span<const std::uint32_t>;

  static constexpr std::uint64_t kCostOfOpening = 8192;
  static constexpr size_t kFilesInBatch = 64;

  void identify(FolderRecord& record, const Descriptor& folder, Places places) {
    // Read before the files are: any later write then gives a settled file another stamp.
    const std::int64_t now = clock_();
    std::uint64_t cost = 0;
    for (const std::uint32_t at : places) {
      Item item = record.item(at);
      const auto id = reader_.id_of(folder, record.path_of(item), item.stamp);
      // One that cannot be read gets an id that nothing else has.
      item.id =
          id ? *id : Digest::from_raw(fmt::format("?{}", wall_clock_ns() % 1'000'000'000'000'000));
      item.settled = id && item.stamp.settled_at(now);
      record.set(at, item);
      cost += kCostOfOpening + item.stamp.size;
    }
    cost_ += cost;
  }

  const FileReader& reader_;
  const ScanClock& clock_;
  std::atomic<std::uint64_t> cost_ = 0;
};

std::vector<std::string_view> records_of(const DiskListing& disk) {
  std::vector<std::string_view> records;
  for (const auto& folder : disk.folders) {
    if (!folder.record.bytes().empty()) records.push_back(folder.record.bytes());
  }
  return records;
}

}  // namespace

DiskListing take_snapshot(const Checkout& checkout, const WorkTree::Reader& reader) {
  // After a small edit, learning it again for this many runs costs less than one rewrite.
  constexpr std::uint64_t kRunsForOneSave = 16;
  const StateFolder state = checkout.repository ? checkout.repository->state() : StateFolder();
  const FileReader file_reader(checkout, reader);
  const auto format = snapshot_format(file_reader.kind());
  const auto stored = state.load(kSnapshotName);
  std::vector<std::string_view> earlier;
  for (auto in = Decoder::open(format, *stored); in && in->more();) earlier.push_back(in->text());

  std::once_flag asked;
  std::int64_t now = 0;
  const ScanClock clock = [&] {
    std::call_once(asked, [&] { now = state.clock_ns(); });
    return now;
  };
  Identifier identifier(file_reader, clock);
  DiskListing disk =
      scan_disk(checkout, earlier, clock, std::bind_front(&Identifier::take_a_batch, &identifier));
  disk.storage = stored;
  identifier.take_the_rest(disk);
  if (identifier.cost() * kRunsForOneSave > stored->size() || earlier.empty()) {
    disk.saving =
        std::async(std::launch::async, [state, bytes = sealed_texts(format, records_of(disk))] {
          state.save(kSnapshotName, bytes);
        });
  }
  return disk;
}

DiskListing update_snapshot(const Checkout& checkout, const DiskListing& earlier,
                            const FolderTest& may_differ) {
  const StateFolder state = checkout.repository ? checkout.repository->state() : StateFolder();
  const ScanClock clock = [now = state.clock_ns()] { return now; };
  DiskListing disk = rescan_disk(checkout, earlier, may_differ, clock);
  const FileReader reader(checkout, nullptr);
  Identifier(reader, clock).take_the_rest(disk);
  return disk;
}

Strings modified_since(const Checkout& checkout, const DiskListing& snapshot,
                       const FolderTest& wanted) {
  const FileReader reader(checkout, nullptr);
  Strings modified;
  std::vector<std::pair<std::string_view, FileStamp>> before;
  before.reserve(snapshot.file_count);
  snapshot.for_each_file([&](std::string_view file, const Item& item) {
    before.emplace_back(file, item.stamp);
    if (!item.settled && !item.id.empty() && (!wanted || wanted(path::parent(file))) &&
        reader.id_of(reader.open_folder(path::parent(file)), file, item.stamp) != item.id)
      modified.emplace_back(file);
  });
  auto old = before.begin();
  const ScanClock never = [] { return 0; };
  const DiskListing now = wanted ? rescan_disk(checkout, snapshot, wanted, never)
                                 : scan_disk(checkout, records_of(snapshot), never);
  now.for_each_file([&](std::string_view file, const Item& item) {
    for (; old != before.end() && old->first < file; ++old) modified.emplace_back(old->first);
    const bool known = old != before.end() && old->first == file;
    if (!known || old->second != item.stamp) modified.emplace_back(file);
    if (known) ++old;
  });
  for (; old != before.end(); ++old) modified.emplace_back(old->first);
  return modified;
}

}  // namespace testwake::git
