// What recorded reads would give now.
#pragma once

#include <unordered_map>

#include "testwake/engine/fingerprinter.hpp"

namespace testwake::engine {

// It remembers what it has looked at, so one serves one moment.
class ReadStates {
 public:
  ReadStates(const Session& session, Fingerprinter& fingerprinter)
      : session_(session), fingerprinter_(fingerprinter) {}

  std::vector<SeenRead> of(const Project& project, const ReadSet& reads);
  // Lists the folders that these sets name, on all cores.
  void list_ahead(const std::vector<const ReadSet*>& sets);
  // What each would give now, in the order given. A read may be there more than once.
  std::vector<Digest> again(const Project& project, const std::vector<SeenRead>& seen);
  // Those that would now give something else.
  ReadSet changed(const Project& project, const std::vector<SeenRead>& seen);
  // What to name as the cause, for a read that would give something else now.
  std::string cause_of_change(const SeenRead& seen);
  ReadLists& lists() { return fingerprinter_.lists(); }
  Outlines& outlines() { return fingerprinter_.outlines(); }
  // Without tool state and the set's outputs.
  Strings shown_names(const RepoPath& folder, Strings names, const ReadSet& reads) const;

 private:
  struct Listing {
    Strings names;
    Digest digest;
    // The reads by which a set would call one of the names its own output.
    ReadSet unlisted;
  };

  Digest digest_of_entries(const RepoPath& folder, Strings names) const;
  Listing list(const RepoPath& folder) const;
  Digest listing_state(const RepoPath& folder, const ReadSet& reads);
  Digest state_of(const Project& project, const Read& read, const ReadSet& reads);
  Digest own_state(const Read& read);
  Digest file_state(const Read& read);
  Digest search_state(const Read& read, const ReadSet& reads);
  Digest tree_state(const RepoPath& folder) const;
  Digest git_state(const std::string& name);
  Strings listed_names(const RepoPath& folder) const;

  const Session& session_;
  Fingerprinter& fingerprinter_;
  std::map<Read, Digest> known_;
  std::unordered_map<RepoPath, Listing> listings_;
};

}  // namespace testwake::engine
