// What is known of one runner's units. Each has a file, and a row in adapters.cpp.
#pragma once

#include "testwake/runners/units.hpp"

namespace testwake::runners {

class ShimContext;

struct Adapter {
  std::string_view name;
  // A pattern that shows, in a command or in what it starts, that this runner may run.
  std::string_view signs;
  // Makes the runner load a plug-in from the job's folder.
  void (*join)(const std::string& folder, process::ShellRun& run) = nullptr;
  // A program in whose place testwake goes first on PATH, and what it then does. The arguments
  // start with the program's name, and it gives the exit code.
  std::string_view program;
  int (*run_as_shim)(ShimContext& shim, const Strings& arguments) = nullptr;
  // Set for a runner that is never split: why not.
  std::string_view unsupported_reason;
};

const std::vector<Adapter>& adapters();

// Writes the files under plugins/LANGUAGE into the job's folder, and gives their folder.
std::string unpack_plugins(std::string_view language, const std::string& folder);
// Puts `folder` first in a list such as PATH, also where the line sets that variable itself.
void lead_search_path(const std::string& variable, const std::string& folder,
                      process::ShellRun& run);

Adapter cargo_adapter();
Adapter pytest_adapter();
Adapter go_adapter();
Adapter ctest_adapter();
Adapter javascript_adapter();

}  // namespace testwake::runners
