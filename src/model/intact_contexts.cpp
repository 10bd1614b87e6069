#include "testwake/model/intact_contexts.hpp"

namespace testwake {

std::string_view unit_of_keyed(std::string_view context) {
  const size_t size = context.size() - std::min(context.size(), kKeySign.size() + kKeyDigits);
  return context.substr(size).starts_with(kKeySign) ? context.substr(0, size) : "";
}

std::vector<std::uint32_t> keyed_groups_of(const UnitRecords& records, const UnitPass& pass) {
  std::vector<std::uint32_t> found{pass.group};
  for (size_t at = 0; at < found.size(); ++at) {
    for (const auto need : records.groups[found[at]].needs) {
      if (!unit_of_keyed(records.groups[need].name).empty() && !contains(found, need))
        found.push_back(need);
    }
  }
  found.erase(found.begin());
  return found;
}

void IntactContexts::copy_to(UnitRecords& newer, Strings names) const {
  if (names.empty()) return;
  sort_unique(names);
  const size_t first_copied = newer.groups.size();
  newer.add_older({records.reads, records.groups});
  for (size_t at = 0; at < first_copied; ++at) {
    ReadGroup& group = newer.groups[at];
    if (!std::binary_search(names.begin(), names.end(), group.name)) continue;
    for (const auto* known : {&undecided, &of_reused, &of_others}) {
      if (const auto found = known->find(group.name); found != known->end())
        group = newer.groups[first_copied + found->second];
    }
  }
}

}  // namespace testwake
