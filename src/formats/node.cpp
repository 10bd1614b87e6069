#include "testwake/formats/node.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace testwake::formats {
namespace {

template <typename Number>
Number whole_text_as(const std::string& text) {
  Number number = 0;
  const char* end = text.data() + text.size();
  return std::from_chars(text.data(), end, number).ptr == end ? number : 0;
}

}  // namespace

Node Node::number(double value) { return Node(Kind::Number, fmt::format("{}", value)); }

Node Node::rounded(double value) { return number(std::round(value * 1000) / 1000); }

Node Node::list(const Strings& values) {
  Node made(Kind::List);
  for (const auto& value : values) made.add(string(value));
  return made;
}

std::uint64_t Node::as_count() const { return whole_text_as<std::uint64_t>(text_); }

double Node::as_number() const { return whole_text_as<double>(text_); }

size_t Node::position_of(std::string_view key) const {
  if (!positions_.empty()) {
    const auto found = positions_.find(key);
    return found == positions_.end() ? items_.size() : found->second;
  }
  size_t at = is_list() ? items_.size() : 0;
  while (at < items_.size() && items_[at].key_ != key) ++at;
  return at;
}

const Node& Node::operator[](std::string_view key) const {
  static const Node missing;
  const size_t at = position_of(key);
  return at < items_.size() ? items_[at] : missing;
}

Strings Node::strings() const {
  if (is_string()) return {text_};
  Strings found;
  for (const auto& item : items_) {
    if (is_list() && item.is_string()) found.push_back(item.text_);
  }
  return found;
}

Node& Node::add(Node item) {
  items_.push_back(std::move(item));
  return *this;
}

Node& Node::set(std::string key, Node value) {
  constexpr size_t kMostSearched = 12;
  const size_t at = position_of(key);
  value.key_ = std::move(key);
  if (at < items_.size()) {
    items_[at] = std::move(value);
    return *this;
  }
  add(std::move(value));
  while (items_.size() > kMostSearched && positions_.size() < items_.size()) {
    const size_t next = positions_.size();
    positions_.emplace(items_[next].key_, next);
  }
  return *this;
}

}  // namespace testwake::formats
