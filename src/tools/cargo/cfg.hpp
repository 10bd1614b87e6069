// Rust's `cfg` conditions, as they stand in a test build on this system.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace testwake::tools::cargo {

using Features = std::set<std::string>;

struct Cfg {
  // "all", "any", "not", "feature", "unix" and so on.
  std::string name;
  std::string value;
  std::vector<Cfg> operands;

  // Reads one condition, and moves `source` past it.
  static Cfg parse(std::string_view& source);

  bool holds(const Features& features) const;
  // All that it names.
  Features features() const;
  // Its parts, itself included.
  size_t size() const;
};

}  // namespace testwake::tools::cargo
