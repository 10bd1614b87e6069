#include "line_sink.hpp"
#include "runner.hpp"
#include "testwake/base/units.hpp"

namespace testwake::tools {

double seconds_printed(std::string_view number) { return units::parse_seconds(number).value_or(0); }

std::vector<FoundCase> cases_in_log(const ChunkSource& log) {
  constexpr size_t kLongestReadLine = 16 * 1024;
  std::vector<FoundCase> found;
  std::vector<LogReader> readers;
  for (const Tool& tool : all_tools()) {
    if (tool.log_reader != nullptr) readers.push_back(tool.log_reader(found));
  }
  const auto read = [&](std::string line) {
    if (line.size() > kLongestReadLine || found.size() >= kMostCases) return;
    if (line.ends_with('\r')) line.pop_back();
    line = text::without_colours(std::move(line));
    for (const auto& reader : readers) reader(line);
  };
  log(by_lines(kLongestReadLine + 1, read));
  return found;
}

}  // namespace testwake::tools
