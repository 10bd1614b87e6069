// Starting a program as a shell would: in this process's group, folder and streams.
#pragma once

#include "testwake/base/environment.hpp"
#include "testwake/base/files.hpp"

namespace testwake::process {

// `arguments[0]` is a path. All give an exit code as a shell reports it.

// Returns only if the program cannot start.
int become(const Strings& arguments, const Environment& environment);
// If `output` is given, it gets standard output instead, until the program has ended.
int run_in_foreground(const Strings& arguments, const Environment& environment,
                      const ChunkSink& output = nullptr);
// Calls `start` in a copy of this process, which has to have one thread, and waits for that.
// Signals that ask this process to end go to the copy.
int run_forked(const std::function<int()>& start);

}  // namespace testwake::process
