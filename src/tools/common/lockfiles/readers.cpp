#include "readers.hpp"

#include <fmt/format.h>

#include "testwake/base/error.hpp"

namespace testwake::tools {
namespace {

void write_field(std::string_view field, std::string& out) {
  out.append(std::to_string(field.size())).append(1, ':').append(field);
}

void write(const Node& value, Keys left_out, std::string& out) {
  write_field(value.key(), out);
  out += static_cast<char>('a' + static_cast<int>(value.kind()));
  write_field(value.text(), out);
  std::vector<const Node*> items;
  for (const auto& item : value.items()) {
    if (!text::is_one_of(item.key(), left_out)) items.push_back(&item);
  }
  if (value.is_map()) {
    std::sort(items.begin(), items.end(),
              [](const Node* left, const Node* right) { return left->key() < right->key(); });
  }
  for (const Node* item : items) write(*item, {}, out);
  out += ';';
}

const std::vector<Node>& items_if(const Node& value, bool fits) {
  if (fits || value.is_null()) return value.items();
  throw Error(fmt::format("'{}' has an unknown shape", value.key()));
}

}  // namespace

Node Source::read(std::string_view in_folder, std::string_view name) const {
  const RepoPath other = path::join(in_folder, name);
  const auto written = tree.text(other);
  return written ? formats::read_document(*written, other) : Node();
}

std::string canonical(const Node& value, Keys left_out) {
  std::string out;
  write(value, left_out, out);
  return out;
}

void expect_version(const Node& version, Keys known) {
  if (text::is_one_of(version.text(), known)) return;
  throw Error(fmt::format("the version '{}' is unknown", version.text()));
}

void expect_keys(const Node& map, Keys known) {
  for (const auto& item : map_items(map)) {
    if (text::is_one_of(item.key(), known)) continue;
    throw Error(fmt::format("the key '{}' is unknown", item.key()));
  }
}

const std::vector<Node>& map_items(const Node& map) { return items_if(map, map.is_map()); }

const std::vector<Node>& list_items(const Node& list) { return items_if(list, list.is_list()); }

}  // namespace testwake::tools
