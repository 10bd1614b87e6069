// Lists of variables, parted by spaces. An entry is one of:
//
//   NAME          that variable
//   NAME=PATTERN  that variable, while its value matches. `~/` at the start is the home folder
//   PREFIX_*      a family: the names that match, but not those that look like a user's own
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "testwake/base/environment.hpp"

namespace testwake {

enum class Families : std::uint8_t { Match, Skip };

// Appends the names of the environment's variables that are on the list. They point into it.
void add_listed_variables(std::string_view list, const Environment& environment, Families families,
                          std::vector<std::string_view>& names);

}  // namespace testwake
