#include "testwake/model/unit_records.hpp"

#include <map>
#include <unordered_map>

#include "testwake/base/components.hpp"
#include "testwake/model/code_use.hpp"

namespace testwake {
namespace {

// Enough for the branches that one person switches between.
constexpr size_t kMostPassesOfUnit = 4;
// So that deleted tests do not stay for ever.
constexpr std::int64_t kLongestKeptNs = 90LL * 24 * 3600 * 1'000'000'000;
// About what the shared cache takes in one record.
constexpr size_t kComfortableBytes = 12U << 20U;
constexpr std::uint32_t kDropped = UINT32_MAX;

size_t rough_size(const UnitRecords& records) {
  constexpr size_t kFieldBytes = 64;
  size_t bytes = 0;
  constexpr size_t kUseBytes = 12;
  for (const auto& [read, state, age] : records.reads) {
    bytes += read.kind == Read::Kind::Code
                 ? read.path.size() - version_text_of(read).size() + kUseBytes
                 : read.path.size() + kFieldBytes;
  }
  for (const auto& pass : records.passes)
    bytes += pass.name.size() + pass.file.size() + kFieldBytes;
  for (const auto& group : records.groups)
    bytes += group.name.size() + (group.reads.size() + group.needs.size() + 3) * sizeof(uint32_t);
  return bytes;
}

void keep_newest_passes(UnitRecords& records, size_t most) {
  std::unordered_map<std::string, size_t> counts;
  const std::int64_t newest = records.passes.empty() ? 0 : records.passes.front().stored_ns;
  std::erase_if(records.passes, [&](const UnitPass& pass) {
    return ++counts[pass.name] > most || newest - pass.stored_ns > kLongestKeptNs;
  });
}

void drop_unneeded(UnitRecords& records) {
  std::vector<size_t> starts;
  starts.reserve(records.passes.size());
  for (const auto& pass : records.passes) starts.push_back(pass.group);
  const auto needed = records.needed_by(std::move(starts));
  std::vector<std::uint32_t> moved_to(records.groups.size(), kDropped);
  std::vector<ReadGroup> groups;
  for (size_t at = 0; at < needed.size(); ++at) {
    if (!needed[at]) continue;
    moved_to[at] = groups.size();
    groups.push_back(std::move(records.groups[at]));
  }
  std::vector<SeenRead> reads;
  std::vector<std::uint32_t> read_moved_to(records.reads.size(), kDropped);
  std::map<std::pair<Read, Digest>, std::uint32_t> places;
  for (auto& group : groups) {
    for (auto& need : group.needs) need = moved_to[need];
    for (auto& read : group.reads) {
      if (read_moved_to[read] == kDropped) {
        const SeenRead& seen = records.reads[read];
        const auto [place, is_new] = places.try_emplace({seen.read, seen.state}, reads.size());
        if (is_new) reads.push_back(seen);
        read_moved_to[read] = place->second;
      }
      read = read_moved_to[read];
    }
  }
  for (auto& pass : records.passes) pass.group = moved_to[pass.group];
  records.groups = std::move(groups);
  records.reads = std::move(reads);
}

}  // namespace

std::vector<bool> UnitRecords::needed_by(std::vector<size_t> starts) const {
  Adjacency arcs;
  arcs.reserve(groups.size());
  for (const auto& group : groups) arcs.emplace_back(group.needs.begin(), group.needs.end());
  return reachable(arcs, std::move(starts));
}

void UnitRecords::add_older(const UnitRecords& older) {
  if (older.process.stored_ns > process.stored_ns) process = older.process;
  const auto first_read = static_cast<std::uint32_t>(reads.size());
  const auto first_group = static_cast<std::uint32_t>(groups.size());
  reads.insert(reads.end(), older.reads.begin(), older.reads.end());
  for (auto group : older.groups) {
    for (auto& read : group.reads) read += first_read;
    for (auto& need : group.needs) need += first_group;
    groups.push_back(std::move(group));
  }
  for (auto pass : older.passes) {
    pass.group += first_group;
    if (!failed.contains(pass.name)) passes.push_back(std::move(pass));
  }
}

void UnitRecords::compact() {
  keep_newest_passes(*this, kMostPassesOfUnit);
  drop_unneeded(*this);
  if (rough_size(*this) <= kComfortableBytes) return;
  keep_newest_passes(*this, 1);
  drop_unneeded(*this);
}

Digest digest_of_units(Strings names) {
  sort_unique(names);
  Hasher hasher;
  for (const auto& name : names) hasher.field(name);
  return hasher.finish();
}

}  // namespace testwake
