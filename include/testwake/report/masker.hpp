#pragma once

#include <functional>
#include <string>

namespace testwake::report {

// Makes a text fit for a report file: without colours, and with its secrets hidden.
using Masker = std::function<std::string(std::string)>;

}  // namespace testwake::report
