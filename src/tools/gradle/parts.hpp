// What tool.cpp puts together.
#pragma once

#include "../tool.hpp"

namespace testwake::tools::gradle {

Ecosystem ecosystem();
Lock read_gradle_catalog(const Source& source);
Runner gradle_runner();
Launching launching();
Strings result_folders(const std::string& home);

}  // namespace testwake::tools::gradle
