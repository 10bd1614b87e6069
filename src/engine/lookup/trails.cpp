#include "trails.hpp"

#include <deque>

#include "testwake/model/intact_contexts.hpp"

namespace testwake::engine {

GroupUsers users_of_groups(const UnitRecords& records) {
  GroupUsers users(records.groups.size());
  for (std::uint32_t at = 0; at < records.groups.size(); ++at) {
    for (const auto need : records.groups[at].needs) users[need].push_back(at);
  }
  return users;
}

std::vector<bool> reads_needed_by(const UnitRecords& records, std::vector<size_t> groups) {
  const auto needed = records.needed_by(std::move(groups));
  std::vector<bool> is_read(records.reads.size());
  for (size_t at = 0; at < needed.size(); ++at) {
    if (!needed[at]) continue;
    for (const auto read : records.groups[at].reads) is_read[read] = true;
  }
  return is_read;
}

Trails::Trails(const UnitRecords& records, const std::vector<bool>& is_wanted)
    : records_(records), next_(records.groups.size(), kNone), read_(records.groups.size(), kNone) {
  const GroupUsers users = users_of_groups(records);
  std::vector<std::uint32_t> reached;
  for (std::uint32_t at = 0; at < records.groups.size(); ++at) {
    const ReadGroup& group = records.groups[at];
    const auto wanted = std::find_if(group.reads.begin(), group.reads.end(),
                                     [&](size_t read) { return is_wanted[read]; });
    if (wanted == group.reads.end()) continue;
    read_[at] = *wanted;
    reached.push_back(at);
  }
  for (size_t at = 0; at < reached.size(); ++at) {
    const std::uint32_t group = reached[at];
    for (const auto user : users[group]) {
      if (read_[user] != kNone) continue;
      read_[user] = read_[group];
      next_[user] = group;
      reached.push_back(user);
    }
  }
}

const Read* Trails::end_of(std::uint32_t group) const {
  return read_[group] == kNone ? nullptr : &records_.reads[read_[group]].read;
}

Strings Trails::chain_from(std::uint32_t group) const {
  Strings chain;
  for (auto at = next_[group]; at != kNone; at = next_[at]) {
    const std::string& name = records_.groups[at].name;
    if (!unit_of_keyed(name).empty()) continue;
    // What follows " #" only tells contexts of one name apart.
    chain.push_back(name.empty() || name == "serving" ? "what the whole run shares"
                                                      : name.substr(0, name.rfind(" #")));
  }
  chain.erase(std::unique(chain.begin(), chain.end()), chain.end());
  return chain;
}

std::vector<std::uint64_t> bits_reached(const UnitRecords& records, const GroupUsers& users,
                                        const std::vector<std::uint64_t>& by_read) {
  std::vector<std::uint64_t> bits(records.groups.size());
  std::vector<bool> is_queued(bits.size());
  std::deque<std::uint32_t> queue;
  const auto add = [&](std::uint32_t group, std::uint64_t more) {
    if ((more & ~bits[group]) == 0) return;
    bits[group] |= more;
    if (!is_queued[group]) queue.push_back(group);
    is_queued[group] = true;
  };
  for (std::uint32_t at = 0; at < bits.size(); ++at) {
    for (const auto read : records.groups[at].reads) add(at, by_read[read]);
  }
  for (; !queue.empty(); queue.pop_front()) {
    const std::uint32_t group = queue.front();
    is_queued[group] = false;
    for (const auto user : users[group]) add(user, bits[group]);
  }
  return bits;
}

}  // namespace testwake::engine
