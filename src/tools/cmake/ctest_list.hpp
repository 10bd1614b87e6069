// The tests that `ctest --show-only=json-v1` lists, and what each cannot run without.
#pragma once

#include "testwake/base/components.hpp"
#include "testwake/base/text.hpp"

namespace testwake::tools::cmake {

struct Test {
  std::string name;
  // Empty if its program is missing.
  Strings command;
  std::string folder;
  Strings depends;
  // Fixtures.
  Strings required;
  Strings sets_up;
  Strings cleans_up;
};

// Throws Error, also if two have one name.
std::vector<Test> tests_in(std::string_view listing);
// By test, the others that have to run with it: its fixtures' tests, and those it depends on.
Adjacency companions_of(const std::vector<Test>& tests);

}  // namespace testwake::tools::cmake
