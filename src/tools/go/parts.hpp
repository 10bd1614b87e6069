// What tool.cpp puts together.
#pragma once

#include "../tool.hpp"

namespace testwake::tools::go {

Ecosystem ecosystem();
LogReader log_reader(std::vector<FoundCase>& found);
Adapter go_adapter();

}  // namespace testwake::tools::go
