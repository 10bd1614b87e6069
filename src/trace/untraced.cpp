// Takes the place of the seccomp files in a build without them. No trace is ever complete.
#include "testwake/trace/probe.hpp"
#include "testwake/trace/tracer.hpp"

namespace testwake::trace {

const std::string& unavailable() {
  static const std::string unsupported_reason =
      "this testwake was built without tracing, which needs Linux";
  return unsupported_reason;
}

bool is_built_in() { return false; }

bool can_trace() { return false; }

// Nothing here can tell, and a record that counts on a free address must then not hold.
bool is_served(const std::string& /*address*/) { return true; }

struct Tracer::State {
  Trace& trace;
};

Tracer::Tracer(const Scope& /*scope*/, Trace& trace) : state_(new State{trace}) {}

Tracer::~Tracer() = default;

void Tracer::start(const std::function<void()>& spawn) {
  state_->trace.incomplete = unavailable();
  spawn();
}

Tracer::Effect Tracer::finish() { return {}; }

}  // namespace testwake::trace
