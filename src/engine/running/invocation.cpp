#include "invocation.hpp"

#include "../recording/trace_packing.hpp"
#include "test_running.hpp"
#include "testwake/tools/source_files.hpp"
#include "testwake/trace/tracer.hpp"

namespace testwake::engine {
namespace {

// As through an editable install. The test has then not run the code that it was meant to.
std::string file_of_users_checkout(const Session& session, const Trace& trace) {
  const std::string& checkout = session.request.users_checkout;
  if (checkout.empty()) return "";
  for (const auto& [file, use] : trace.outside) {
    if (!use.first_seen || !path::within(file, checkout)) continue;
    const RepoPath own =
        path::relative(path::relative(file, checkout), session.place.checkout.prefix);
    if (tools::is_source(own) && session.tree().has_file(own)) return file;
  }
  return "";
}

}  // namespace

std::shared_ptr<Trace> new_trace(const std::string& untraced) {
  return std::make_shared<Trace>(
      Trace{.incomplete = untraced.empty() ? trace::unavailable() : untraced});
}

Invocation::Invocation(const Session& session, const Plan& plan, std::vector<size_t> actions,
                       const Digest& producer_outputs)
    : session_(session),
      plan_(plan),
      actions_(std::move(actions)),
      producer_outputs_(producer_outputs) {
  std::string untraced;
  for (const size_t action : actions_) {
    if (untraced.empty()) untraced = plan.decisions[action].untraced;
  }
  const Action& first = plan.actions[actions_.front()];
  trace_ = new_trace(untraced);
  trace_->builds_members = first.builds_members;
  trace_->has_producers = std::any_of(actions_.begin(), actions_.end(), [&](size_t action) {
    return !plan.decisions[action].producers.empty();
  });
  trace_->follows_state = !first.is_test();
}

void Invocation::run(const Launcher& launcher, const cache::Site* site, Recorder& recorder) {
  const Action& first = plan_.actions[actions_.front()];
  std::optional<cache::Capture> capture;
  if (site != nullptr) {
    std::vector<std::shared_ptr<const cache::Ledger>> ledgers;
    ledgers.reserve(actions_.size());
    for (const size_t action : actions_)
      ledgers.push_back(session_.outputs->ledger(plan_.id_of(action)));
    capture.emplace(*site, first, std::move(ledgers));
  }
  const Launcher traced = trace_->incomplete.empty() ? launcher.tracing(*trace_) : launcher;
  if (first.is_test() && first.is_goal) {
    // A lone member may change the process for the others.
    const bool is_member = plan_.project_of(actions_.front()).tracing.reuse != Reuse::Off &&
                           can_join_batches(plan_.project_of(actions_.front()));
    const bool is_traced_batch = (actions_.size() > 1 || is_member) && trace_->incomplete.empty();
    if (is_traced_batch || runs_by_unit(session_.request, plan_.decisions[actions_.front()]))
      units_ = std::make_unique<UnitRun>(session_, plan_, actions_, recorder.outlines());
    attempts_ = run_tests(session_, traced.by_unit(units_.get()), actions_);
    if (units_) {
      confirm_audits(traced.by_unit(units_.get()), recorder);
      code_ = units_->add_code_to(*trace_);
    }
  } else {
    attempts_[actions_.front()] = run_task(traced);
  }
  used_checkout_file_ = file_of_users_checkout(session_, *trace_);
  for (auto& [action, attempt] : attempts_) {
    if (!used_checkout_file_.empty()) attempt.add_flaw(Flaw::OthersFault);
  }
  recorder.complete(*trace_);
  if (!capture) return;

  // Whatever the result, these are files that a later restore may replace.
  captured_ = capture->after(*trace_);
  captured_.outputs.built_on = producer_outputs_;
  const auto is_kept = [&](const auto& each) {
    return each.second.is_sound() && plan_.decisions[each.first].fingerprint;
  };
  if (!captured_.outputs.files.empty() &&
      std::any_of(attempts_.begin(), attempts_.end(), is_kept)) {
    const auto is_secret = [mask = recorder.mask()](const ChunkSource& bytes) {
      return mask.is_in(bytes);
    };
    cache::store_outputs(*site, *session_.outputs, is_secret, !first.is_test(), captured_.outputs);
  }
  if (!first.is_test() && captured_.changed_source.empty())
    captured_.outputs.trace = pack_trace(session_, *trace_);
  for (const size_t action : actions_) {
    const auto outputs = outputs_[action] = outputs_of(action);
    if (!outputs && actions_.size() > 1) continue;
    session_.outputs->note_made(
        plan_.id_of(action), actions_.size() == 1 ? captured_.made : cache::made_files(*outputs));
  }
}

// The whole invocation runs again, since a test may fail only beside the others.
void Invocation::confirm_audits(const Launcher& launcher, Recorder& recorder) {
  std::vector<size_t> doubted;
  for (const auto& [action, attempt] : attempts_) {
    if (!is_failure(attempt.result.status)) continue;
    Result result = attempt.result;
    units_->conclude(action, result, *trace_, recorder.mask());
    if (policy::confirms_audit(result, plan_.project_of(action).tracing.reuse))
      doubted.push_back(action);
  }
  if (doubted.empty()) return;
  const auto again = run_tests(session_, launcher, actions_);
  for (const size_t action : doubted)
    attempts_[action] = with_retries(attempts_[action], 1, [&] { return again.at(action); });
}

// Only what was asked for gets the extra arguments, and retries. A suite's steps get only retries.
Attempt Invocation::run_task(const Launcher& launcher) const {
  const Action& action = plan_.actions[actions_.front()];
  const Project& project = plan_.project_of(actions_.front());
  if (!action.is_goal) return launcher.build(action.commands, project.timeout);
  const auto run_once = [&] {
    return plan_.is_suite ? launcher.build(action.commands, project.timeout)
                          : launcher.task(action.commands, project.timeout);
  };
  return with_retries(run_once(), session_.request.retries.value_or(project.retries.value_or(0)),
                      run_once);
}

// In a batch, a file in a member's folder is that member's, and any other is everyone's.
std::shared_ptr<const Outputs> Invocation::outputs_of(size_t action) const {
  Outputs outputs = captured_.outputs;
  if (!plan_.actions[action].is_test()) return std::make_shared<const Outputs>(std::move(outputs));
  const RepoPath& own = plan_.project_of(action).path;
  std::set<std::string_view> members;
  for (const size_t member : outputs.files.empty() ? std::vector<size_t>() : actions_)
    members.insert(plan_.project_of(member).path);
  std::erase_if(outputs.files, [&](const OutputFile& file) {
    for (const auto folder : path::ancestors(file.path)) {
      if (!folder.empty() && members.contains(folder)) return folder != own;
    }
    return false;
  });
  return outputs.files.empty() ? nullptr : std::make_shared<const Outputs>(std::move(outputs));
}

Ended Invocation::take_ending(size_t action, Recorder& recorder) {
  Ended ended{.action = action,
              .attempt = std::move(attempts_.at(action)),
              .run = {.own = trace_, .code = code_},
              .outputs = outputs_[action],
              .changed_source = captured_.changed_source};
  for (const size_t member : actions_) ended.run.members.push_back(plan_.actions[member].project);
  if (units_) {
    ended.run.units = std::make_shared<UnitEvidence>(
        units_->conclude(action, ended.attempt.result, *trace_, recorder.mask()));
  }
  return ended;
}

}  // namespace testwake::engine
