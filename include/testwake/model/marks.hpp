// How a runner's adapter tells the tracer whose reads are whose.
//
// A mark is a call of access() on kMarkFolder and one of the lines below. No such file exists, so
// untraced it does nothing. A context is any name for a part of the work: a unit, a module or a
// fixture. A unit's inputs are the reads of its context, of all that this needs, and the shared
// ones. A thread with no mark works for all that its process's threads do, else for what its
// parent did when it started.
//
//   in/CONTEXT             this thread works for the context from now on
//   out                    it has no mark any more
//   done/CONTEXT           a unit has ended; what its processes that are left read is shared
//   need/CONTEXT\nOTHER    the first context needs the other
//   use/OTHER              those that this thread works for need the other
//   read/CONTEXT\nPATH     the context reads this absolute path, and claims it from kServing
//   probe/CONTEXT\nPATH    the same for a look at whether it exists
//   list/CONTEXT\nPATH     the same for a folder's names
//   unknown/CONTEXT\nWHAT  the context depends on this, and nothing can tell whether it changes
//   search                 this thread's next listing is for kSearch
//   finds/PATTERN          the search heeds only files whose names match such a pattern, in which
//                          `*` is the one wildcard; with none, every name that it lists counts
//   runtime                this process claims what its tests read of paths that have a meaning, so
//                          its other uses of them are its own, and count by that meaning
//   runtime/off            it can no longer promise that, and never will again
//   judge                  returns when testwake has compared the journal's outlines with the old
//                          ones; see docs/development/outlines.md
//   others                 start, made, take, builds, output, thread: docs/development/adapters.md
#pragma once

#include <string_view>

namespace testwake::marks {

inline constexpr std::string_view kMarkFolder = "/testwake-mark/";

// Every unit needs it. It is where all work starts.
inline constexpr std::string_view kShared = "";
// The runner's search for units. No unit needs it, and new units always run.
inline constexpr std::string_view kSearch = "search";
// Work done for units that cannot be told apart, as by a compiler. Its reads are shared, but for
// the paths that a context has claimed.
inline constexpr std::string_view kServing = "serving";

}  // namespace testwake::marks
