#include "testwake/formats/documents.hpp"

namespace testwake::formats {

Node read_document(std::string_view content, std::string_view file) {
  if (file.ends_with(".json")) return read_json(content, file);
  if (file.ends_with(".yaml") || file.ends_with(".yml")) return read_yaml(content, file);
  return read_toml(content, file);
}

}  // namespace testwake::formats
