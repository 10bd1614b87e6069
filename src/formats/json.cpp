#include <nlohmann/json.hpp>

#include "source.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::formats {
namespace {

using Json = nlohmann::json;
using Kind = Node::Kind;

class Builder final : public nlohmann::json_sax<Json> {
 public:
  explicit Builder(Source& source) : source_(source) { open_.emplace_back(Kind::List); }

  bool null() override { return place(Node()); }
  bool boolean(bool value) override { return place(Node::boolean(value)); }
  bool number_integer(number_integer_t value) override { return number(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return number(std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override {
    return number(text);
  }
  bool string(string_t& value) override { return place(Node::string(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return open(Kind::Map); }
  bool start_array(size_t /*size*/) override { return open(Kind::List); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    keys_.push_back(name);
    return true;
  }

  bool parse_error(size_t offset, const std::string& /*token*/,
                   const Json::exception& error) override {
    const std::string_view message = error.what();
    const size_t colon = message.find(": ");
    Source(source_).fail(Source(source_).line_at(offset > 0 ? offset - 1 : 0),
                         message.substr(colon == std::string_view::npos ? 0 : colon + 2));
  }

  Node take() { return std::move(document_); }

 private:
  bool number(std::string text) { return place(Node(Kind::Number, std::move(text))); }

  bool open(Kind kind) {
    source_.check_depth(open_.size(), 1);
    open_.emplace_back(kind);
    return true;
  }

  bool close() {
    Node done = std::move(open_.back());
    open_.pop_back();
    return place(std::move(done));
  }

  bool place(Node value) {
    source_.count_value(1);
    if (open_.size() == 1) {
      document_ = std::move(value);
    } else if (open_.back().is_list()) {
      open_.back().add(std::move(value));
    } else {
      open_.back().set(std::move(keys_.back()), std::move(value));
      keys_.pop_back();
    }
    return true;
  }

  Source& source_;
  std::vector<Node> open_;
  Strings keys_;
  Node document_;
};

// Past the string or comment that starts here, or else past this byte.
size_t end_of_token(std::string_view content, size_t at) {
  const auto past = [&](std::string_view closer) {
    return std::min(content.find(closer, at + 2), content.size()) + closer.size();
  };
  if (content[at] == '/' && content.substr(at, 2) == "//") return past("\n");
  if (content[at] == '/' && content.substr(at, 2) == "/*") return past("*/");
  if (content[at] != '"') return at + 1;
  for (++at; at < content.size() && content[at] != '"'; ++at) at += content[at] == '\\' ? 1 : 0;
  return at + 1;
}

// nlohmann/json allows comments, but not these. Each becomes a space.
std::string without_trailing_commas(std::string_view content) {
  static const Pattern suspect(R"(,\s*[\]}/])");
  std::string strict(content);
  if (!suspect.found_in(content)) return strict;
  char* comma = nullptr;
  for (size_t at = 0; at < content.size(); at = end_of_token(content, at)) {
    const char letter = content[at];
    if (letter == '/' || static_cast<unsigned char>(letter) <= ' ') continue;
    if (comma != nullptr && (letter == ']' || letter == '}')) *comma = ' ';
    comma = letter == ',' ? &strict[at] : nullptr;
  }
  return strict;
}

std::string quoted(const std::string& text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

void write(const Node& node, std::string& out) {
  if (!node.is_list() && !node.is_map()) {
    out += node.is_null() ? "null" : node.is_string() ? quoted(node.text()) : node.text();
    return;
  }
  out += node.is_map() ? '{' : '[';
  for (const auto& item : node.items()) {
    if (&item != node.items().data()) out += ", ";
    if (node.is_map()) out += quoted(item.key()) + ": ";
    write(item, out);
  }
  out += node.is_map() ? '}' : ']';
}

}  // namespace

Node read_json(std::string_view content, std::string_view file) {
  Source source(content, file);
  const std::string strict = without_trailing_commas(content);
  Builder builder(source);
  Json::sax_parse(strict, &builder, Json::input_format_t::json,
                  /*strict=*/true, /*ignore_comments=*/true);
  return builder.take();
}

void check_strict_json(std::string_view content, std::string_view file) {
  char last = 0;
  for (size_t at = 0; at < content.size(); at = end_of_token(content, at)) {
    const char letter = content[at];
    if (letter == '/' || (last == ',' && (letter == ']' || letter == '}'))) {
      Source source(content, file);
      source.fail(source.line_at(at), letter == '/'
                                          ? "JSON has no comments; remove it"
                                          : "JSON allows no comma before this bracket; remove it");
    }
    if (static_cast<unsigned char>(letter) > ' ') last = letter;
  }
}

std::string write_json(const Node& document) {
  std::string out;
  write(document, out);
  // A CI runner takes `##[` and `##vso[` in a job's log for commands. Only strings can hold them.
  if (text::has(out, "##")) return text::replace_all(out, "#", "\\u0023");
  return out;
}

}  // namespace testwake::formats
