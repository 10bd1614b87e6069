#include "values.hpp"

#include <fmt/format.h>

#include "testwake/base/error.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/units.hpp"

namespace testwake::config {
namespace {

Written written(const Node& value) {
  if (value.text().find('\0') != std::string::npos) {
    fail_in_registry(value.line(), "a string holds a NUL character; remove it");
  }
  return {value.text(), value.line()};
}

}  // namespace

void expected(const Node& value, std::string_view what) {
  fail_in_registry(value.line(), fmt::format("`{}` must be {}", value.key(), what));
}

const Node& table(const Node& value, const Strings& keys) {
  if (!value.is_null() && !value.is_map()) expected(value, "a table");
  for (const auto& item : value.items()) {
    if (contains(keys, item.key())) continue;
    const std::string hint = text::suggestion(item.key(), keys);
    fail_in_registry(
        item.line(),
        fmt::format("unknown key '{}'.{}", item.key(),
                    hint.empty() ? " The keys here are " + text::join(keys, ", ") : hint));
  }
  return value;
}

std::optional<Written> string(const Node& value) {
  if (value.is_null()) return std::nullopt;
  if (!value.is_string()) expected(value, "a string in quotes");
  return written(value);
}

bool boolean(const Node& value, bool otherwise) {
  if (value.is_null()) return otherwise;
  if (value.kind() != Node::Kind::Bool) expected(value, "true or false, without quotes");
  return value.is_true();
}

std::vector<Written> list(const Node& value) {
  constexpr std::string_view kShape = R"(a list of strings, such as ["a", "b"])";
  if (!value.is_null() && !value.is_list()) expected(value, kShape);
  std::vector<Written> found;
  for (const auto& item : value.items()) {
    if (!item.is_string() || item.text().empty()) expected(value, kShape);
    found.push_back(written(item));
  }
  return found;
}

Strings texts(const std::vector<Written>& items) {
  Strings found;
  for (const auto& item : items) found.push_back(item.text);
  return found;
}

Written as_path(Written path) {
  const std::string slashed = text::replace_all(path.text, "\\", "/");
  if (slashed.starts_with('/') || slashed.find(":/") == 1) {
    fail_in_registry(path.line, fmt::format("'{}' is absolute; write it from the folder of {}",
                                            path.text, kRegistryFile));
  }
  path.text = path::join("", slashed);
  return path;
}

Written as_glob(const Written& pattern) {
  Written glob = as_path(pattern);
  try {
    Glob{glob.text};
  } catch (const Error& error) {
    fail_in_registry(glob.line, error.what());
  }
  return glob;
}

std::vector<Written> globs(const Node& value, bool may_negate) {
  std::vector<Written> found;
  for (const auto& item : list(value)) {
    const bool negated = item.text.starts_with('!');
    if (negated && !may_negate) {
      fail_in_registry(item.line, fmt::format("`{}` only adds files; remove the '!'", value.key()));
    }
    Written glob = as_glob({item.text.substr(negated ? 1 : 0), item.line});
    if (glob.text.empty()) glob.text = "**";
    found.push_back({(negated ? "!" : "") + glob.text, glob.line});
  }
  return found;
}

std::optional<double> duration(const Node& value) {
  if (value.is_null()) return std::nullopt;
  const auto seconds = units::parse_seconds(value.text());
  if (!seconds) expected(value, R"(a duration, such as "90s" or "10m")");
  return seconds;
}

std::optional<unsigned> count(const Node& value) {
  if (value.is_null()) return std::nullopt;
  if (value.kind() != Node::Kind::Number || value.text().size() > 3 ||
      value.text().find_first_not_of("0123456789") != std::string::npos) {
    expected(value, "a whole number from 0 to 999");
  }
  return std::stoi(value.text());
}

std::optional<Written> command(const Node& value) {
  if (value.is_null()) return std::nullopt;
  if (value.is_false()) return Written{"", value.line()};
  // A blank command would pass without testing anything.
  if (!value.is_string() || text::trim(value.text()).empty()) {
    expected(value, "a command in quotes, or false");
  }
  return written(value);
}

}  // namespace testwake::config
