// Finds the skipped tests that read or look for a file which a run has left or removed.
#pragma once

#include "../lookup/read_states.hpp"
#include "testwake/model/trace.hpp"
#include "testwake/policy/wake.hpp"

namespace testwake::engine {

struct DisturbedReader {
  size_t action = 0;
  RepoPath file;
  bool was_removed = false;
  // A lookup goes by the scan from before the run, and would not see the change.
  bool is_hidden_from_lookup = false;
};

class LeftFiles {
 public:
  LeftFiles(const Session& session, Fingerprinter& fingerprinter, const Plan& plan)
      : session_(session), fingerprinter_(fingerprinter), plan_(plan) {}

  // One for each test action. `written_back` are listed files that have their old bytes.
  std::vector<DisturbedReader> readers_after(const Trace& trace,
                                             const std::vector<RepoPath>& written_back);

  // Installed files and those outside the repository are too many to go through after each command.
  // So their lists are compared once, before and after a round.
  void remember_lists();
  bool has_changed_list();
  std::vector<DisturbedReader> readers_of_changed_lists();

 private:
  struct Change {
    policy::Disturbance disturbance;
    RepoPath file;
    bool was_removed = false;
  };
  struct Changes {
    std::map<RepoPath, Change, std::less<>> at_path;
    // By folder: the names that came or went.
    std::multimap<RepoPath, Change, std::less<>> in_folder;
  };

  Changes changes_in(const Trace& trace, const std::vector<RepoPath>& written_back) const;
  enum class Skipped : std::uint8_t { Nothing, Units, All };
  Skipped skipped_of(size_t action) const;
  const std::vector<SeenRead>* skipped_reads(size_t action);
  std::vector<SeenRead> recorded_reads(size_t action) const;
  std::optional<DisturbedReader> disturbed(size_t action, const std::vector<SeenRead>& reads,
                                           const Changes& changes, ReadStates& states) const;

  const Session& session_;
  Fingerprinter& fingerprinter_;
  const Plan& plan_;
  // By action, sorted. A read's state is nothing unless it is known.
  std::map<size_t, std::vector<SeenRead>> recorded_;
  // By action.
  std::multimap<size_t, SeenRead> lists_;
};

}  // namespace testwake::engine
