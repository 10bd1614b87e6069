#pragma once

#include "testwake/formats/node.hpp"

namespace testwake::report {

// The files of page/ as one document that shows `data`.
std::string page_showing(const formats::Node& data);

}  // namespace testwake::report
