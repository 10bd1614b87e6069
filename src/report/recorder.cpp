#include "testwake/report/recorder.hpp"

#include "testwake/base/units.hpp"

namespace testwake::report {
namespace {

constexpr size_t kMostOfFailedLog = 256U << 10U;
constexpr size_t kForFailedLogs = 8U << 20U;
constexpr size_t kMostOfOtherLog = 64U << 10U;
constexpr size_t kLeastOfOtherLog = 1U << 10U;
constexpr size_t kForOtherLogs = 4U << 20U;

size_t share_of_each_log(const Plan& plan) {
  size_t logs = 1;
  for (const auto& decision : plan.decisions) {
    if (decision.selected) ++logs;
  }
  return std::clamp(kForOtherLogs / logs, kLeastOfOtherLog, kMostOfOtherLog);
}

// A quarter of the limit goes to the start, since runners sum up at the end.
LogEnds ends_of(const ChunkSource& log, size_t limit) {
  const size_t for_start = limit / 4;
  const size_t for_end = limit - for_start;
  LogEnds ends{.limit = limit};
  size_t size = 0;
  log([&](std::string_view chunk) {
    size += chunk.size();
    const size_t taken = std::min(chunk.size(), for_start - ends.start.size());
    ends.start += chunk.substr(0, taken);
    ends.end += chunk.substr(taken);
    if (ends.end.size() > 2 * for_end) ends.end.erase(0, ends.end.size() - for_end);
  });
  if (size <= limit) return {.start = ends.start + ends.end, .limit = limit};
  std::string_view end = std::string_view(ends.end).substr(ends.end.size() - for_end);
  // At the ends of lines, unless that would leave nothing.
  if (const size_t cut = end.find('\n'); cut < end.size() - 1) end.remove_prefix(cut + 1);
  if (const size_t cut = ends.start.rfind('\n'); cut != std::string::npos)
    ends.start.resize(cut + 1);
  return {ends.start, size - ends.start.size() - end.size(), std::string(end), limit};
}

}  // namespace

Recorder::Recorder(Observer& next, const Plan& plan, LogMasker mask, double began)
    : next_(next),
      plan_(plan),
      mask_(std::move(mask)),
      began_(began),
      fair_share_(share_of_each_log(plan)),
      left_for_failures_(kForFailedLogs) {}

double Recorder::now() const { return units::steady_seconds() - began_; }

size_t Recorder::begin_span(const std::vector<size_t>& actions) {
  std::vector<size_t> projects;
  projects.reserve(actions.size());
  for (const size_t action : actions) projects.push_back(plan_.actions[action].project);
  const bool is_build = actions.front() >= plan_.goals;
  const double time = now();
  recording_.spans.push_back({std::move(projects), is_build, time, time});
  return recording_.spans.size() - 1;
}

size_t Recorder::keep_log(const Result& result) {
  auto& logs = recording_.logs;
  const size_t at =
      result.log.id.empty() ? logs.size() : kept_.emplace(result.log.id, logs.size()).first->second;
  const bool is_new = at == logs.size();
  if (is_new) logs.emplace_back();
  const bool is_favoured = is_failure(result.status) && left_for_failures_ >= kMostOfFailedLog;
  const size_t limit = is_favoured ? kMostOfFailedLog : fair_share_;
  // A member that passed may have come before one that failed in the same run.
  if (!is_new && (logs[at].left_out == 0 || logs[at].limit >= limit)) return at;
  // Masked before it is cut, since half a secret would not be found.
  logs[at] = ends_of(mask_(result.log.content), limit);
  if (is_favoured) left_for_failures_ -= logs[at].start.size() + logs[at].end.size();
  return at;
}

void Recorder::started(const std::vector<size_t>& actions) {
  const size_t span = begin_span(actions);
  for (const size_t action : actions) running_[action] = span;
  next_.started(actions);
}

void Recorder::postponed(size_t action) {
  if (const auto running = running_.extract(action)) recording_.spans[running.mapped()].end = now();
  next_.postponed(action);
}

void Recorder::finished(size_t action, const Result& result) {
  if (const auto running = running_.extract(action)) {
    recording_.spans[running.mapped()].end = now();
  } else if (result.cached) {
    begin_span({action});
  }
  if (result.log.content) recording_.action_logs[action] = keep_log(result);
  next_.finished(action, result);
}

}  // namespace testwake::report
