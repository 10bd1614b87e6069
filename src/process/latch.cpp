#include "testwake/process/latch.hpp"

#include <array>
#include <csignal>

#include "child.hpp"

namespace testwake::process {
namespace {

std::atomic<Latch*> trapped_latch = nullptr;
std::atomic<int> first_signal = 0;
std::array<struct sigaction, kStopSignals.size()> earlier_actions;

void on_signal(int number) {
  int none = 0;
  first_signal.compare_exchange_strong(none, number);
  if (Latch* latch = trapped_latch) latch->raise();
}

}  // namespace

Latch::Latch() {
  Pipe pipe;
  read_end_ = std::move(pipe.read_end);
  write_end_ = std::move(pipe.write_end);
}

void Latch::raise() {
  if (!raised_.exchange(true)) files::write_all(write_end_.get(), "!");
}

SignalTrap::SignalTrap(Latch& latch) {
  trapped_latch = &latch;
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (size_t at = 0; at < kStopSignals.size(); ++at) {
    sigaction(kStopSignals[at], nullptr, &earlier_actions[at]);
    const bool under_nohup =
        kStopSignals[at] == SIGHUP && earlier_actions[at].sa_handler == SIG_IGN;
    if (!under_nohup) sigaction(kStopSignals[at], &action, nullptr);
  }
}

SignalTrap::~SignalTrap() {
  for (size_t at = 0; at < kStopSignals.size(); ++at) {
    sigaction(kStopSignals[at], &earlier_actions[at], nullptr);
  }
  trapped_latch = nullptr;
}

int SignalTrap::caught() { return first_signal; }

}  // namespace testwake::process
