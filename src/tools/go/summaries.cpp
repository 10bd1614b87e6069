#include "summaries.hpp"

#include <fmt/format.h>

#include "testwake/base/pattern.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::tools::go {

void Summaries::read_line(const std::string& line) {
  static const Pattern as_text(R"(^(ok  |\?   |FAIL)\t(\S+))");
  static const Pattern as_event(
      R"re(^\{(?:"Time":"[^"]*",)?"Action":"(pass|skip|fail)","Package":"([^"]+)"(?:\}|,"[^T]))re");
  static const Pattern text_coverage(R"(^ok  \t(\S+)\t[^\t]*\t(coverage: .*)$)");
  static const Pattern event_coverage(
      R"("Output":"ok  \\t([^\\]+)\\t[^\\]*\\t(coverage: [^\\]*)\\n")");
  const bool is_event = line.starts_with('{');
  if (const auto match = (is_event ? as_event : as_text).first(line))
    (text::is_one_of((*match)[1], {"FAIL", "fail"}) ? failed_ : passed_).emplace((*match)[2]);
  if (!text::has(line, "coverage: ")) return;
  if (const auto match = (is_event ? event_coverage : text_coverage).first(line))
    coverage_[std::string((*match)[1])] = (*match)[2];
}

std::string Summaries::coverage_of(const std::string& package) const {
  const auto found = coverage_.find(package);
  return found == coverage_.end() ? "" : found->second;
}

std::string summary_of_pass(const std::string& package, const std::string& coverage,
                            bool as_events) {
  using formats::Node;
  std::string line = fmt::format("ok  \t{}\t(cached)\t{}\n", package, coverage);
  if (!as_events) return line;
  const auto event = [&](std::string_view action) {
    return Node::map().set("Action", Node::string(action)).set("Package", Node::string(package));
  };
  return fmt::format("{}\n{}\n",
                     formats::write_json(event("output").set("Output", Node::string(line))),
                     formats::write_json(event("pass").set("Elapsed", Node::count(0))));
}

}  // namespace testwake::tools::go
