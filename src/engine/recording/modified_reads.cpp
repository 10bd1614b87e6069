#include "modified_reads.hpp"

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
  const bool by_content = read.kind == Read::Kind::Content && S_ISREG(before.mode);
  return by_content ? before == now : (before.mode & S_IFMT) == (now.mode & S_IFMT);
}

}  // namespace

std::string modified_on_disk(const Session& session, const ReadStates& states,
                             const Observation& observation) {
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
  return "";
}

}  // namespace testwake::engine
