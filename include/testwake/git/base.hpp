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

// The merge base of HEAD and `wanted`, or of HEAD and the default branch if `wanted` is empty.
// Throws Error with the cause and the cure.
// `commit` takes the place of HEAD.
FoundBase find_base(const Repository& repository, const std::string& wanted,
                    const std::optional<Digest>& commit = std::nullopt);

}  // namespace testwake::git
