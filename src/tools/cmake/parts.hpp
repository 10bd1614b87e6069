// What tool.cpp puts together.
#pragma once

#include "../tool.hpp"

namespace testwake::tools::cmake {

Ecosystem ecosystem();
LogReader log_reader(std::vector<FoundCase>& found);
Adapter ctest_adapter();

}  // namespace testwake::tools::cmake
