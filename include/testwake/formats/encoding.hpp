#pragma once

#include <string>
#include <string_view>

namespace testwake::formats {

// A file's text without its byte-order mark. UTF-16, as Windows tools save it, is converted, and
// the view then points into `buffer`.
std::string_view as_utf8(std::string_view bytes, std::string& buffer);

}  // namespace testwake::formats
