#include <fmt/core.h>
#include <unistd.h>

#include <iostream>

#include "commands.hpp"
#include "test_run.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/platform.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/engine/pushed.hpp"
#include "testwake/git/push_hook.hpp"

namespace testwake::cli {
namespace {

engine::Place place_with_git(const Arguments& arguments, const Environment& environment) {
  engine::Place place = engine::find_place(arguments.request, environment);
  if (!place.checkout.repository) throw Error("there can be no hook, because " + place.no_git);
  return place;
}

// An editor's git may have another PATH, so a hook that is only this machine's falls back on a
// path.
std::string hook_command(const git::Checkout& checkout) {
  const std::string& own = platform::own_program();
  const std::string program =
      own.empty() || git::is_push_hook_shared(*checkout.repository)
          ? "testwake"
          : fmt::format("\"$(command -v testwake || printf %s {})\"", shell::quote(own));
  return fmt::format("{} hook run{}", program,
                     checkout.prefix.empty() ? "" : " -C " + shell::quote(checkout.prefix));
}

// git gives "LOCAL-REF LOCAL-ID REMOTE-REF REMOTE-ID" for each ref. pre-commit keeps those to
// itself.
Strings pushed_revisions(const Environment& environment) {
  if (const std::string& last = environment.get("PRE_COMMIT_TO_REF"); !last.empty()) return {last};
  if (const std::string& branch = environment.get("PRE_COMMIT_LOCAL_BRANCH"); !branch.empty())
    return {branch};
  std::string input;
  if (isatty(STDIN_FILENO) == 0) input.assign(std::istreambuf_iterator<char>(std::cin), {});
  if (text::trim(input).empty()) return {"HEAD"};
  Strings revisions;
  for (const auto line : text::split(input, '\n')) {
    const auto words = text::words(line);
    // The local ref is as it was typed, and may hold spaces.
    const auto id = words.size() < 4 ? "" : words[words.size() - 3];
    if (id.empty() || !Digest::from_hex(id)) {
      throw Error(fmt::format("'{}' is not a line that git gives a pre-push hook", line));
    }
    const bool is_deletion = id.find_first_not_of('0') == std::string_view::npos;
    if (!is_deletion && !contains(revisions, id)) revisions.emplace_back(id);
  }
  return revisions;
}

int refuse(const std::vector<engine::Discrepancy>& found, const std::string& cause,
           std::string_view cure) {
  constexpr size_t kMostListed = 10;
  std::string message = cause + ':';
  for (size_t at = 0; at < found.size() && at < kMostListed; ++at)
    message += fmt::format("\n{}, an input of {}", found[at].file, found[at].project);
  if (found.size() > kMostListed)
    message += fmt::format("\nand inputs of {} more", found.size() - kMostListed);
  log::error(fmt::format("{}\n{}, or push untested with `git push --no-verify`.", message, cure));
  return kFailed;
}

int judge_commit(const Arguments& arguments, const Environment& environment, const Digest& commit,
                 bool is_head) {
  engine::Request request = arguments.request;
  request.commit = commit;
  report::Terminal terminal(people_descriptor(arguments), environment);
  TestRun run(arguments, std::move(request), environment, terminal);
  if (const auto found = engine::discrepancies_before(run.session(), run.plan()); !found.empty()) {
    return refuse(found,
                  fmt::format("tests here would not be those of the pushed commit {:.10}. These "
                              "differ from it",
                              commit.hex()),
                  is_head ? "Commit, stash or ignore them" : "Check that commit out");
  }
  if (const auto found = engine::changes_not_checked_out(run.session(), run.plan()); !found.empty())
    return refuse(found, "the commit changes what is not checked out", "Check these out");
  if (const int code = run.run(); code != kPassed) return code;
  const auto edited = engine::discrepancies_after(run.session(), run.plan(), run.outcome());
  return edited.empty() ? kPassed
                        : refuse(edited, "these were edited while the tests ran", "Push again");
}

}  // namespace

int run_hook_install(const Arguments& arguments, const Environment& environment) {
  const engine::Place place = place_with_git(arguments, environment);
  const git::Repository& repository = *place.checkout.repository;
  report::Terminal terminal(STDOUT_FILENO, environment);
  terminal.line(
      terminal.styled(git::install_push_hook(repository, hook_command(place.checkout)) + '.'));
  if (git::is_push_hook_shared(repository))
    terminal.line("It lies in the work tree. Whoever gets it needs testwake on PATH.");
  return kPassed;
}

int run_hook_uninstall(const Arguments& arguments, const Environment& environment) {
  const engine::Place place = place_with_git(arguments, environment);
  report::Terminal terminal(STDOUT_FILENO, environment);
  terminal.line(terminal.styled(git::uninstall_push_hook(*place.checkout.repository) + '.'));
  return kPassed;
}

int run_hook(const Arguments& arguments, const Environment& environment) {
  const engine::Place place = place_with_git(arguments, environment);
  const git::Repository& repository = *place.checkout.repository;
  std::vector<Digest> judged;
  for (const auto& revision : pushed_revisions(environment)) {
    const auto commit = repository.commit_of(revision);
    if (!commit) {
      throw Error(fmt::format("'{}' is no commit, so it cannot be tested. Push it with --no-verify",
                              revision));
    }
    if (contains(judged, *commit)) continue;
    judged.push_back(*commit);
    const int code =
        judge_commit(arguments, environment, *commit, commit == repository.commit_of("HEAD"));
    if (code != kPassed) return code;
  }
  return kPassed;
}

}  // namespace testwake::cli
