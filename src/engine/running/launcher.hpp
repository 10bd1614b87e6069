// Runs one command as tests and builds are run.
#pragma once

#include "../recording/attempt.hpp"
#include "testwake/engine/session.hpp"
#include "testwake/process/latch.hpp"
#include "testwake/tools/launch.hpp"
#include "testwake/trace/tracer.hpp"

namespace testwake::engine {

class UnitRun;

class Launcher {
 public:
  Launcher(const Session& session, const process::Latch& cancel);

  // One that adds to `trace` what its commands read. It is for one thread.
  Launcher tracing(Trace& trace) const;
  Launcher untraced() const;
  // One whose commands get the job of `units`, which may be null. It is for one thread too.
  Launcher by_unit(UnitRun* units) const;

  // Each runs whatever the others did, with the extra arguments. Safe to call from many threads.
  Attempt test(const std::vector<Command>& commands, std::optional<double> timeout,
               const Strings& more_arguments = {}) const;
  Attempt task(const std::vector<Command>& commands, std::optional<double> timeout) const;
  // Without them.
  Attempt build(const std::vector<Command>& commands, std::optional<double> timeout) const;

 private:
  Attempt start(const std::vector<Command>& commands, std::optional<double> timeout,
                const std::function<std::string(const Command&)>& line_of) const;
  Attempt run(const std::vector<Command>& commands, std::optional<double> timeout) const;

  // Traced if `effect` is given.
  Attempt run_once(const std::vector<Command>& commands, std::optional<double> timeout,
                   trace::Tracer::Effect* effect) const;

  const Session& session_;
  const process::Latch& cancel_;
  Environment environment_;
  Trace* trace_ = nullptr;
  UnitRun* units_ = nullptr;
  tools::LaunchRules rules_;
};

}  // namespace testwake::engine
