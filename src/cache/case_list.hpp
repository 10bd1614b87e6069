// A result's test cases and units as bytes. The format is in entry.hpp.
#pragma once

#include "testwake/model/result.hpp"

namespace testwake::cache {

// Both give nothing for a list that is too long to keep. Reports then show the project as one case.
std::string pack_cases(const std::vector<TestCase>& cases);
std::vector<TestCase> unpack_cases(std::string_view bytes);
std::string pack_units(const std::vector<UnitResult>& units);
std::vector<UnitResult> unpack_units(std::string_view bytes);

}  // namespace testwake::cache
