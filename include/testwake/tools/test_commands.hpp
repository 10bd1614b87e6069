// Telling test runners from other programs, in any language.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace testwake::tools {

struct KnownRunner {
  // Such as "pytest" or "cargo test".
  std::string_view name;
  // Given `-v`, it prints its version and passes.
  bool takes_v_for_version = false;
};

// The runner that these words start, if the first of them names one.
std::optional<KnownRunner> runner_started_by(std::span<const std::string> words);
// The same behind any wrapper, as in `uv run pytest`.
std::optional<KnownRunner> runner_in(std::span<const std::string> words);
bool starts_test_runner(std::string_view script);
// It only moves, prints or prepares, as `cd` and `echo` do.
bool is_shell_chore(std::string_view program);

}  // namespace testwake::tools
