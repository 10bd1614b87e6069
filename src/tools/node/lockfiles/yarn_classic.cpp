#include "yarn_classic.hpp"

#include <fmt/format.h>

#include "testwake/base/error.hpp"

namespace testwake::tools::node {
namespace {

using formats::Node;

constexpr size_t kIndent = 2;
// An entry, its fields, and the items of a field such as `dependencies`.
constexpr size_t kDeepest = 3;

[[noreturn]] void fail(std::string_view line) {
  throw Error(fmt::format("the line '{}' is not in Yarn's syntax", line));
}

std::string unquoted(std::string_view written) { return text::replace_all(written, "\"", ""); }

void set_field(Node& map, std::string_view line) {
  const size_t gap = line.find(' ', line.starts_with('"') ? line.find('"', 1) : 0);
  if (gap == std::string_view::npos) fail(line);
  map.set(unquoted(line.substr(0, gap)), Node::string(unquoted(line.substr(gap + 1))));
}

}  // namespace

Node parse_yarn_classic(std::string_view content) {
  // The document, then each map that is still open, under its key.
  std::vector<std::pair<std::string, Node>> open{{"", Node::map()}};
  const auto close_to = [&](size_t depth) {
    while (open.size() > depth) {
      auto [key, map] = std::move(open.back());
      open.pop_back();
      open.back().second.set(std::move(key), std::move(map));
    }
  };
  for (const auto whole : text::lines(content)) {
    const auto line = text::trim(whole);
    if (line.starts_with("# yarn lockfile v") && !line.ends_with(" v1")) fail(line);
    if (line.empty() || line.starts_with('#')) continue;
    const size_t indent = whole.find_first_not_of(' ');
    const size_t depth = indent / kIndent + 1;
    if (indent % kIndent != 0 || depth > std::min(open.size(), kDeepest)) fail(line);
    close_to(depth);
    if (line.ends_with(':')) {
      open.emplace_back(unquoted(line.substr(0, line.size() - 1)), Node::map());
    } else if (depth > 1) {
      set_field(open.back().second, line);
    } else {
      fail(line);
    }
  }
  close_to(1);
  return std::move(open.front().second);
}

}  // namespace testwake::tools::node
