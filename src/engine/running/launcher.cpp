#include "launcher.hpp"

#include <fmt/format.h>

#include <atomic>

#include "scratch_folder.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/engine/nesting.hpp"
#include "testwake/engine/test_arguments.hpp"
#include "testwake/process/shell_run.hpp"
#include "testwake/process/spool.hpp"
#include "unit_run.hpp"

namespace testwake::engine {
namespace {

// From here up, the shell is saying that the command could not start or was killed.
constexpr int kFirstAbnormalCode = 126;

process::Ending run_traced(process::ShellRun run, const process::Latch& cancel,
                           const Session& session, std::function<void()> judge, Trace& trace,
                           trace::Tracer::Effect& effect) {
  const git::Checkout& checkout = session.place.checkout;
  trace::Scope scope{checkout.top, checkout.prefix, session.tree(),   session.environment,
                     {},           run.folder,      judge != nullptr, std::move(judge)};
  if (checkout.repository) {
    const git::Location& location = checkout.repository->location();
    scope.git_folders = {location.git_folder, location.common_folder};
  }
  trace::Tracer tracer(scope, trace);
  run.starter = [&](const std::function<void()>& spawn) { tracer.start(spawn); };
  const process::Ending ending = process::run_shell(run, cancel);
  const trace::Tracer::Effect own = tracer.finish();
  if (!effect.changed && !own.may_fail.empty()) effect.may_fail = own.may_fail;
  effect.changed |= own.changed;
  effect.seconds += own.seconds;
  return ending;
}

Status status_of(const process::Ending& ending) {
  if (ending.kind == process::Ending::Kind::Cancelled) return Status::Cancelled;
  if (ending.kind == process::Ending::Kind::TimedOut) return Status::Timeout;
  return ending.passed() ? Status::Passed : Status::Failed;
}

}  // namespace

Launcher::Launcher(const Session& session, const process::Latch& cancel)
    : session_(session),
      cancel_(cancel),
      environment_(git::without_hook_variables(session.environment)),
      rules_(session.tree()) {
  rules_.prepare(environment_);
}

Attempt Launcher::test(const std::vector<Command>& commands, std::optional<double> timeout,
                       const Strings& more_arguments) const {
  Attempt attempt = start(commands, timeout, [&](const Command& command) {
    return line_with_arguments(session_, command, true, more_arguments);
  });
  // The options that ask for a report name a file that is gone by the time that this is read.
  if (!more_arguments.empty() && !attempt.result.command.empty() && commands.size() == 1) {
    const Command& own = commands.front();
    attempt.result.command = one_line({{line_with_arguments(session_, own, true), own.folder}}, "");
  }
  return attempt;
}

Attempt Launcher::task(const std::vector<Command>& commands, std::optional<double> timeout) const {
  return start(commands, timeout, [&](const Command& command) {
    return line_with_arguments(session_, command, false);
  });
}

Attempt Launcher::build(const std::vector<Command>& commands, std::optional<double> timeout) const {
  return start(commands, timeout, &Command::line);
}

// A command that has started this run would start another. The run further out has its result.
Attempt Launcher::start(const std::vector<Command>& commands, std::optional<double> timeout,
                        const std::function<std::string(const Command&)>& line_of) const {
  Launcher marked = *this;
  std::vector<Command> fresh;
  for (const auto& command : commands) {
    if (is_running_further_out(session_, command)) continue;
    mark_command(marked.environment_, session_, command);
    fresh.push_back({line_of(command), command.folder});
  }
  Attempt attempt = marked.run(fresh, timeout);
  if (fresh.size() < commands.size()) {
    attempt.result.note = "its command has started this run, and is not started again";
    attempt.add_flaw(Flaw::CutShort);
  }
  return attempt;
}

Launcher Launcher::tracing(Trace& trace) const {
  Launcher copy = *this;
  copy.trace_ = &trace;
  return copy;
}

Launcher Launcher::untraced() const {
  Launcher copy = by_unit(nullptr);
  copy.trace_ = nullptr;
  return copy;
}

Launcher Launcher::by_unit(UnitRun* units) const {
  Launcher copy = *this;
  copy.units_ = units;
  return copy;
}

// Tracing must not change a result, so one that it may have changed is confirmed without it.
Attempt Launcher::run(const std::vector<Command>& commands, std::optional<double> timeout) const {
  constexpr double kNoticeableShare = 0.05;
  if (trace_ == nullptr || !trace_->untraceable.empty())
    return run_once(commands, timeout, nullptr);
  trace::Tracer::Effect effect;
  Attempt traced = run_once(commands, timeout, &effect);
  const Result& result = traced.result;
  if (result.status == Status::Timeout) {
    const bool slowed = effect.seconds > kNoticeableShare * result.seconds;
    if (slowed) effect.may_fail = "tracing slowed it down";
  }
  const bool in_doubt = effect.changed || (is_failure(result.status) && !effect.may_fail.empty());
  if (!in_doubt || result.status == Status::Cancelled) return traced;

  log::debug(
      fmt::format("running `{}` again, untraced: {}", commands.front().line, effect.may_fail));
  Attempt confirmed = run_once(commands, timeout, nullptr);
  if (!effect.changed && confirmed.result.status != Status::Passed) {
    // It may have failed on a file that the traced run never came to.
    confirmed.add_flaw(traced.flaw);
    return confirmed;
  }
  trace_->incomplete = trace_->untraceable = effect.may_fail;
  confirmed.result.note = "run again untraced, because " + effect.may_fail;
  // It may also have been flaky.
  if (!effect.changed) confirmed.add_flaw(Flaw::Traced);
  return confirmed;
}

Attempt Launcher::run_once(const std::vector<Command>& commands, std::optional<double> timeout,
                           trace::Tracer::Effect* effect) const {
  static std::atomic<unsigned> serial = 0;
  process::Spool spool;
  Attempt attempt{{.status = Status::Passed, .attempts = 1}, Flaw::None};
  Result& result = attempt.result;
  for (const auto& command : commands) {
    process::ShellRun run{command.line, path::join(session_.place.root, command.folder),
                          environment_,
                          session_.request.timeout ? session_.request.timeout : timeout,
                          [&](std::string_view chunk) { spool.append(chunk); }};
    if (!files::is_folder(run.folder) && session_.tree().has_folder(command.folder)) {
      result.status = Status::Blocked;
      result.note = fmt::format("it is not checked out; run `git sparse-checkout add {}`",
                                shell::quote(command.folder));
      attempt.add_flaw(Flaw::CutShort);
      break;
    }
    run.environment.set("PWD", run.folder);
    std::optional<ScratchFolder> scratch;
    const auto scratch_path = [&](std::string_view name) {
      if (!scratch) scratch.emplace(session_);
      return scratch->path_of(name);
    };
    rules_.prepare(run, command.folder, scratch_path);
    std::function<void()> judge;
    if (units_ != nullptr) {
      units_->prepare(run, scratch_path("units"), effect != nullptr);
      judge = [this, folder = scratch_path("units")] { units_->judge(folder); };
    }
    const process::Ending ending =
        effect == nullptr
            ? process::run_shell(run, cancel_)
            : run_traced(std::move(run), cancel_, session_, std::move(judge), *trace_, *effect);
    result.seconds += ending.seconds;
    if (ending.kind != process::Ending::Kind::Exited || ending.code >= kFirstAbnormalCode)
      attempt.add_flaw(Flaw::CutShort);
    if (units_ != nullptr) units_->collect(scratch_path("units"), ending, attempt);
    if (ending.passed() || is_failure(result.status)) continue;
    result.status = status_of(ending);
    result.exit_code = ending.code;
    result.command = one_line({command}, "");
  }
  if (!spool.complete()) attempt.add_flaw(Flaw::LogLost);
  result.log = {spool.source(), Digest::from_raw(std::to_string(serial++))};
  return attempt;
}

}  // namespace testwake::engine
