#include <fmt/format.h>

#include "commands.hpp"
#include "output.hpp"
#include "test_run.hpp"
#include "testwake/base/error.hpp"
#include "testwake/engine/branches.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/git/trial_worktree.hpp"
#include "testwake/process/shell_run.hpp"
#include "testwake/process/spool.hpp"
#include "testwake/report/branches.hpp"
#include "testwake/report/missing_commands.hpp"
#include "testwake/trace/tool_state.hpp"

namespace testwake::cli {
namespace {

// These two end the batch. An Error only fails one merge.
struct Interrupted : std::exception {};
struct Unfit : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A run of the search shows only its one line.
class SearchObserver final : public Observer {
 public:
  explicit SearchObserver(report::Terminal& terminal) : terminal_(terminal) {}

  void started(const std::vector<size_t>& /*actions*/) override {}
  void postponed(size_t /*action*/) override {}
  void finished(size_t /*action*/, const Result& /*result*/) override {}
  void waiting() override { terminal_.flush(); }

 private:
  report::Terminal& terminal_;
};

class MergeRunner final : public ci::TrialRunner {
 public:
  MergeRunner(const Arguments& arguments, const Environment& environment,
              const git::Checkout& checkout, const BranchVerdicts& batch,
              report::Terminal& terminal)
      : arguments_(arguments),
        environment_(git::without_hook_variables(environment)),
        checkout_(checkout),
        batch_(batch),
        terminal_(terminal),
        worktree_(*checkout.repository, Digest::from_hex(batch.base.commit).value()),
        trap_(stop_) {}

  ci::Trial test_all(const ci::Members& members) override { return test(members, {}); }
  ci::Trial test_afresh(const ci::Members& members, const std::string& project) override {
    const FailedTests whole = project.empty() ? FailedTests() : FailedTests{{project}};
    return test(members, {members.empty() ? &whole : nullptr, project});
  }
  ci::Trial test_only(const ci::Members& members, const FailedTests& tests) override {
    return test(members, {&tests});
  }

  // Of the last run of all that a merge affects. Null if there was none.
  const formats::Node& document() const { return document_; }

 private:
  struct Scope {
    // Null for all that the merge affects.
    const FailedTests* only = nullptr;
    // If there is one, nothing is replayed, and this project is tested in any case.
    std::optional<std::string> afresh;
  };

  // Tools keep these in step with the sources. Anything else may be left from another merge.
  bool is_worth_keeping(const RepoPath& ignored) const {
    const ToolState state = trace::tool_state_of(FileTree::in_memory({}), ignored,
                                                 path::join(worktree_.top(), ignored));
    return state == ToolState::Installed || state == ToolState::Other;
  }

  ci::Trial test(const ci::Members& members, const Scope& scope) {
    const FailedTests* only = scope.only;
    worktree_.reset([&](const RepoPath& ignored) { return is_worth_keeping(ignored); });
    ci::Members merged;
    decltype(ci::Trial::conflicts) conflicts;
    for (const size_t member : members) {
      auto files = worktree_.merge(batch_.branches[member].commit);
      if (files.empty()) {
        merged.push_back(member);
      } else {
        conflicts[member] = std::move(files);
      }
    }
    ci::Trial trial;
    if (only == nullptr) document_ = {};
    if (only != nullptr || !merged.empty()) {
      terminal_.say(report::about_trial(batch_, merged, only));
      trial = test_merge(merged, scope);
      if (only != nullptr) terminal_.say(trial.failures.empty() ? "  passed" : "  failed");
    }
    if (stop_.raised()) throw Interrupted();
    trial.conflicts = std::move(conflicts);
    return trial;
  }

  // A branch may break the set-up or the registry, and is then a culprit like any other.
  ci::Trial test_merge(const ci::Members& merged, const Scope& scope) {
    try {
      set_up();
      return run_tests(merged, scope);
    } catch (const Error& error) {
      if (stop_.raised()) throw Interrupted();
      if (merged.empty()) throw Unfit(fmt::format("on {}: {}", batch_.base.ref, error.what()));
      terminal_.say(error.what(), report::Colour::Red);
      return {{{{.name = error.what()}, {}}}};
    }
  }

  // Tests may pass over what is missing, where they would not in the user's checkout.
  void check_submodules(const FileTree& tree) const {
    for (const auto& entry : tree.files()) {
      if (entry.kind != FileKind::Submodule ||
          !git::Location::at(path::join(path::join(checkout_.top, checkout_.prefix), entry.path)))
        continue;
      throw Unfit(fmt::format(
          "the merge lacks the submodule {}. Pass --setup 'git submodule update --init'",
          entry.path));
    }
  }

