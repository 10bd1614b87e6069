#include <pugixml.hpp>

#include "source.hpp"
#include "testwake/formats/encoding.hpp"

namespace testwake::formats {
namespace {

XmlElement convert(const pugi::xml_node& node, Source& source, size_t depth) {
  const std::string_view name = node.name();
  XmlElement element;
  element.name = name.substr(name.find(':') + 1);
  element.line = static_cast<int>(source.line_at(std::max<ptrdiff_t>(node.offset_debug(), 0)));
  source.check_depth(depth, element.line);
  source.count_value(element.line);
  for (const auto& attribute : node.attributes()) {
    source.count_value(element.line);
    element.attributes.set(attribute.name(), Node::string(attribute.value()));
  }
  std::string content;
  for (const auto& child : node.children()) {
    if (child.type() == pugi::node_element) {
      element.children.push_back(convert(child, source, depth + 1));
    } else {
      content += child.value();
    }
  }
  element.text = text::trim(content);
  return element;
}

}  // namespace

const XmlElement& XmlElement::operator[](std::string_view child) const {
  static const XmlElement missing;
  for (const auto& element : children) {
    if (element.name == child) return element;
  }
  return missing;
}

XmlElement read_xml(std::string_view content, std::string_view file) {
  // pugixml would convert it too, but then count offsets in a text of its own.
  std::string buffer;
  content = as_utf8(content, buffer);
  Source source(content, file);
  // pugixml builds its whole tree first. An element has at most two tags.
  source.check_values(static_cast<size_t>(std::count(content.begin(), content.end(), '<')) / 2, 1);
  pugi::xml_document document;
  const auto result = document.load_buffer(content.data(), content.size());
  if (!result) source.fail(source.line_at(result.offset), result.description());
  return convert(document.document_element(), source, 1);
}

}  // namespace testwake::formats
