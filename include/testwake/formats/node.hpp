#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "testwake/base/text.hpp"

namespace testwake::formats {

// A value of a JSON, TOML or YAML document. Asking for what is not there gives an empty answer,
// so `manifest["tool"]["uv"].items()` is safe whatever the document holds.
class Node {
 public:
  enum class Kind : std::uint8_t { Null, Bool, Number, String, List, Map };

  Node() = default;
  // `text` is a scalar as written: "true", "1.5" or the string itself.
  explicit Node(Kind kind, std::string text = {}, int line = 0)
      : kind_(kind), line_(line), text_(std::move(text)) {}

  static Node string(std::string_view value) { return Node(Kind::String, std::string(value)); }
  static Node string_or_null(std::string_view value) {
    return value.empty() ? Node() : string(value);
  }
  static Node boolean(bool value) { return Node(Kind::Bool, value ? "true" : "false"); }
  static Node number(double value);
  static Node count(std::uint64_t value) { return Node(Kind::Number, std::to_string(value)); }
  // To three decimals.
  static Node rounded(double value);
  static Node list(const Strings& values = {});
  static Node map() { return Node(Kind::Map); }

  Kind kind() const { return kind_; }
  bool is_null() const { return kind_ == Kind::Null; }
  bool is_string() const { return kind_ == Kind::String; }
  bool is_list() const { return kind_ == Kind::List; }
  bool is_map() const { return kind_ == Kind::Map; }
  bool is_true() const { return kind_ == Kind::Bool && text_ == "true"; }
  bool is_false() const { return kind_ == Kind::Bool && text_ == "false"; }
  // Counted from 1. JSON has none.
  int line() const { return line_; }

  const std::string& text() const { return text_; }
  // These are 0 for a text that is no such number.
  std::uint64_t as_count() const;
  double as_number() const;
  // A list's items, or a map's values in the document's order.
  const std::vector<Node>& items() const { return items_; }
  // The name under which a map holds this value.
  const std::string& key() const { return key_; }
  const Node& operator[](std::string_view key) const;
  bool has(std::string_view key) const { return position_of(key) < items_.size(); }
  // The strings of a list, or a lone string as a list of one.
  Strings strings() const;

  Node& add(Node item);
  // Replaces an earlier value under the same key.
  Node& set(std::string key, Node value);

 private:
  // Past the items if there is none.
  size_t position_of(std::string_view key) const;

  Kind kind_ = Kind::Null;
  int line_ = 0;
  std::string key_;
  std::string text_;
  std::vector<Node> items_;
  // Only for a large map.
  std::map<std::string, size_t, std::less<>> positions_;
};

}  // namespace testwake::formats
