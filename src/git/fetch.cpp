#include "testwake/git/fetch.hpp"

#include <fmt/core.h>

#include "backend.hpp"
#include "default_branches.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::git {
namespace {

class Fetcher {
 public:
  Fetcher(const Location& location, const Environment& environment)
      : location_(location), environment_(without_hook_variables(environment)) {}

  void run(std::string wanted) const {
    if (wanted.empty()) wanted = default_branch();
    if (wanted.starts_with('-')) return;
    // Of `origin/main~2`, it is `main` that can be fetched.
    const std::string name = wanted.substr(0, wanted.find_first_of("~^"));
    if (commit_named(name).empty()) fetch_ref(name);
    const std::string tip = commit_named(name);
    if (tip.empty()) return;
    Strings before;
    for (unsigned depth = 2; !has_merge_base(wanted); depth *= 2) {
      const Strings boundary = boundary_below(tip);
      if (boundary.empty() || boundary == before) return;
      // From the boundary and not from HEAD, which may be a merge that only this clone has.
      fetch(boundary, depth);
      before = boundary;
    }
  }

 private:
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

  std::string commit_named(const std::string& name) const {
    for (const auto& revision : {"refs/remotes/origin/" + name, name}) {
      if (name.starts_with("HEAD") && revision != name) continue;
      auto id = answer_if_any({"rev-parse", "--verify", "--quiet", revision + "^{commit}"});
      if (!id.empty()) return id;
    }
    return "";
  }

  bool has_merge_base(const std::string& wanted) const {
    const std::string commit = commit_named(wanted);
    return !commit.empty() && !answer_if_any({"merge-base", commit, "HEAD"}).empty();
  }

  // The one that find_base() will take.
  std::string default_branch() const {
    static const Pattern symbolic(R"((?m)^ref: refs/heads/(\S+)\tHEAD$)");
    for (const char* name : kDefaultBranches) {
      if (!commit_named(name).empty()) return name;
    }
    const std::string listed = ask({"ls-remote", "--symref", "origin", "HEAD"});
    const auto match = symbolic.first(listed);
    if (!match) throw Error("origin has no default branch. Pass --base REF");
    const std::string branch((*match)[1]);
    fetch_ref(branch);
    ask({"symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/" + branch});
    return "origin/HEAD";
  }

  void fetch_ref(std::string name) const {
    if (name.find_first_not_of('0') == std::string::npos) return;
    // A depth would cut a whole clone short.
    const unsigned depth = shallow_commits().empty() ? 0 : 1;
    static const Pattern object_id("^(?:[0-9a-f]{40}|[0-9a-f]{64})$");
    if (object_id.found_in(name)) return fetch({name}, depth);
    for (const std::string_view prefix : {"refs/remotes/", "origin/", "refs/tags/"}) {
      if (name.starts_with(prefix)) name.erase(0, prefix.size());
    }
    const std::string branch = "refs/heads/" + name;
    const std::string tag = "refs/tags/" + name;
    const std::string listed = ask({"ls-remote", "origin", branch, tag});
    if (contains(text::words(listed), branch)) {
      fetch({fmt::format("+{}:refs/remotes/origin/{}", branch, name)}, depth);
    } else if (contains(text::words(listed), tag)) {
      fetch({fmt::format("{0}:{0}", tag)}, depth);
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

  void fetch(const Strings& wanted, unsigned depth) const {
    Strings arguments{"-c",        "maintenance.auto=false", "fetch", "--quiet",
                      "--no-tags", "--no-recurse-submodules"};
    if (depth > 0) arguments.push_back(fmt::format("--depth={}", depth));
    arguments.emplace_back("origin");
    arguments.insert(arguments.end(), wanted.begin(), wanted.end());
    log::debug("git " + text::join(arguments, " "));
    ask(std::move(arguments));
  }

  const Location& location_;
  Environment environment_;
};

}  // namespace

void fetch_base(const Location& location, const Environment& environment, std::string wanted) {
  Fetcher(location, environment).run(std::move(wanted));
}

}  // namespace testwake::git
