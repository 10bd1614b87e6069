#include "testwake/process/start_listener.hpp"

#include <utility>

namespace testwake::process {
namespace {

thread_local const StartListener* current_listener = nullptr;

}  // namespace

StartListener::StartListener(std::function<void(pid_t)> listen)
    : listen_(std::move(listen)), outer_(std::exchange(current_listener, this)) {}

StartListener::~StartListener() { current_listener = outer_; }

void StartListener::announce(pid_t command) {
  if (current_listener != nullptr) current_listener->listen_(command);
}

}  // namespace testwake::process
