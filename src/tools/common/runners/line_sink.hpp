#pragma once

#include "testwake/base/files.hpp"

namespace testwake::tools {

// Gives `each` every line that ends in the chunks, cut to `longest` bytes and without its LF.
inline ChunkSink by_lines(size_t longest, std::function<void(std::string)> each) {
  return [longest, each = std::move(each), line = std::string()](std::string_view chunk) mutable {
    while (!chunk.empty()) {
      const size_t end = chunk.find('\n');
      line += chunk.substr(0, std::min(end, longest - line.size()));
      if (end == std::string_view::npos) return;
      each(std::exchange(line, {}));
      chunk.remove_prefix(end + 1);
    }
  };
}

}  // namespace testwake::tools
