#include "output.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>

#include "testwake/base/error.hpp"
#include "testwake/base/files.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/report/json.hpp"
#include "testwake/report/terminal.hpp"

namespace testwake::cli {

void print_document(const std::string& document) {
  if (!files::write_all(STDOUT_FILENO, document + '\n') && errno != EPIPE) {
    throw Error(fmt::format("cannot write the report: {}", std::strerror(errno)));
  }
}

void print_answer(const Arguments& arguments, const formats::Node& report,
                  const std::string& words) {
  print_document(arguments.json ? formats::write_json(report) : words);
}

void print_removed(const Arguments& arguments, size_t count) {
  print_answer(arguments, report::new_document().set("removed", formats::Node::count(count)),
               fmt::format("Removed {}.", text::count(count, "result")));
}

std::function<void(size_t)> commit_counter(const Arguments& arguments,
                                           const Environment& environment) {
  // The line is cleared when the last copy of the function goes.
  return [terminal = std::make_shared<report::Terminal>(STDERR_FILENO, environment),
          most = arguments.commits](size_t judged) {
    terminal->status(fmt::format("[{}/{}] replaying commits", judged, most));
  };
}

}  // namespace testwake::cli
