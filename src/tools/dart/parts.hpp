// What tool.cpp puts together.
#pragma once

#include "../tool.hpp"

namespace testwake::tools::dart {

Ecosystem ecosystem();

}  // namespace testwake::tools::dart
