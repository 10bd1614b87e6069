#include "remotes.hpp"

#include <array>

#include "testwake/git/base.hpp"

namespace testwake::git {
namespace {

constexpr std::array<std::string_view, 3> kUsualDefaults{"main", "master", "trunk"};

// Empty if it does not start with the prefix.
std::string after_prefix(const std::optional<std::string>& ref, const std::string& prefix) {
  return ref && ref->starts_with(prefix) ? ref->substr(prefix.size()) : "";
}

// Empty if the clone does not know it.
std::string default_branch_of(const Repository& repository, const std::string& remote) {
  const std::string refs = "refs/remotes/" + remote + '/';
  return after_prefix(repository.symbolic_target(refs + "HEAD"), refs);
}

std::optional<RemoteBranch> upstream_of(const Repository& repository, const std::string& branch) {
  if (branch.empty()) return std::nullopt;
  const auto remote = repository.setting("branch." + branch + ".remote");
  if (!remote || !contains(repository.remotes(), *remote)) return std::nullopt;
  const auto merged =
      after_prefix(repository.setting("branch." + branch + ".merge"), "refs/heads/");
  return merged.empty() ? std::nullopt : std::optional(RemoteBranch{*remote, merged});
}

// The checked-out branch's upstream counts only if it is a default branch. Any other may be the
// branch's own pushed copy, also under another name, and comparing with that would skip its
// commits.
std::vector<RemoteBranch> followed_defaults(const Repository& repository) {
  std::vector<RemoteBranch> found;
  const auto own =
      upstream_of(repository, after_prefix(repository.symbolic_target("HEAD"), "refs/heads/"));
  const std::string origins = default_branch_of(repository, "origin");
  if (own && (contains(kUsualDefaults, own->branch) || own->branch == origins ||
              own->branch == default_branch_of(repository, own->remote))) {
    found.push_back(*own);
  }
  Strings defaults{origins};
  defaults.insert(defaults.end(), kUsualDefaults.begin(), kUsualDefaults.end());
  for (const auto& name : defaults) {
    if (auto upstream = upstream_of(repository, name)) found.push_back(std::move(*upstream));
  }
  return found;
}

Strings remotes_given(const Repository& repository, const std::vector<RemoteBranch>& followed) {
  Strings remotes;
  const auto add = [&](const std::string& remote) {
    if (!contains(remotes, remote)) remotes.push_back(remote);
  };
  for (const auto& each : followed) add(each.remote);
  const Strings all = repository.remotes();
  if (remotes.empty() && !contains(all, "origin")) {
    if (contains(all, "upstream")) add("upstream");
    for (const auto& remote : all) add(remote);
  }
  add("origin");
  return remotes;
}

// A remote that is not `origin` may hold another project, as one for a subtree does.
std::optional<Tip> tip_at(const Repository& repository, const RemoteBranch& branch) {
  const auto commit = repository.commit_of("refs/remotes/" + branch.ref());
  if (!commit) return std::nullopt;
  const bool is_trusted = branch.remote == "origin" || repository.is_shallow();
  const auto head = is_trusted ? std::nullopt : repository.commit_of("HEAD");
  if (head && !repository.merge_base(*commit, *head)) return std::nullopt;
  return Tip{branch.ref(), *commit};
}

std::optional<Tip> local_tip(const Repository& repository, const std::string& name) {
  const auto commit = repository.commit_of(name);
  return commit ? std::optional(Tip{name, *commit}) : std::nullopt;
}

}  // namespace

Strings base_remotes(const Repository& repository) {
  return remotes_given(repository, followed_defaults(repository));
}

std::vector<RemoteBranch> remote_branches_for(const Repository& repository,
                                              const std::string& name) {
  std::vector<RemoteBranch> found;
  // A branch that was started from `origin/main` has that as its upstream, and is not `main`.
  const auto upstream = upstream_of(repository, name);
  if (upstream && (upstream->branch == name || contains(kUsualDefaults, name)))
    found.push_back(*upstream);
  for (const auto& remote : base_remotes(repository)) found.push_back({remote, name});
  return found;
}

std::optional<RemoteBranch> split_remote_ref(const Repository& repository, std::string_view ref) {
  for (const auto& remote : repository.remotes()) {
    if (ref.starts_with(remote + '/'))
      return RemoteBranch{remote, std::string(ref.substr(remote.size() + 1))};
  }
  return std::nullopt;
}

std::optional<Tip> find_tip(const Repository& repository, const std::string& name) {
  const bool is_branch_name = !name.starts_with("HEAD") && !name.starts_with("refs/") &&
                              name.find_first_of("~^@:") == std::string::npos;
  if (!is_branch_name) return local_tip(repository, name);
  for (const auto& branch : remote_branches_for(repository, name)) {
    if (auto tip = tip_at(repository, branch)) return tip;
  }
  return local_tip(repository, name);
}

std::optional<Tip> find_default_tip(const Repository& repository) {
  const auto followed = followed_defaults(repository);
  for (const auto& remote : remotes_given(repository, followed)) {
    Strings branches{"HEAD"};
    for (const auto& each : followed) {
      if (each.remote == remote) branches.push_back(each.branch);
    }
    branches.insert(branches.end(), kUsualDefaults.begin(), kUsualDefaults.end());
    for (const auto& branch : branches) {
      if (auto tip = tip_at(repository, {remote, branch})) return tip;
    }
  }
  for (const auto name : kUsualDefaults) {
    if (auto tip = local_tip(repository, std::string(name))) return tip;
  }
  return std::nullopt;
}

}  // namespace testwake::git
