// A worktree of testwake's own, in which branches are merged to be tested. It has no branch, and
// the user's checkout, index and refs are never written.
#pragma once

#include "testwake/git/repository.hpp"

namespace testwake::git {

class TrialWorktree {
 public:
  // Waits for another run's, and clears what a killed run has left. Throws Error.
  TrialWorktree(const Repository& repository, const Digest& base);
  TrialWorktree(const TrialWorktree&) = delete;
  TrialWorktree& operator=(const TrialWorktree&) = delete;
  ~TrialWorktree();

  const std::string& top() const { return location_.top; }
  // Back to the base. Of the files and folders that git ignores, only those stay for which `keeps`
  // holds, given a path from the top. Throws Error.
  void reset(const std::function<bool(const RepoPath&)>& keeps) const;
  // Empty if it is merged. Otherwise the files in conflict, and the worktree is as it was. Throws
  // Error.
  std::vector<RepoPath> merge(const Digest& commit) const;

 private:
  std::string ask(const Location& where, const Strings& arguments) const;
  void remove() const;

  Digest base_;
  Environment environment_;
  Location location_;
  Descriptor lock_;
};

}  // namespace testwake::git
