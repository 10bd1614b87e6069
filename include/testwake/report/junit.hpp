#pragma once

#include "testwake/model/summary.hpp"
#include "testwake/report/masker.hpp"

namespace testwake::report {

// A suite for each project with a result, and for each failed build.
std::string junit_xml(const Summary& summary, const Masker& mask);

}  // namespace testwake::report
