#include "reading.hpp"

#include <fmt/format.h>

#include <cstring>

#include "testwake/base/error.hpp"
#include "testwake/base/files.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::ci {

formats::Node read_versioned(const std::string& file) {
  const auto content = files::read(file);
  if (!content && files::stamp(file) && !files::is_file(file))
    throw Error(file + ": it is a pipe or a device, not a file");
  if (!content) throw Error(fmt::format("{}: cannot read it: {}", file, std::strerror(errno)));
  const std::string_view json = text::without_bom(*content);
  if (text::trim(json).empty()) throw Error(file + ": it is empty");
  formats::Node document = formats::read_json(json, file);
  if (!document.has("version")) throw Error(file + ": testwake did not write it");
  if (document["version"].as_count() != 1) {
    throw Error(fmt::format("{}: it is of version {}, and this testwake reads version 1", file,
                            document["version"].text()));
  }
  return document;
}

}  // namespace testwake::ci
