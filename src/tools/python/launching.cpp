#include "parts.hpp"
#include "testwake/process/capture.hpp"

namespace testwake::tools::python {
namespace {

// A Pipfile often lies beside packages that were installed some other way, as in a container.
void do_without_pipenv(process::ShellRun& run) {
  constexpr std::string_view kPython = "pipenv run python ";
  if (run.line.starts_with(kPython) &&
      !process::find_program("pipenv", run.environment.get("PATH"), run.folder)) {
    run.line.replace(0, kPython.size(), "python3 ");
  }
}

void adapt_to_machine(const FileTree& tree, const RepoPath& folder, process::ShellRun& run,
                      const ScratchPaths& scratch) {
  tox::adapt_to_machine(tree, folder, run, scratch);
  do_without_pipenv(run);
}

}  // namespace

Launching launching() { return {.adapt_to_machine = adapt_to_machine, .forwarding = forwarding}; }

}  // namespace testwake::tools::python
