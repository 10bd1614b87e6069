#include "testwake/git/base.hpp"

#include <fmt/core.h>

#include "default_branches.hpp"
#include "testwake/base/error.hpp"

namespace testwake::git {
namespace {

constexpr std::string_view kDeepen =
    "Pass --fetch, run `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`, or "
    "check out with `fetch-depth: 0`";

struct Tip {
  std::string ref;
  Digest commit;
};

// The remote's branch comes first, so that unpushed commits count and a stale local one does not.
std::optional<Tip> find_tip(const Repository& repository, const std::string& name) {
  const bool is_branch_name = !name.starts_with("HEAD") && !name.starts_with("refs/") &&
                              name.find_first_of("~^@:") == std::string::npos;
  if (is_branch_name) {
    if (const auto remote = repository.commit_of("refs/remotes/origin/" + name)) {
      return Tip{"origin/" + name, *remote};
    }
  }
  const auto local = repository.commit_of(name);
  return local ? std::optional(Tip{name, *local}) : std::nullopt;
}

Tip default_tip(const Repository& repository) {
  for (const char* name : kDefaultBranches) {
    if (auto tip = find_tip(repository, name)) return *tip;
  }
  if (repository.is_shallow()) {
    throw Error(fmt::format("this shallow clone lacks the default branch. {}", kDeepen));
  }
  throw Error(
      "there is no origin/HEAD, main, master or trunk to compare with. Pass --base REF, or set "
      "`base` in registry.toml");
}

Tip named_tip(const Repository& repository, const std::string& wanted) {
  if (wanted.size() > 1 && wanted.find_first_not_of('0') == std::string::npos) {
    throw Error("the base is all zeros, as on a branch's first push. Pass the target branch");
  }
  if (auto tip = find_tip(repository, wanted)) return *tip;
  if (repository.is_shallow()) {
    throw Error(fmt::format("the base '{}' is not in this shallow clone. {}", wanted, kDeepen));
  }
  throw Error(
      fmt::format("the base '{}' names no commit here. Check its spelling, or fetch it", wanted));
}

}  // namespace

FoundBase find_base(const Repository& repository, const std::string& wanted,
                    const std::optional<Digest>& commit) {
  const auto head = commit ? commit : repository.commit_of("HEAD");
  if (!head) throw Error("the repository has no commits yet. Commit once to have a base");
  const Tip tip = wanted.empty() ? default_tip(repository) : named_tip(repository, wanted);
  if (const auto base = repository.merge_base(tip.commit, *head)) {
    return {tip.ref, *base, base == head};
  }
  if (repository.is_shallow()) {
    throw Error(fmt::format("this clone is too shallow to hold the merge base of {} and HEAD. {}",
                            tip.ref, kDeepen));
  }
  throw Error(fmt::format("{} and HEAD share no history. Pass another --base", tip.ref));
}

bool is_unrelated_to_base(const Repository& repository, const std::string& wanted,
                          const Digest& commit) {
  const Tip tip = wanted.empty() ? default_tip(repository) : named_tip(repository, wanted);
  return !repository.is_shallow() && !repository.merge_base(tip.commit, commit);
}

}  // namespace testwake::git
