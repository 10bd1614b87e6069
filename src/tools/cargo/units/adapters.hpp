#pragma once

#include "../../tool.hpp"

namespace testwake::tools::cargo {

Adapter cargo_adapter();
Adapter nextest_adapter();

}  // namespace testwake::tools::cargo
