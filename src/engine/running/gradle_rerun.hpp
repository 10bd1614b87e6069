// Keeps Gradle's up-to-date check and build cache from answering in a test's place.
#pragma once

#include "scratch_folder.hpp"
#include "testwake/process/shell_run.hpp"

namespace testwake::engine {

// Whether the workspace has a Gradle build.
bool has_gradle(const FileTree& tree);

// Changes the line or its environment. `scratch` must outlive the run.
void make_gradle_rerun_tests(process::ShellRun& run, const ScratchFolder& scratch);

}  // namespace testwake::engine
