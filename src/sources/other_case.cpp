#include "other_case.hpp"

namespace testwake::sources {
namespace {

using Entries = std::span<const FileEntry>;

// Of sorted paths that agree before `at`, those that have the letter there.
Entries with_letter(Entries entries, size_t at, char letter) {
  const auto letter_of = [&](const FileEntry& each) {
    return at < each.path.size() ? static_cast<unsigned char>(each.path[at]) : -1;
  };
  const int wanted = static_cast<unsigned char>(letter);
  const auto first = std::partition_point(
      entries.begin(), entries.end(), [&](const auto& each) { return letter_of(each) < wanted; });
  const auto end = std::partition_point(
      first, entries.end(), [&](const auto& each) { return letter_of(each) == wanted; });
  return entries.subspan(first - entries.begin(), end - first);
}

// Each group of paths stands for one spelling of the first `at` letters.
std::vector<Entries> going_on_with(const std::vector<Entries>& groups, size_t at, char letter) {
  constexpr char kCaseBit = 'a' - 'A';
  const char small = static_cast<char>(letter | kCaseBit);
  std::string letters{letter};
  if (small >= 'a' && small <= 'z') letters += static_cast<char>(letter ^ kCaseBit);
  std::vector<Entries> next;
  for (const Entries group : groups) {
    for (const char each : letters) {
      if (const Entries found = with_letter(group, at, each); !found.empty()) next.push_back(found);
    }
  }
  return next;
}

bool has_whole_name(Entries group, size_t size) {
  return group.front().path.size() == size || !with_letter(group, size, '/').empty() ||
         !with_letter(group, size, '.').empty();
}

}  // namespace

std::vector<RepoPath> in_other_case(const FileTree& tree, std::string_view place) {
  if (tree.has_file(place) || tree.has_folder(place)) return {};
  std::vector<RepoPath> found;
  std::vector<Entries> groups{tree.files()};
  for (size_t size = 1; size <= place.size() && !groups.empty(); ++size) {
    groups = going_on_with(groups, size - 1, place[size - 1]);
    // What follows may be a build's output, a pattern, or an extension that a loader replaces.
    if (size < place.size() && place[size] != '/' && place[size] != '.') continue;
    std::vector<RepoPath> longer;
    for (const Entries group : groups) {
      if (has_whole_name(group, size))
        longer.push_back(RepoPath(group.front().path.substr(0, size)).append(place.substr(size)));
    }
    if (!longer.empty()) found = std::move(longer);
  }
  std::erase(found, place);
  return found;
}

}  // namespace testwake::sources
