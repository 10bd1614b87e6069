// From the installed and outside files that a run used, to the two lists that stand for them.
#pragma once

#include "../lookup/read_lists.hpp"
#include "testwake/model/trace.hpp"

namespace testwake::engine {

// For a run that has just ended. Empties `outside`, and fills `lists` and `modified_outside`.
void list_outside_reads(const Session& session, ReadLists& lists, Trace& trace);

}  // namespace testwake::engine
