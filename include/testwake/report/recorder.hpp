// What a run's outcome does not keep: when each command ran, and the logs of passes.
#pragma once

#include <map>

#include "testwake/model/plan.hpp"

namespace testwake::report {

// Hides the secrets in a stream.
using LogMasker = std::function<ChunkSource(ChunkSource)>;

// A log's start and end. With nothing left out, `start` is all of it.
struct LogEnds {
  std::string start;
  size_t left_out = 0;
  std::string end;
  // The most bytes that the two could have held.
  size_t limit = 0;
};

// One build, one invocation of tests, or one replayed result.
struct Span {
  std::vector<size_t> projects;
  bool is_build = false;
  // Seconds since the run began.
  double start = 0;
  double end = 0;
};

struct Recording {
  std::vector<Span> spans;
  std::vector<LogEnds> logs;
  // By action: places in `logs`.
  std::map<size_t, size_t> action_logs;
};

// Passes everything on to `next`.
class Recorder final : public Observer {
 public:
  // `began` is by units::steady_seconds().
  Recorder(Observer& next, const Plan& plan, LogMasker mask, double began);

  void started(const std::vector<size_t>& actions) override;
  void postponed(size_t action) override;
  void finished(size_t action, const Result& result) override;
  void waiting() override { next_.waiting(); }

  Recording take() && { return std::move(recording_); }

 private:
  double now() const;
  size_t begin_span(const std::vector<size_t>& actions);
  size_t keep_log(const Result& result);

  Observer& next_;
  const Plan& plan_;
  LogMasker mask_;
  double began_;
  size_t fair_share_;
  size_t left_for_failures_;
  Recording recording_;
  // By action: places among the spans.
  std::map<size_t, size_t> running_;
  std::map<Digest, size_t> kept_;
};

}  // namespace testwake::report
