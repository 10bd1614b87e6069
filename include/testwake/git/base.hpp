#pragma once

#include <optional>
#include <string>

#include "testwake/git/repository.hpp"

namespace testwake::git {

struct FoundBase {
  std::string ref;
  Digest commit;
  // HEAD has no commits beyond it.
  bool is_head = false;
};

// The remotes that a base is sought on, best first: those that the default branch follows, and
// `origin`. With neither, all of them. Never empty.
Strings base_remotes(const Repository& repository);

// The merge base of HEAD and `wanted`, or of HEAD and the default branch if `wanted` is empty.
// Throws Error with the cause and the cure.
// `commit` takes the place of HEAD.
FoundBase find_base(const Repository& repository, const std::string& wanted,
                    const std::optional<Digest>& commit = std::nullopt);

// The same branch, with its tip in place of a merge base. Throws Error.
FoundBase find_base_tip(const Repository& repository, const std::string& wanted);
// A revision, or else a remote's branch of that name.
std::optional<Digest> find_branch(const Repository& repository, const std::string& name);

// Whether the commit has a history of its own, as notes and a branch of built pages do. Throws
// Error.
bool is_unrelated_to_base(const Repository& repository, const std::string& wanted,
                          const Digest& commit);

}  // namespace testwake::git
