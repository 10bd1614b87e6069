// What tool.cpp puts together.
#pragma once

#include "../tool.hpp"

namespace testwake::tools::swift {

Ecosystem ecosystem();

}  // namespace testwake::tools::swift
