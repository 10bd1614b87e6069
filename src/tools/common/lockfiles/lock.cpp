#include "lock.hpp"

#include <fmt/format.h>

#include <numeric>

#include "testwake/base/error.hpp"
#include "testwake/base/text.hpp"

namespace testwake::tools {
namespace {

// No format has a key with a line break in it.
std::string installed_key(std::string_view name) { return fmt::format("installed\n{}", name); }

}  // namespace

EntryId Lock::add(std::string_view content) {
  entries_.push_back({Digest::of(content)});
  arcs_.emplace_back();
  return entries_.size() - 1;
}

EntryId Lock::add_junction(std::string_view content) {
  const EntryId entry = add(content);
  entries_[entry].is_junction = true;
  return entry;
}

void Lock::link(EntryId from, EntryId to, std::string label) {
  arcs_[from].push_back(to);
  entries_[from].labels.push_back(std::move(label));
}

Member& Lock::add_member(const RepoPath& folder, EntryId exported, std::string_view development) {
  expect_plausible(folder);
  const auto [member, is_new] = members.try_emplace(folder);
  if (!is_new) throw Error(fmt::format("it lists '{}' twice", path::display(folder)));
  member->second = {exported, add(fmt::format("development\n{}\n{}", folder, development))};
  return member->second;
}

void Lock::index(const std::string& key, EntryId entry) {
  Indexed& known = index_.try_emplace(key, Indexed{entry}).first->second;
  if (known.entry == entry) return;
  if (!known.is_several) {
    const EntryId all = add_junction(key);
    link(all, known.entry);
    known = {all, true};
  }
  const auto& listed = arcs_[known.entry];
  if (listed.back() != entry) link(known.entry, entry);
}

std::optional<EntryId> Lock::find(const std::string& key) const {
  const auto found = index_.find(key);
  return found == index_.end() ? std::nullopt : std::optional(found->second.entry);
}

EntryId Lock::at(const std::string& key) const {
  if (const auto found = find(key)) return *found;
  throw Error(fmt::format("it has no entry for '{}'", key));
}

void Lock::install(std::string_view name, EntryId entry) { index(installed_key(name), entry); }

std::optional<EntryId> Lock::installed(std::string_view name) const {
  return find(installed_key(name));
}

void Lock::share_unreached() {
  std::vector<EntryId> starts{kCommon};
  for (const auto& [folder, member] : members) {
    starts.insert(starts.end(), {member.exported, member.development});
  }
  const std::vector<bool> reached = reachable(arcs_, std::move(starts));
  for (EntryId entry = 0; entry < entries_.size(); ++entry) {
    if (!reached[entry] && !entries_[entry].is_junction) link(kCommon, entry);
  }
}

// An arc within the cycle has no finished digest to go by, so its target's content names it.
Digest Lock::digest_in_cycle(EntryId entry, const std::vector<Digest>& finished) const {
  Strings arcs;
  for (size_t at = 0; at < arcs_[entry].size(); ++at) {
    const EntryId target = arcs_[entry][at];
    const Digest& known = finished[target].empty() ? entries_[target].content : finished[target];
    arcs.push_back(std::string(known.raw()) + entries_[entry].labels[at]);
  }
  sort_unique(arcs);
  Hasher hasher;
  hasher.field(entries_[entry].content.raw());
  for (const auto& arc : arcs) hasher.field(arc);
  return hasher.finish();
}

std::vector<Digest> Lock::seal() {
  share_unreached();
  std::vector<EntryId> all(entries_.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<Digest> finished(entries_.size());
  for (const auto& cycle : components(arcs_, all)) {
    std::vector<Digest> own;
    own.reserve(cycle.size());
    for (const EntryId entry : cycle) own.push_back(digest_in_cycle(entry, finished));
    const Digest whole = cycle.size() == 1 ? Digest() : digest_of_set(own);
    for (size_t at = 0; at < cycle.size(); ++at) {
      finished[cycle[at]] =
          whole.empty() ? own[at] : Hasher().field(whole.raw()).field(own[at].raw()).finish();
    }
  }
  return finished;
}

void expect_plausible(std::string_view name) {
  constexpr size_t kLongestName = 1024;
  if (name.size() <= kLongestName) return;
  throw Error(fmt::format("'{:.40}' starts a name that is longer than the limit of {} bytes", name,
                          kLongestName));
}

Digest digest_of_set(std::vector<Digest> digests) {
  sort_unique(digests);
  Hasher hasher;
  for (const auto& digest : digests) hasher.field(digest.raw());
  return hasher.finish();
}

}  // namespace testwake::tools
