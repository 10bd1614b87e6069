#include "modified_reads.hpp"
#include "../lookup/read_lists.hpp"

namespace testwake::engine {
namespace {

bool unchanged(const Session& session, const ReadStates& states, const Read& read,
               const TracedPath& first, const ReadSet& reads) {
  const std::string file = path::join(session.place.root, read.path);
  if (read.kind == Read::Kind::Names) {
    return states.shown_names(read.path, first.names, reads) ==
           states.shown_names(read.path, files::names_in(file), reads);
  }
  if (read.kind == Read::Kind::ListedNames || session.tree().has_file(read.path)) return true;
  const FileStamp before = first.first_seen.value_or(FileStamp{});
  const FileStamp now = files::link_stamp(file).value_or(FileStamp{});
  const bool by_content = read.kind != Read::Kind::Presence && S_ISREG(before.mode);
  return by_content ? before == now : (before.mode & S_IFMT) == (now.mode & S_IFMT);
}

}  // namespace

std::string modified_on_disk(const Session& session, ReadStates& states,
                             const Observation& observation) {
  if (!observation.modified_outside.empty()) return observation.modified_outside;
  for (const auto& seen : observation.lists) {
    if (states.lists().state_of(seen.read) != seen.state) return states.cause_of_change(seen);
  }
  for (const auto& [read, first] : observation.first_seen) {
    if (!unchanged(session, states, read, first, observation.undeclared_reads))
      return path::display(read.path);
  }
  return "";
}

// A file that came and went while the tests ran shows only here.
std::string first_among(const Observation& observation, const std::vector<RepoPath>& modified) {
  for (const auto& [read, first] : observation.first_seen) {
    if (std::binary_search(modified.begin(), modified.end(), read.path))
      return path::display(read.path);
  }
  for (const auto& read : observation.trigger_reads) {
    const auto is_below = [&](const RepoPath& file) { return path::within(file, read.path); };
    const auto found = std::ranges::find_if(modified, is_below);
    if (read.kind == Read::Kind::Tree && found != modified.end()) return *found;
  }
  return "";
}

}  // namespace testwake::engine
