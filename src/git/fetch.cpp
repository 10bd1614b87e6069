#include "testwake/git/fetch.hpp"

#include <fmt/format.h>

#include "backend.hpp"
#include "remotes.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/git/base.hpp"

namespace testwake::git {
namespace {

class Fetcher {
 public:
  Fetcher(const Location& location, const Environment& environment)
      : location_(location),
        environment_(without_hook_variables(environment)),
        remotes_(base_remotes(reopened())) {
    const Strings all = reopened().remotes();
    std::erase_if(remotes_, [&](const std::string& remote) { return !contains(all, remote); });
  }

  void run(std::string wanted) const {
    if (wanted.empty()) wanted = default_branch();
    if (wanted.starts_with('-')) return;
    // Of `origin/main~2`, it is `main` that can be fetched.
    const std::string name = wanted.substr(0, wanted.find_first_of("~^"));
    if (!find_tip(reopened(), name)) fetch_ref(name);
    const auto tip = find_tip(reopened(), name);
    if (!tip) return;
    Strings sources = remotes_;
    for (const auto& remote : reopened().remotes()) {
      if (!contains(sources, remote)) sources.push_back(remote);
    }
    if (const auto branch = split_remote_ref(reopened(), tip->ref)) {
      std::erase(sources, branch->remote);
      sources.insert(sources.begin(), branch->remote);
    }
    Strings before;
    for (unsigned depth = 2; !has_merge_base(wanted); depth *= 2) {
      const Strings boundary = boundary_below(tip->commit.hex());
      if (boundary.empty() || boundary == before) return;
      // From the boundary and not from HEAD, which may be a merge that only this clone has.
      fetch_commits(sources, boundary, depth);
      before = boundary;
    }
  }

 private:
  // An open repository does not see what is fetched later.
  Repository reopened() const { return {location_, environment_}; }

  std::string ask(Strings arguments) const {
    return ask_git(location_, environment_, std::move(arguments));
  }

  std::string answer_if_any(Strings arguments) const {
    try {
      return std::string(text::trim(ask(std::move(arguments))));
    } catch (const Error&) {
      return "";
    }
  }

  bool has_merge_base(const std::string& wanted) const {
    const auto tip = find_tip(reopened(), wanted);
    return tip && !answer_if_any({"merge-base", tip->commit.hex(), "HEAD"}).empty();
  }

  // The one that find_base() will take.
  std::string default_branch() const {
    static const Pattern symbolic(R"((?m)^ref: refs/heads/(\S+)\tHEAD$)");
    if (const auto tip = find_default_tip(reopened())) return tip->ref;
    if (remotes_.empty()) throw Error("the repository has no remote");
    const std::string& remote = remotes_.front();
    const std::string listed = ask({"ls-remote", "--symref", "--", remote, "HEAD"});
    const auto match = symbolic.first(listed);
    if (!match) throw Error(remote + " has no default branch. Pass --base REF");
    const RemoteBranch branch{remote, std::string((*match)[1])};
    fetch_branch_or_tag(branch);
    ask({"symbolic-ref", "refs/remotes/" + remote + "/HEAD", "refs/remotes/" + branch.ref()});
    return remote + "/HEAD";
  }

  // A depth would cut a whole clone short.
  unsigned first_depth() const { return shallow_commits().empty() ? 0 : 1; }

  void fetch_ref(std::string name) const {
    if (name.find_first_not_of('0') == std::string::npos) return;
    static const Pattern object_id("^(?:[0-9a-f]{40}|[0-9a-f]{64})$");
    if (object_id.found_in(name)) return fetch_commits(remotes_, {name}, first_depth());
    for (const std::string_view prefix : {"refs/remotes/", "refs/tags/"}) {
      if (name.starts_with(prefix)) name.erase(0, prefix.size());
    }
    const Repository repository = reopened();
    if (const auto named = split_remote_ref(repository, name); named && fetch_branch_or_tag(*named))
      return;
    for (const auto& branch : remote_branches_for(repository, name)) {
      if (contains(repository.remotes(), branch.remote) && fetch_branch_or_tag(branch)) return;
    }
  }

  // False if the remote has neither.
  bool fetch_branch_or_tag(const RemoteBranch& wanted) const {
    const std::string branch = "refs/heads/" + wanted.branch;
    const std::string tag = "refs/tags/" + wanted.branch;
    const std::string listed = ask({"ls-remote", "--", wanted.remote, branch, tag});
    const bool is_branch = contains(text::words(listed), branch);
    if (!is_branch && !contains(text::words(listed), tag)) return false;
    fetch(wanted.remote,
          {is_branch ? fmt::format("+{}:refs/remotes/{}", branch, wanted.ref())
                     : fmt::format("{0}:{0}", tag)},
          first_depth());
    return true;
  }

  // In a fork, one remote has the branch's commits and another has the base's.
  void fetch_commits(const Strings& sources, const Strings& commits, unsigned depth) const {
    if (sources.empty()) throw Error("the repository has no remote");
    try {
      fetch(sources.front(), commits, depth);
    } catch (const Error&) {
      if (sources.size() == 1) throw;
      if (commits.size() == 1)
        return fetch_commits({sources.begin() + 1, sources.end()}, commits, depth);
      for (const auto& commit : commits) fetch_commits(sources, {commit}, depth);
    }
  }

  std::string shallow_commits() const {
    return files::read(location_.common_folder + "/shallow").value_or("");
  }

  // Where the history of HEAD and of `tip` is cut off.
  Strings boundary_below(const std::string& tip) const {
    const std::string shallow = shallow_commits();
    const std::string roots = ask({"rev-list", "--max-parents=0", "HEAD", tip, "--"});
    Strings boundary;
    for (const auto id : text::words(roots)) {
      if (text::has(shallow, id)) boundary.emplace_back(id);
    }
    return boundary;
  }

  void fetch(const std::string& remote, const Strings& wanted, unsigned depth) const {
    Strings arguments{"-c",        "maintenance.auto=false", "fetch", "--quiet",
                      "--no-tags", "--no-recurse-submodules"};
    if (depth > 0) arguments.push_back(fmt::format("--depth={}", depth));
    arguments.insert(arguments.end(), {"--", remote});
    arguments.insert(arguments.end(), wanted.begin(), wanted.end());
    log::debug("git " + text::join(arguments, " "));
    ask(std::move(arguments));
  }

  const Location& location_;
  Environment environment_;
  Strings remotes_;
};

}  // namespace

void fetch_base(const Location& location, const Environment& environment, std::string wanted) {
  Fetcher(location, environment).run(std::move(wanted));
}

}  // namespace testwake::git
