// Tells which of a run's reads are one project's, where several are built or tested together.
#pragma once

#include "input_set.hpp"
#include "observation.hpp"
#include "run_outputs.hpp"

namespace testwake::engine {

inline bool is_by_a_tool(const Use& use) { return use.by == Use::By::Toolchain; }

// A build that no unit needs is given that context too, but its uses are no mere search.
inline bool is_by_the_search(const Use& use) {
  return use.context == kSearchContext && !(is_by_a_tool(use) && use.incremental);
}

inline bool is_of_content(const Read& read) {
  return read.kind == Read::Kind::Content || read.kind == Read::Kind::Meaning;
}

class ReadOwners {
 public:
  ReadOwners(const Session& session, const Action& action, const TracedRun& run,
             RunOutputs& outputs)
      : session_(session),
        tree_(session.tree()),
        action_(action),
        project_(session.workspace->projects[action.project]),
        run_(run),
        outputs_(outputs),
        own_inputs_(session, action),
        members_inputs_(session, run.members) {}

  RepoPath from_root(std::string_view from_top) const {
    return path::relative(from_top, session_.place.checkout.prefix);
  }
  bool is_own_input(const RepoPath& file) { return own_inputs_.have(file); }
  bool is_members_input(const RepoPath& file) { return members_inputs_.have(file); }

  // Whether the project's tests may depend on this read.
  bool is_own(const Read& read, const TracedPath& traced, const Use& use, bool inside);
  // What the members of a run have in common, even if it lies in another's folder.
  bool is_shared(const Use& use) const;
  // A root's build reads every member. That matters only for those whose output the tests use.
  bool serves_other_members(const RepoPath& file);
  // A runner that searches the workspace, or a compiler that builds the batch's other members,
  // reads files that the project's own tests do not need. They count in its key, but make bad
  // advice.
  bool serves_the_batch(const RepoPath& file, const Use& use);
  bool is_a_units(const Use& use) const;
  bool is_member() const;
  // Whether the package in that folder is built for this project's tests, or by one of them.
  bool is_in_own_build(const RepoPath& owner);
  std::span<const size_t> holders_of(const RepoPath& file);
  // A folder that no project holds is everyone's input, but a new project in it is not.
  bool may_gain_a_project(const RepoPath& folder);
  bool is_in_built_project(const RepoPath& file);
  bool is_test_file(const RepoPath& file);

 private:
  // Test processes may show whose they are. Then only the others' reads have to count for all.
  bool has_marked_test_processes() const;
  bool has_read_a_source_in(const RepoPath& folder) const;
  // What a dependency's compiler reads beyond the dependency's inputs passes on. What its tests
  // read does not.
  bool is_from_own_package(const Read& read, const Use& use);

  const Session& session_;
  const FileTree& tree_;
  const Action& action_;
  const Project& project_;
  const TracedRun& run_;
  RunOutputs& outputs_;
  Inputs own_inputs_;
  Inputs members_inputs_;
  std::optional<Inputs> used_members_;
  std::map<size_t, Inputs> owners_inputs_;
  std::optional<ProjectIndex> index_;
};

}  // namespace testwake::engine
