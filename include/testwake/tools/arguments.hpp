// Takes the user's `-- ARGS` to the test runner, through scripts and task runners.
#pragma once

#include <cstdint>
#include <string>

#include "testwake/model/command.hpp"
#include "testwake/model/file_tree.hpp"

namespace testwake::tools {

enum class Recipient : std::uint8_t {
  // Each known runner that the command comes down to or, with none, its only program.
  Runner,
  // Whatever it ends in, as for a command that the user has written.
  LastCommand,
};

struct Routed {
  // With the arguments in place.
  std::string line;
  // Why they cannot get there; empty if they can.
  std::string obstacle;
  // It comes down to a known runner, or to something that may start one out of sight.
  bool has_runner = false;
};

Routed route_arguments(const FileTree& tree, const Command& command, const Strings& arguments,
                       Recipient recipient);

}  // namespace testwake::tools
