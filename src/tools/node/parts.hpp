// What tool.cpp puts together.
#pragma once

#include "../tool.hpp"

namespace testwake::tools::node {

Ecosystem ecosystem();
Runner jest_runner();
Runner vitest_runner();
Adapter javascript_adapter();
Strings scripts_named_by(const Strings& words, const Strings& folders);

}  // namespace testwake::tools::node