  void check_code_is_the_merges(const Outcome& outcome) const {
    std::string used = outcome.used_checkout_file;
    if (used.empty() && !outcome.was_all_traced) used = search_path_in_checkout();
    if (used.empty()) return;
    throw Unfit(fmt::format(
        "a test used {}, which is your checkout's and not the merge's, as it would through an "
        "editable install. Leave that environment, and pass a --setup that makes another",
        used));
  }

  // Without a trace, it is not known whether a test took its code from there.
  std::string search_path_in_checkout() const {
    for (const char* name : {"VIRTUAL_ENV", "PYTHONPATH", "NODE_PATH"}) {
      for (const auto folder : text::split(environment_.get(name), ':')) {
        if (path::within(folder, checkout_.top)) return std::string(folder);
      }
    }
    return "";
  }

  std::string root() const { return path::join(worktree_.top(), checkout_.prefix); }

  void set_up() {
    if (arguments_.setup.empty()) return;
    process::Spool output;
    process::ShellRun run{arguments_.setup, root(), cache::without_remote_variables(environment_),
                          std::nullopt, [&](std::string_view chunk) { output.append(chunk); }};
    terminal_.flush();
    if (process::run_shell(run, stop_).passed()) return;
    terminal_.log(output.source());
    throw Error(fmt::format("--setup failed: {}", arguments_.setup));
  }

  engine::Request request_for(const Scope& scope) const {
    const FailedTests* only = scope.only;
    engine::Request request = arguments_.request;
    request.working_folder = root();
    request.base = batch_.base.commit;
    request.users_checkout = checkout_.top;
    request.update_cache |= scope.afresh.has_value();
    if (scope.afresh) request.owed_projects.emplace(*scope.afresh, "it failed in the merge");
    if (only == nullptr) return request;
    request.all = false;
    auto& projects = request.related_projects.emplace();
    for (const auto& test : *only) {
      projects.emplace(test.project, "it failed in the merge");
      request.only_tests.push_back(test.file);
    }
    // The list of files is one for all projects.
    if (contains(request.only_tests, "")) request.only_tests.clear();
    return request;
  }

  ci::Trial run_tests(const ci::Members& merged, const Scope& scope) {
    TestRun run(arguments_, request_for(scope), environment_, terminal_);
    check_submodules(run.session().tree());
    if (scope.only != nullptr) {
      SearchObserver observer(terminal_);
      run.execute(observer, &stop_);
    } else {
      report::Console& console = run.open_console();
      run.execute(console, &stop_);
      console.finish(run.outcome());
      document_ = run.document(kPassed);
    }
    check_code_is_the_merges(run.outcome());
    if (const std::string missing = report::missing_commands(run.plan()); !missing.empty())
      throw Error(missing);
    return engine::trial_of(run.session(), run.plan(), run.outcome(), batch_, merged);
  }

  const Arguments& arguments_;
  const Environment environment_;
  const git::Checkout& checkout_;
  const BranchVerdicts& batch_;
  report::Terminal& terminal_;
  git::TrialWorktree worktree_;
  process::Latch stop_;
  process::SignalTrap trap_;
  formats::Node document_;
};

}  // namespace

int run_batch(const Arguments& arguments, const Environment& environment) {
  const engine::Place place = engine::find_place(arguments.request, environment);
  BranchVerdicts batch =
      engine::find_branches(place, arguments.request, environment, arguments.branches);
  report::Terminal terminal(people_descriptor(arguments), environment);
  MergeRunner runner(arguments, environment, place.checkout, batch, terminal);
  try {
    ci::judge_branches(runner, batch);
  } catch (const std::exception&) {
    // A signal may also have ended git.
    if (process::SignalTrap::caught() == 0) throw;
    return kSignalBase + process::SignalTrap::caught();
  }
  const auto has_passed = [](const Branch& each) { return each.status == Branch::Status::Passed; };
  const int code = std::ranges::all_of(batch.branches, has_passed) ? kPassed : kFailed;
  report::show_branches(terminal, batch, !arguments.setup.empty());
  if (arguments.json)
    print_document(formats::write_json(report::with_branches(runner.document(), batch, code)));
  return code;
}

}  // namespace testwake::cli
