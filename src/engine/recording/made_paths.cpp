#include "made_paths.hpp"

namespace testwake::engine {

ReadSet conditions_of_made_paths(const Session& session, const Trace& trace, bool is_test) {
  using Kind = Read::Kind;
  const FileTree& tree = session.tree();
  ReadSet reads;
  for (const auto& [from_top, traced] : trace.paths) {
    if (!traced.written) continue;
    const RepoPath file = path::relative(from_top, session.place.checkout.prefix);
    const RepoPath folder(path::parent(file));
    if (tree.has_file(file) || tree.has_folder(file)) continue;
    const auto above = trace.paths.find(path::parent(from_top));
    if (above != trace.paths.end() && above->second.written && !above->second.first_seen) continue;
    if (!folder.empty() && tree.has_folder(folder)) reads.push_back({folder, Kind::Presence});
    // A build may write thousands of files beside its sources, and never looks at most of them.
    if (!is_test && traced.uses.empty()) continue;
    reads.push_back({file, Kind::Tree});
    const bool was_sought = !traced.first_seen && !traced.uses.empty();
    if (was_sought && !files::link_stamp(path::join(session.place.root, file)))
      reads.push_back({file, Kind::Presence});
  }
  sort_unique(reads);
  return reads;
}

}  // namespace testwake::engine
