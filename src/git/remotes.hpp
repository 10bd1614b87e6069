// Which remote, and which of its branches, a base is taken from.
#pragma once

#include "testwake/git/repository.hpp"

namespace testwake::git {

struct RemoteBranch {
  std::string remote;
  std::string branch;

  std::string ref() const { return remote + '/' + branch; }
};

struct Tip {
  std::string ref;
  Digest commit;
};

// Where a branch of this name is sought, best first. They need not exist.
std::vector<RemoteBranch> remote_branches_for(const Repository& repository,
                                              const std::string& name);
// `upstream/main` as its two parts, if it starts with a remote's name.
std::optional<RemoteBranch> split_remote_ref(const Repository& repository, std::string_view ref);

// A branch's name means the remote's branch, so that unpushed commits count and a stale local
// branch does not.
std::optional<Tip> find_tip(const Repository& repository, const std::string& name);
std::optional<Tip> find_default_tip(const Repository& repository);

}  // namespace testwake::git
