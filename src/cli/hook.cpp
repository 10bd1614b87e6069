#include <fmt/format.h>
#include <unistd.h>

#include <iostream>

#include "commands.hpp"
#include "reports.hpp"
#include "test_run.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/platform.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/engine/pushed.hpp"
#include "testwake/git/push_hook.hpp"
#include "testwake/policy/admit.hpp"

namespace testwake::cli {
namespace {

constexpr size_t kMostNamedInHook = 5;
// A pass that is drawn for the audit would count as no pass.
constexpr const char* kNoAuditVariable = "TESTWAKE_NO_AUDIT";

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

struct PushedRef {
  // As the user typed it.
  std::string name;
  std::string revision;
};

// git gives "LOCAL-REF LOCAL-ID REMOTE-REF REMOTE-ID" for each ref. pre-commit keeps those to
// itself.
std::vector<PushedRef> pushed_refs(const Environment& environment) {
  const std::string& branch = environment.get("PRE_COMMIT_LOCAL_BRANCH");
  if (const std::string& last = environment.get("PRE_COMMIT_TO_REF"); !last.empty())
    return {{branch.empty() ? last : branch, last}};
  if (!branch.empty()) return {{branch, branch}};
  std::string input;
  if (isatty(STDIN_FILENO) == 0) input.assign(std::istreambuf_iterator<char>(std::cin), {});
  if (text::trim(input).empty()) return {{"HEAD", "HEAD"}};
  std::vector<PushedRef> refs;
  for (const auto line : text::split(input, '\n')) {
    const auto words = text::words(line);
    // The local ref may hold spaces.
    const auto id = words.size() < 4 ? "" : words[words.size() - 3];
    if (id.empty() || !Digest::from_hex(id)) {
      throw Error(fmt::format("'{}' is not a line that git gives a pre-push hook", line));
    }
    const bool is_deletion = id.find_first_not_of('0') == std::string_view::npos;
    if (is_deletion) continue;
    refs.push_back(
        {std::string(text::trim(line.substr(0, id.data() - line.data()))), std::string(id)});
  }
  return refs;
}

std::string_view without_namespace(std::string_view ref) {
  for (const std::string_view start : {"refs/heads/", "refs/tags/"}) {
    if (ref.starts_with(start)) return ref.substr(start.size());
  }
  return ref;
}

// They differ with every push, so no earlier result would be replayed.
Environment without_pre_commits_variables(Environment environment) {
  for (const char* ending : {"", "_FROM_REF", "_TO_REF", "_ORIGIN", "_SOURCE", "_LOCAL_BRANCH",
                             "_REMOTE_BRANCH", "_REMOTE_NAME", "_REMOTE_URL", "_RUNNING_LEGACY"}) {
    environment.unset(std::string("PRE_COMMIT") + ending);
  }
  return environment;
}

int refuse(const engine::Discrepancies& found, const std::string& cause, std::string_view cure) {
  std::string message = cause + ':';
  size_t listed = 0;
  for (const auto& [file, projects] : found) {
    if (listed++ == engine::kMostDiscrepancies) {
      message += "\nand more";
      break;
    }
    message +=
        fmt::format("\n{}, an input of {}", file, text::summarize(projects, kMostNamedInHook));
  }
  log::error(fmt::format("{}\n{}, or push untested with `git push --no-verify`.", message, cure));
  return kFailed;
}

// Nothing unless results that are already known answer for all that the commit selects. Then the
// files on disk, which are another branch's or hold a stray note, do not matter.
std::optional<int> judge_by_records(const Arguments& arguments, const engine::Session& on_disk,
                                    Environment environment, std::string_view name,
                                    report::Terminal& terminal, bool has_run) {
  const auto supposed = engine::supposed_checkout(on_disk);
  if (!supposed) return std::nullopt;
  engine::Request request = on_disk.request;
  // Both ask for a run, and that is over if there has been one.
  request.update_cache &= !has_run;
  request.retry_failed &= !has_run;
  environment.set(kNoAuditVariable, "1");
  TestRun lookup(arguments, std::move(request), environment, terminal, &*supposed,
                 TestRun::Reports::Keep);
  if (!policy::has_passed_already(lookup.plan()) ||
      !engine::changes_not_checked_out(lookup.session(), lookup.plan()).empty())
    return std::nullopt;
  // Someone may have made such a file from the very ones that differ.
  if (!engine::ignored_files_read(lookup.session(), lookup.plan()).empty()) return std::nullopt;
  if (has_run) return kPassed;
  terminal.say(
      fmt::format("The work tree differs from {}, whose tests have passed already.", name));
  return lookup.conclude_as_planned();
}

int judge_commit(const Arguments& arguments, const Environment& environment,
                 const engine::Place& place, std::string_view name, const Digest& commit) {
  engine::Request request = arguments.request;
  request.commit = commit;
  report::Terminal terminal(people_descriptor(arguments), environment);
  // A report takes a plan.
  const bool is_reported = arguments.json || wants_reports(arguments, environment);
  const auto reason = is_reported ? "" : engine::why_it_needs_no_tests(place, request, environment);
  if (!reason.empty()) {
    terminal.line(terminal.styled(fmt::format("Nothing to test in {}: {}.", name, reason)));
    return kPassed;
  }
  TestRun run(arguments, std::move(request), environment, terminal);
  const auto refuse_work_tree = [&](const engine::Discrepancies& found) {
    return refuse(found,
                  fmt::format("tests here would not be those of {} ({:.10}). These differ from it",
                              name, commit.hex()),
                  commit == place.checkout.repository->commit_of("HEAD")
                      ? "Commit, stash or ignore them"
                      : "Check that commit out");
  };
  const auto by_records = [&](bool has_run) {
    return judge_by_records(arguments, run.session(), environment, name, terminal, has_run);
  };
  if (const auto found = engine::uncommitted_inputs(run.session(), run.plan()); !found.empty()) {
    if (const auto code = by_records(false)) return *code;
    if (!engine::may_prove_unread(run.session(), found)) return refuse_work_tree(found);
  }
  if (const auto found = engine::changes_not_checked_out(run.session(), run.plan()); !found.empty())
    return refuse(found, "the commit changes what is not checked out", "Check these out");
  if (const int code = run.run(); code != kPassed) return code;
  // The run may have shown inputs that were not known before it.
  if (const auto found = engine::uncommitted_inputs(run.session(), run.plan());
      !found.empty() && !by_records(true))
    return refuse_work_tree(found);
  const auto edited = engine::inputs_edited_meanwhile(run.session(), run.plan(), run.outcome());
  if (!edited.empty()) return refuse(edited, "these were edited while the tests ran", "Push again");
  if (const auto files = engine::ignored_files_read(run.session(), run.plan()); !files.empty()) {
    log::warn(
        fmt::format("tests read files that git ignores, so {} lacks them: {}. Add them with "
                    "`git add -f`, or to `inputs` if every checkout makes its own.",
                    name, text::summarize(files, kMostNamedInHook)));
  }
  return kPassed;
}

}  // namespace

int run_hook_install(const Arguments& arguments, const Environment& environment) {
  const engine::Place place = place_with_git(arguments, environment);
  const git::Repository& repository = *place.checkout.repository;
  report::Terminal terminal(STDOUT_FILENO, environment);
  terminal.line(
      terminal.styled(git::install_push_hook(repository, hook_command(place.checkout)) + '.'));
  if (git::is_push_hook_shared(repository))
    terminal.line(
        "It lies in the work tree, so commit it. Whoever gets it needs testwake on PATH.");
  return kPassed;
}

int run_hook_uninstall(const Arguments& arguments, const Environment& environment) {
  const engine::Place place = place_with_git(arguments, environment);
  report::Terminal terminal(STDOUT_FILENO, environment);
  terminal.line(terminal.styled(git::uninstall_push_hook(*place.checkout.repository) + '.'));
  return kPassed;
}

int run_hook(const Arguments& arguments, const Environment& environment) {
  const auto refs = pushed_refs(environment);
  if (refs.empty()) return kPassed;
  const Environment for_tests = without_pre_commits_variables(environment);
  const engine::Place place = place_with_git(arguments, for_tests);
  std::set<Digest> judged;
  for (const auto& [name, revision] : refs) {
    const auto commit = place.checkout.repository->commit_of(revision);
    if (!commit) {
      throw Error(
          fmt::format("'{}' is no commit, so it cannot be tested. Push it with --no-verify", name));
    }
    if (!judged.insert(*commit).second) continue;
    const int code = judge_commit(arguments, for_tests, place, without_namespace(name), *commit);
    if (code != kPassed) return code;
  }
  return kPassed;
}

}  // namespace testwake::cli
