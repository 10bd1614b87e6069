#include "test_run.hpp"

#include <unistd.h>

#include "commands.hpp"
#include "output.hpp"
#include "reports.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/units.hpp"
#include "testwake/ci/systems.hpp"
#include "testwake/engine/execution.hpp"
#include "testwake/engine/nesting.hpp"
#include "testwake/engine/planning.hpp"
#include "testwake/engine/secrets.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/policy/admit.hpp"
#include "testwake/report/html.hpp"
#include "testwake/report/json.hpp"
#include "testwake/report/missing_commands.hpp"
#include "testwake/report/plan_text.hpp"

namespace testwake::cli {
namespace {

int exit_code_of(const Outcome& outcome, bool lacks_commands) {
  if (outcome.signal != 0) return kSignalBase + outcome.signal;
  const bool is_unfinished = policy::is_only_unfinished(outcome);
  if (!policy::has_passed(outcome) && !is_unfinished) return kFailed;
  if (lacks_commands) return kBadUsage;
  return is_unfinished ? kOutOfTime : kPassed;
}

// Empty unless a file of --only is no test file of the runner's, and so was not tested.
std::string unmatched_only(const engine::Request& request, const Outcome& outcome) {
  if (request.related_projects || !policy::has_passed(outcome)) return "";
  Strings unmatched = request.only_tests;
  for (const auto& result : outcome.results) {
    const bool has_passed_whole =
        result.status == Status::Passed && (result.cached || result.units.empty());
    if (has_passed_whole) return "";
    for (const auto& unit : result.units) {
      if (!unit.is_left_to_others()) std::erase(unmatched, unit.file);
    }
  }
  return unmatched.empty() ? ""
                           : "--only takes test files, and the runner found no test in " +
                                 text::join(unmatched, ", ");
}

bool runs_commands(const Plan& plan) {
  return std::ranges::any_of(plan.decisions, [](const Decision& decision) {
    return decision.result.status == Status::Run;
  });
}

// An earlier report must not outlast a run that cannot even plan. Gives the time.
double begin_run(const Arguments& arguments, TestRun::Reports earlier) {
  if (earlier == TestRun::Reports::Clear) clear_report_files(arguments);
  return units::steady_seconds();
}

}  // namespace

TestRun::TestRun(const Arguments& arguments, engine::Request request,
                 const Environment& environment, report::Terminal& terminal,
                 const git::WorkTree* known, Reports earlier)
    : arguments_(arguments),
      environment_(environment),
      terminal_(terminal),
      started_(begin_run(arguments, earlier)),
      session_(std::move(request), environment, engine::Purpose::Run, known),
      fingerprinter_(session_),
      plan_(engine::make_plan(session_, fingerprinter_)) {}

report::Console& TestRun::open_console() {
  const engine::Request& request = session_.request;
  // Whoever gives the runner arguments wants to see what it makes of them.
  const bool folds = terminal_.is_live() && !ci::event_of(environment_).in_ci &&
                     !arguments_.verbose && request.test_arguments.empty();
  return console_.emplace(
      terminal_, plan_,
      report::Console::Options{arguments_.quiet, request.jobs, request.test_arguments, folds});
}

void TestRun::execute(Observer& observer, process::Latch* cancel) {
  std::optional<report::Recorder> recorder;
  if (!arguments_.html.empty()) {
    // As late as it can be, since a build or a test may make the env file.
    auto mask = [this,
                 secrets = std::optional<fingerprint::SecretMask>()](ChunkSource log) mutable {
      if (!secrets) secrets = engine::find_secrets(session_, runs_commands(plan_));
      return secrets->over(std::move(log));
    };
    recorder.emplace(observer, plan_, mask, started_);
  }
  outcome_ =
      engine::execute(session_, fingerprinter_, plan_, recorder ? *recorder : observer, cancel);
  if (recorder) recording_ = std::move(*recorder).take();
  outcome_.seconds = units::steady_seconds() - started_;
}

int TestRun::conclude() {
  console_.value().finish(outcome_);
  std::string missing = report::missing_commands(plan_);
  if (missing.empty()) missing = unmatched_only(session_.request, outcome_);
  const int code = exit_code_of(outcome_, !missing.empty());
  if (!missing.empty()) log::error(missing);
  if (wants_reports(arguments_, environment_)) {
    Summary summary = summary_of(plan_, outcome_);
    summary.headline = report::headline(plan_);
    if (!missing.empty()) summary.problems.push_back(missing.substr(0, missing.find(":\n")));
    const auto secrets = engine::find_secrets(session_, runs_commands(plan_));
    publish(summary, secrets, arguments_, environment_, terminal_);
    if (!arguments_.html.empty()) {
      write_report_file(arguments_.html,
                        report::run_html(plan_, outcome_, summary, recording_, masker_of(secrets)));
    }
  }
  if (arguments_.json) print_document(formats::write_json(document(code)));
  return code;
}

int TestRun::run() {
  execute(open_console());
  return conclude();
}

int TestRun::conclude_as_planned() {
  open_console();
  for (size_t at = 0; at < plan_.goals; ++at)
    outcome_.results.push_back(plan_.decisions[at].result);
  outcome_.seconds = units::steady_seconds() - started_;
  return conclude();
}

formats::Node TestRun::document(int exit_code) const {
  // A failed test's name may hold a secret. Only a failure has such names, so most runs seek none.
  std::optional<fingerprint::SecretMask> secrets;
  const auto mask = [&](std::string words) {
    if (!secrets) secrets = engine::find_secrets(session_, runs_commands(plan_));
    return masker_of(*secrets)(std::move(words));
  };
  return report::run_document(plan_, outcome_, session_.request.test_arguments, mask, exit_code);
}

int people_descriptor(const Arguments& arguments) {
  return arguments.json || reports_to_standard_output(arguments) ? STDERR_FILENO : STDOUT_FILENO;
}

int run_test(const Arguments& arguments, const Environment& environment) {
  report::Terminal terminal(people_descriptor(arguments), environment);
  int code = kPassed;
  for (auto& request : engine::requests_within_a_run(arguments.request, environment)
                           .value_or(std::vector{arguments.request})) {
    const int own = TestRun(arguments, std::move(request), environment, terminal).run();
    // A failure says more than a spent budget.
    code = std::min(code, own) == kFailed && std::max(code, own) == kOutOfTime
               ? kFailed
               : std::max(code, own);
  }
  return code;
}

}  // namespace testwake::cli
