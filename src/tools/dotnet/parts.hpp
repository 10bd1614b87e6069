// What tool.cpp puts together.
#pragma once

#include "../tool.hpp"

namespace testwake::tools::dotnet {

Ecosystem ecosystem();

}  // namespace testwake::tools::dotnet
