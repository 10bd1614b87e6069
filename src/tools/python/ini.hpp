// The settings files of pytest, setuptools and tox.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace testwake::tools::python {

struct Setting {
  std::string value;
  int line = 0;
};

// By "section/key". Lines that are indented further than its key continue a value.
std::map<std::string, Setting> read_ini(std::string_view content);

}  // namespace testwake::tools::python
