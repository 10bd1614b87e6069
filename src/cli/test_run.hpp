// One run of tests from its plan to its reports, as `test`, `related`, `hook` and `watch` make it.
#pragma once

#include "arguments.hpp"
#include "testwake/engine/fingerprinter.hpp"
#include "testwake/formats/node.hpp"
#include "testwake/process/latch.hpp"
#include "testwake/report/console.hpp"
#include "testwake/report/recorder.hpp"

namespace testwake::cli {

class TestRun {
 public:
  // What becomes of the report files of an earlier run.
  enum class Reports : std::uint8_t { Clear, Keep };

  // Plans, and shows nothing yet. `known` spares the scan. Throws Error.
  TestRun(const Arguments& arguments, engine::Request request, const Environment& environment,
          report::Terminal& terminal, const git::WorkTree* known = nullptr,
          Reports earlier = Reports::Clear);

  const engine::Session& session() const { return session_; }
  const Plan& plan() const { return plan_; }
  const Outcome& outcome() const { return outcome_; }

  // Shows the headline. Call it once, before execute().
  report::Console& open_console();
  // With `cancel`, signals are the caller's to catch.
  void execute(Observer& observer, process::Latch* cancel = nullptr);
  // Shows the failures and the summary, writes the reports, and gives the exit code.
  int conclude();
  // All three.
  int run();
  // The same for a plan that has every result. It restores no outputs.
  int conclude_as_planned();
  // What --json prints.
  formats::Node document(int exit_code) const;

 private:
  const Arguments& arguments_;
  const Environment& environment_;
  report::Terminal& terminal_;
  double started_;
  engine::Session session_;
  engine::Fingerprinter fingerprinter_;
  Plan plan_;
  std::optional<report::Console> console_;
  Outcome outcome_;
  // Only under --html.
  report::Recording recording_;
};

// Where people read: standard error under --json.
int people_descriptor(const Arguments& arguments);

}  // namespace testwake::cli
