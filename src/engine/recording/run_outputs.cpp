#include "run_outputs.hpp"
#include "../lookup/search_states.hpp"

namespace testwake::engine {

bool was_used(const TracedPath& traced, Use::Way way) {
  return std::any_of(traced.uses.begin(), traced.uses.end(),
                     [&](const Use& use) { return use.way == way; });
}

RunOutputs::RunOutputs(const Session& session, const TracedRun& run, const Action& action)
    : session_(session) {
  for (const auto& build : run.builds) add_written(*build, true);
  add_written(*run.own, !action.is_test());
}

// A file that tests read and then rewrite is an input that was modified during the run. A build may
// do that freely.
void RunOutputs::add_written(const Trace& trace, bool of_build) {
  const FileTree& tree = session_.tree();
  for (const auto& [from_top, traced] : trace.paths) {
    const bool was_read = traced.first_seen && was_used(traced, Use::Way::Read);
    if (!traced.written || (was_read && !of_build)) continue;
    const RepoPath file = path::relative(from_top, session_.place.checkout.prefix);
    if (tree.has_file(file) || tree.has_folder(file)) continue;
    files_.insert(file);
    for (const auto folder : path::ancestors(file)) {
      if (!tree.has_folder(folder)) folders_.emplace(folder);
    }
  }
}

bool RunOutputs::has(const RepoPath& file) const {
  const git::Checkout& checkout = session_.place.checkout;
  const auto above = path::ancestors(file);
  return files_.contains(file) ||
         std::any_of(above.begin(), above.end(),
                     [&](std::string_view folder) { return files_.contains(folder); }) ||
         contains(checkout.own_output, path::join(checkout.prefix, file));
}

void RunOutputs::add_listed_to(ReadSet& reads) const {
  sort_unique(reads);
  const ReadSet listed = reads;
  std::vector<Search> searches;
  for (const auto& read : listed) {
    if (read.kind == Read::Kind::Search) searches.emplace_back(read);
  }
  for (const auto* outputs : {&files_, &folders_}) {
    for (const auto& output : *outputs) {
      const Read listing{RepoPath(path::parent(output)), Read::Kind::Names};
      // A search passes over an output's whole folder, so the topmost is enough.
      const auto is_searched = [&](const Search& search) {
        return path::within(output, search.folder()) && !folders_.contains(listing.path);
      };
      if (std::binary_search(listed.begin(), listed.end(), listing) ||
          std::ranges::any_of(searches, is_searched))
        reads.push_back({output, Read::Kind::Output});
    }
  }
  sort_unique(reads);
}

}  // namespace testwake::engine
