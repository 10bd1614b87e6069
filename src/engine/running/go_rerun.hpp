// Keeps Go's result cache, which misses what child processes read, from answering for a test.
#pragma once

#include "testwake/base/environment.hpp"

namespace testwake::engine {

void make_go_rerun_tests(Environment& environment);

}  // namespace testwake::engine
