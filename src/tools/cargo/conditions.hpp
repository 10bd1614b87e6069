// What a crate's sources say of its features.
#pragma once

#include <string_view>
#include <vector>

#include "cfg.hpp"

namespace testwake::tools::cargo {

struct Conditions {
  // The crate does not build where one of these holds.
  std::vector<Cfg> failures;
  // Where one of these holds, it needs a nightly compiler.
  std::vector<Cfg> nightly;
  // The features that any other condition names. Each may hide a test.
  Features gates;

  void scan(std::string_view source);
};

}  // namespace testwake::tools::cargo
