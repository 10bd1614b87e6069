#include "testwake/base/shebang.hpp"

#include "testwake/base/files.hpp"

namespace testwake::shebang {

std::optional<std::string_view> line_in(std::string_view content) {
  if (!content.starts_with("#!")) return std::nullopt;
  return content.substr(2, content.find('\n') - 2);
}

std::optional<std::string> line_of(const std::string& file) {
  if (!files::is_file(file)) return std::nullopt;
  return std::optional<std::string>(line_in(files::read_start(file, kLongestLine)));
}

}  // namespace testwake::shebang
