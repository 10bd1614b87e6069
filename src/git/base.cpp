#include "testwake/git/base.hpp"

#include <fmt/format.h>

#include "remotes.hpp"
#include "testwake/base/error.hpp"

namespace testwake::git {
namespace {

std::string how_to_deepen(const Repository& repository) {
  return fmt::format(
      "Pass --fetch, run `git fetch --unshallow {0} '+refs/heads/*:refs/remotes/{0}/*'`, or check "
      "out with `fetch-depth: 0`",
      base_remotes(repository).front());
}

Tip default_tip(const Repository& repository) {
  if (auto tip = find_default_tip(repository)) return *tip;
  if (repository.is_shallow()) {
    throw Error(
        fmt::format("this shallow clone lacks the default branch. {}", how_to_deepen(repository)));
  }
  throw Error(fmt::format(
      "there is no {}/HEAD, main, master or trunk to compare with. Pass --base REF, or set "
      "`base` in registry.toml",
      base_remotes(repository).front()));
}

Tip named_tip(const Repository& repository, const std::string& wanted) {
  if (wanted.size() > 1 && wanted.find_first_not_of('0') == std::string::npos) {
    throw Error("the base is all zeros, as on a branch's first push. Pass the target branch");
  }
  if (auto tip = find_tip(repository, wanted)) return *tip;
  if (repository.is_shallow()) {
    throw Error(fmt::format("the base '{}' is not in this shallow clone. {}", wanted,
                            how_to_deepen(repository)));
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
                            tip.ref, how_to_deepen(repository)));
  }
  throw Error(fmt::format("{} and HEAD share no history. Pass another --base", tip.ref));
}

FoundBase find_base_tip(const Repository& repository, const std::string& wanted) {
  const Tip tip = wanted.empty() ? default_tip(repository) : named_tip(repository, wanted);
  return {tip.ref, tip.commit};
}

std::optional<Digest> find_branch(const Repository& repository, const std::string& name) {
  if (auto commit = repository.commit_of(name)) return commit;
  const auto tip = find_tip(repository, name);
  return tip ? std::optional(tip->commit) : std::nullopt;
}

bool is_unrelated_to_base(const Repository& repository, const std::string& wanted,
                          const Digest& commit) {
  const Tip tip = wanted.empty() ? default_tip(repository) : named_tip(repository, wanted);
  return !repository.is_shallow() && !repository.merge_base(tip.commit, commit);
}

}  // namespace testwake::git
