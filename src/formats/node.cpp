#include "testwake/formats/node.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>

namespace testwake::formats {

Node Node::number(double value) { return Node(Kind::Number, fmt::format("{}", value)); }

Node Node::rounded(double value) { return number(std::round(value * 1000) / 1000); }

Node Node::list(const Strings& values) {
  Node made(Kind::List);
  for (const auto& value : values) made.add(string(value));
  return made;
}

std::uint64_t Node::as_count() const {
  std::uint64_t count = 0;
  const char* end = text_.data() + text_.size();
  return std::from_chars(text_.data(), end, count).ptr == end ? count : 0;
}

double Node::as_number() const {
  // macOS has no from_chars for doubles before version 26, and strtod takes more than decimals.
  if (text_.starts_with('+') || text_.find_first_of(" \t\n\v\f\rxX") != std::string::npos) return 0;
  char* end = nullptr;
  errno = 0;
  const double value = std::strtod(text_.c_str(), &end);
  return errno == 0 && end == text_.c_str() + text_.size() ? value : 0;
}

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
