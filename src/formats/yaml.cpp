#include <yaml.h>

#include "source.hpp"

namespace testwake::formats {
namespace {

using Kind = Node::Kind;

// Far above real use, and far below what a few lines of aliases to aliases can ask for.
constexpr size_t kMostAliasedValues = 1'000'000;

std::string to_string(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

class Reader {
 public:
  Reader(std::string_view content, std::string_view file) : source_(content, file) {
    yaml_parser_initialize(&parser_);
    const char* bytes = content.empty() ? "" : content.data();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(bytes),
                                 content.size());
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  std::vector<Node> documents() {
    std::vector<Node> found;
    while (advance() != YAML_STREAM_END_EVENT) {
      if (event_.type != YAML_DOCUMENT_START_EVENT) continue;
      advance();
      found.push_back(value(1));
    }
    return found;
  }

 private:
  yaml_event_type_t advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) {
      source_.fail(parser_.problem_mark.line + 1,
                   parser_.problem == nullptr ? "not YAML" : parser_.problem);
    }
    return event_.type;
  }

  int line() const { return static_cast<int>(event_.start_mark.line) + 1; }

  Node value(size_t depth) {
    source_.check_depth(depth, line());
    source_.count_value(line());
    if (event_.type == YAML_ALIAS_EVENT) return alias(depth);
    const auto& data = event_.data;
    const bool is_scalar = event_.type == YAML_SCALAR_EVENT;
    const bool is_map = event_.type == YAML_MAPPING_START_EVENT;
    const std::string anchor = to_string(is_scalar ? data.scalar.anchor
                                         : is_map  ? data.mapping_start.anchor
                                                   : data.sequence_start.anchor);
    Node made = is_scalar ? scalar() : is_map ? map(depth) : list(depth);
    if (!anchor.empty()) {
      charge(made, depth);
      anchors_[anchor] = made;
    }
    return made;
  }

  Node alias(size_t depth) {
    const auto found = anchors_.find(to_string(event_.data.alias.anchor));
    if (found == anchors_.end()) source_.fail(line(), "an alias names no earlier anchor");
    charge(found->second, depth);
    return found->second;
  }

  void charge(const Node& copied, size_t depth) {
    source_.check_depth(depth, line());
    aliased_ += 1 + (copied.text().size() + copied.key().size()) / sizeof(Node);
    if (aliased_ > kMostAliasedValues) {
      source_.fail(
          line(), fmt::format("aliases repeat more than {} values; use fewer", kMostAliasedValues));
    }
    for (const auto& item : copied.items()) charge(item, depth + 1);
  }

  Node scalar() const {
    const auto& data = event_.data.scalar;
    std::string written(reinterpret_cast<const char*>(data.value), data.length);
    if (data.style == YAML_PLAIN_SCALAR_STYLE) {
      if (text::is_one_of(written, {"", "~", "null", "Null", "NULL"})) {
        return Node(Kind::Null, {}, line());
      }
      if (text::is_one_of(written, {"true", "True", "TRUE", "false", "False", "FALSE"})) {
        return Node(Kind::Bool, text::lower(written), line());
      }
    }
    return Node(Kind::String, std::move(written), line());
  }

  Node list(size_t depth) {
    Node made(Kind::List, {}, line());
    while (advance() != YAML_SEQUENCE_END_EVENT) made.add(value(depth + 1));
    return made;
  }

  Node map(size_t depth) {
    Node made(Kind::Map, {}, line());
    while (advance() != YAML_MAPPING_END_EVENT) {
      const Node key = value(depth + 1);
      advance();
      Node item = value(depth + 1);
      if (key.text() == "<<") {
        merge(item, made);
      } else {
        made.set(key.is_null() ? "null" : key.text(), std::move(item));
      }
    }
    return made;
  }

  static void merge(const Node& from, Node& into) {
    for (const auto& item : from.items()) {
      if (from.is_list()) {
        merge(item, into);
      } else if (!into.has(item.key())) {
        into.set(item.key(), item);
      }
    }
  }

  Source source_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::map<std::string, Node> anchors_;
  size_t aliased_ = 0;
};

}  // namespace

std::vector<Node> read_yaml_stream(std::string_view content, std::string_view file) {
  return Reader(content, file).documents();
}

Node read_yaml(std::string_view content, std::string_view file) {
  auto documents = read_yaml_stream(content, file);
  return documents.empty() ? Node() : std::move(documents.front());
}

}  // namespace testwake::formats
