// How each action of a run stands, and the outcome so far.
#pragma once

#include "../planning/producers.hpp"
#include "../recording/recorder.hpp"
#include "testwake/process/latch.hpp"

namespace testwake::engine {

class Progress {
 public:
  Progress(const Session& session, const Plan& plan, Observer& observer, process::Latch& cancel);

  const std::vector<bool>& finished() const { return is_finished_; }
  Question question_about(size_t action) const;
  // As in "the build of lib failed". For an action with a producer that has.
  std::string failure_before(size_t action) const;

  // Shows the result. `outputs` are null if they are not known, and `trace` is for a replay.
  void finish(size_t action, const Result& ending, const Outputs* outputs = nullptr,
              std::shared_ptr<const Trace> trace = nullptr);
  // For an action with nothing to do or to show.
  void pass_over(size_t action);
  // It is to be decided again, and its next result replaces this one.
  void reopen(size_t action) { is_finished_[action] = false; }
  void note_writes(const Trace& trace);

  // Adds what the record of an attempt takes from its producers.
  void add_producers(Ended& ended);

  Outcome& outcome() { return outcome_; }

 private:
  const std::shared_ptr<const Trace>& trace_of(size_t producer);

  const Session& session_;
  const Plan& plan_;
  Observer& observer_;
  process::Latch& cancel_;
  // These are by action.
  std::vector<bool> is_finished_;
  std::vector<Standing> standings_;
  std::vector<bool> is_transparent_;
  std::vector<Strings> scratch_;
  std::vector<std::shared_ptr<const Trace>> traces_;
  Strings failures_;
  bool has_work_ = false;
  unsigned failure_count_ = 0;
  Outcome outcome_;
};

}  // namespace testwake::engine
