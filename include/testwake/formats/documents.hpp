// JSON, TOML, YAML and XML. Each reader throws Error as "FILE:LINE: cause".
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "testwake/formats/node.hpp"

namespace testwake::formats {

inline constexpr size_t kLargestDocument = size_t{128} << 20U;
inline constexpr size_t kDeepestNesting = 200;

// Allows comments and trailing commas, as tsconfig.json and bun.lock do.
Node read_json(std::string_view content, std::string_view file);
// Throws Error for a comment or a trailing comma.
void check_strict_json(std::string_view content, std::string_view file);
// On one line. Bytes that are not UTF-8 become U+FFFD.
std::string write_json(const Node& document);

Node read_toml(std::string_view content, std::string_view file);
// A quoted TOML string.
std::string toml_string(std::string_view value);

// Every document of the stream, with aliases and merge keys resolved. Numbers stay strings.
std::vector<Node> read_yaml_stream(std::string_view content, std::string_view file);
// The first document.
Node read_yaml(std::string_view content, std::string_view file);

// JSON or YAML by the file's extension, and else TOML, as Cargo.lock and .cargo/config are.
Node read_document(std::string_view content, std::string_view file);

struct XmlElement {
  // Without a namespace prefix.
  std::string name;
  // Trimmed.
  std::string text;
  int line = 0;
  Node attributes = Node::map();
  std::vector<XmlElement> children;

  // The first child of that name, else an empty element.
  const XmlElement& operator[](std::string_view child) const;
};

// The root element.
XmlElement read_xml(std::string_view content, std::string_view file);
// What XML cannot hold becomes U+FFFD.
std::string write_xml(const XmlElement& root);

}  // namespace testwake::formats
