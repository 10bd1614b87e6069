// The kinds of value in registry.toml. Each reader throws Error for a value of another kind.
#pragma once

#include "testwake/formats/node.hpp"
#include "testwake/model/registry.hpp"

namespace testwake::config {

using formats::Node;

[[noreturn]] void expected(const Node& value, std::string_view what);
// A table whose keys are all known.
const Node& table(const Node& value, const Strings& keys);
std::optional<Written> string(const Node& value);
bool boolean(const Node& value, bool otherwise);
std::vector<Written> list(const Node& value);
Strings texts(const std::vector<Written>& items);
Written as_path(Written path);
Written as_glob(const Written& pattern);
std::vector<Written> globs(const Node& value, bool may_negate);
std::optional<double> duration(const Node& value);
std::optional<unsigned> count(const Node& value);
// Empty text stands for `false`.
std::optional<Written> command(const Node& value);

}  // namespace testwake::config
