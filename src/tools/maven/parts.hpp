// What tool.cpp puts together.
#pragma once

#include "../tool.hpp"

namespace testwake::tools::maven {

Ecosystem ecosystem();
Runner maven_runner();
ReadRules reads();

}  // namespace testwake::tools::maven
