// A call of cargo, and whether its tests can be run in part.
#pragma once

#include "testwake/base/environment.hpp"
#include "testwake/base/text.hpp"

namespace testwake::tools::cargo {

struct CargoCall {
  // `arguments` start with the program.
  explicit CargoCall(const Strings& arguments);

  // Why it has to run whole, as far as its words, variables and configuration show; else empty.
  std::string unsupported_reason(const Environment& environment) const;
  // The call with more `--config`. `cargo test` also reports its build as JSON on standard output.
  Strings with_settings(const Strings& options) const;
  // `cargo nextest run`.
  bool runs_nextest() const;
  // The same cargo, asked something else.
  Strings asking(const Strings& question) const;
  // Each value of an option such as `--target`.
  Strings values_of(std::string_view option) const;

  // Up to `--`, without what was added for feature companions.
  Strings words;
  // From `--` on.
  Strings for_tests;
  std::string subcommand;
  // Packages that are built only for their features.
  Strings companions;

  size_t subcommand_at = 0;
};

}  // namespace testwake::tools::cargo
