// Build constraints, as they stand on this system.
#pragma once

#include <optional>

#include "../common/discovery/survey.hpp"
#include "testwake/model/workspace.hpp"

namespace testwake::tools::go {

// The fewest tags that make a `//go:build` expression hold; nothing if none do, as on another
// platform.
std::optional<Strings> tags_needed(std::string_view expression);

// Test files that `go test` leaves out until it is given these tags.
struct TaggedTests {
  Strings tags;
  Origin origin;

  // The options and variables that set the tags, around `go test`.
  std::string command() const;
};

// One for each set of tags.
std::vector<TaggedTests> tagged_tests(const FileTree& tree, const Files& sources);

}  // namespace testwake::tools::go
