#include "progress.hpp"

#include <fmt/format.h>

#include "../recording/trace_packing.hpp"
#include "unit_run.hpp"

namespace testwake::engine {

using policy::Producers;

Progress::Progress(const Session& session, const Plan& plan, Observer& observer,
                   process::Latch& cancel)
    : session_(session),
      plan_(plan),
      observer_(observer),
      cancel_(cancel),
      is_finished_(plan.actions.size()),
      standings_(plan.actions.size()),
      is_transparent_(plan.actions.size()),
      scratch_(plan.actions.size()),
      traces_(plan.actions.size()),
      failures_(plan.actions.size()) {
  for (size_t at = 0; at < plan.decisions.size(); ++at) {
    has_work_ |= plan.decisions[at].result.status == Status::Run;
    if (at < plan.goals) outcome_.results.push_back(plan.decisions[at].result);
  }
}

Question Progress::question_about(size_t action) const {
  return engine::question_about(plan_, action, standings_);
}

std::string Progress::failure_before(size_t action) const {
  for (const size_t producer : plan_.decisions[action].producers) {
    if (!failures_[producer].empty()) return failures_[producer];
  }
  return "";
}

void Progress::finish(size_t action, const Result& ending, const Outputs* outputs,
                      std::shared_ptr<const Trace> trace) {
  const Action& own = plan_.actions[action];
  is_finished_[action] = true;
  standings_[action] = standing_after(plan_, question_about(action), outputs);
  if (is_failure(ending.status)) standings_[action].state = Producers::Failed;
  is_transparent_[action] = outputs != nullptr && outputs->is_transparent() && !outputs->partial &&
                            !outputs->files.empty();
  if (outputs != nullptr) scratch_[action] = outputs->scratch;
  failures_[action] = failure_before(action);
  if (failures_[action].empty() && is_failure(ending.status))
    failures_[action] = fmt::format("the {} failed", plan_.title_of(action));
  if (!own.is_test()) traces_[action] = std::move(trace);
  // Later, what it read may no longer be as its record has it.
  if (!own.is_test() && ending.cached && has_work_) trace_of(action);

  const bool has_begun = ending.status != Status::Blocked && ending.status != Status::Cancelled;
  if (!own.is_goal && !has_begun && !ending.log.content) return;
  Result& result = own.is_goal
                       ? outcome_.results[action] = ending
                       : outcome_.producers.emplace_back(ProducerResult{action, ending}).result;
  result.quarantined = own.is_test() && plan_.project_of(action).quarantined;
  observer_.finished(action, result);
  if (own.is_test())
    list_as_one_unit(session_, plan_.project_of(action), plan_.decisions[action], result);
  // Only failures are shown again, and a long log holds a file open.
  if (!is_failure(result.status)) result.log.content = nullptr;
  if (is_fatal(result) && result.status != Status::Blocked &&
      ++failure_count_ == session_.request.bail) {
    cancel_.raise();
  }
}

void Progress::pass_over(size_t action) {
  const Question question = question_about(action);
  failures_[action] = failure_before(action);
  if (action < plan_.goals) outcome_.results[action] = plan_.decisions[action].result;
  // Any other has not been looked at in this run, should something turn out to need it.
  if (!plan_.actions[action].commands.empty()) return;
  standings_[action] = standing_after(plan_, question, nullptr);
  is_finished_[action] = standings_[action].state != Producers::Pending;
}

void Progress::note_writes(const Trace& trace) {
  outcome_.was_all_traced &= trace.incomplete.empty();
  for (const auto& [file, traced] : trace.paths) {
    if (traced.written)
      outcome_.written.push_back(path::relative(file, session_.place.checkout.prefix));
  }
}

const std::shared_ptr<const Trace>& Progress::trace_of(size_t producer) {
  const Decision& decision = plan_.decisions[producer];
  if (!traces_[producer] && decision.result.cached && decision.outputs) {
    traces_[producer] =
        std::make_shared<const Trace>(unpack_trace(session_, decision.outputs->trace));
  }
  return traces_[producer];
}

void Progress::add_producers(Ended& ended) {
  const Question question = question_about(ended.action);
  ended.are_all_transparent =
      std::min(question.producers, question.learned_producers) == Producers::Ready;
  for (const size_t producer : declared_producers(plan_, ended.action)) {
    const Strings& scratch = scratch_[producer];
    const auto is_used = [&](const std::string& file) {
      return ended.run.own->scratch_uses.contains(file);
    };
    if (std::any_of(scratch.begin(), scratch.end(), is_used)) {
      ended.with_hidden_products.push_back(producer);
      ended.are_all_transparent = false;
    }
    if (is_transparent_[producer] && scratch.empty()) ended.transparent.push_back(producer);
    if (plan_.actions[producer].is_test()) continue;
    if (const auto& trace = trace_of(producer)) ended.run.builds.push_back(trace);
  }
}

}  // namespace testwake::engine
