// Sends the marks of model/marks.hpp to the tracer.
#pragma once

#include "testwake/base/digest.hpp"
#include "testwake/base/text.hpp"
#include "testwake/model/marks.hpp"

namespace testwake::tools::mark {

inline std::string of_unit(std::string_view name) { return "unit " + std::string(name); }
// A part of a unit that depends only on its reads and on `key`. docs/development/adapters.md has
// the rules.
std::string keyed(std::string_view unit, const Digest& key);
void work_for(std::string_view context);
void done(std::string_view context);
// Returns when read_job() has the units that the journal's outlines allow to be reused.
void judge();
void need(std::string_view context, std::string_view needed);
// Claims a file that `serving` has only probed, as a read, a folder that it has listed, or a
// file of a build folder that was there before the run and has been used.
void take(std::string_view context, std::string_view place);
void read(std::string_view context, std::string_view file);
void probe(std::string_view context, std::string_view file);
void list(std::string_view context, std::string_view folder);
// No pass of a unit that needs the context is reused. `what` can follow "it uses".
void unknown(std::string_view context, std::string_view what);
// For a runner that takes no wrapper: the shared process that becomes this command, in this
// folder, works for the context. The folder has no symlinks.
void start(std::string_view context, const std::string& folder, const Strings& command);
// For a harness that sends no marks: the next thread that this process's main thread starts will
// take this name, and works for the context.
void thread(std::string_view context, std::string_view name);
// Whoever reads or runs this file needs the context, but for this process and its children.
// The context of a folder stands for every other file that the build may have made.
void made(std::string_view context, std::string_view file);

}  // namespace testwake::tools::mark
