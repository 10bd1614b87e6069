#include "testwake/report/history.hpp"

#include <fmt/chrono.h>

#include <ctime>

#include "testwake/base/units.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/report/json.hpp"

namespace testwake::report {
namespace {

using formats::Node;

std::string utc_time(std::time_t time) {
  std::tm parts{};
  return gmtime_r(&time, &parts) == nullptr ? "" : fmt::format("{:%FT%TZ}", parts);
}

void show_past_tests(Terminal& terminal, const ProjectRecord& record, bool in_full) {
  constexpr size_t kMostInOverview = 10;
  auto tests = record.tests();
  if (!in_full) std::erase_if(tests, [](const TestRecord& each) { return each.flakes == 0; });
  if (tests.empty()) return;
  terminal.say("");
  terminal.say(fmt::format("Tests of {}:", record.name));
  for (size_t at = 0; at < tests.size(); ++at) {
    if (!in_full && at == kMostInOverview)
      return terminal.say(fmt::format("  and {} more", tests.size() - at));
    const auto& [test, failures, flakes] = tests[at];
    terminal.say(fmt::format("  {:<6} {} {} ({}{})", flakes > 0 ? "flaky" : "failed", test.kind,
                             test.name, text::count(failures, "failure"),
                             flakes > 0 ? ", both outcomes on " + text::count(flakes, "key") : ""));
  }
}

void show_past_results(Terminal& terminal, const ProjectRecord& record) {
  constexpr std::string_view kRow = "{:<20}  {:<7}  {:>8}  {}";
  terminal.say("");
  terminal.say(fmt::format(kRow, "When", "Status", "Time", "Key"));
  for (const auto& result : record.results) {
    terminal.say(fmt::format(kRow, utc_time(result.time), name_of(result.status),
                             units::format_seconds(result.seconds),
                             result.key.empty() ? "-" : result.key));
  }
}

Node past_tests_node(const ProjectRecord& record) {
  Node list = Node::list();
  for (const auto& [test, failures, flakes] : record.tests()) {
    Node node = Node::map();
    node.set("name", Node::string(test.name)).set("kind", Node::string(test.kind));
    node.set("failures", Node::count(failures)).set("flaky", Node::boolean(flakes > 0));
    list.add(std::move(node.set("flakes", Node::count(flakes))));
  }
  return list;
}

Node past_results_node(const ProjectRecord& record) {
  Node list = Node::list();
  for (const auto& result : record.results) {
    Node node = Node::map();
    node.set("time", Node::string(utc_time(result.time)));
    node.set("status", Node::string(name_of(result.status)));
    node.set("seconds", Node::rounded(result.seconds));
    list.add(std::move(node.set("key", Node::string_or_null(result.key))));
  }
  return list;
}

}  // namespace

void show_history(Terminal& terminal, const std::vector<ProjectRecord>& records, bool in_full) {
  constexpr size_t kWidestName = 40;
  constexpr std::string_view kRow = "{:<{}}  {:>4}  {:>6}  {:>6}  {:>8}  {:>8}  {}{}";
  if (records.empty()) return terminal.say("No result is recorded yet.");
  size_t width = std::string_view("Project").size();
  for (const auto& record : records) width = std::clamp(record.name.size(), width, kWidestName);
  terminal.say(fmt::format(kRow, "Project", width, "Runs", "Failed", "Flakes", "Median", "Longest",
                           "Last", ""));
  Strings flaky;
  for (const auto& record : records) {
    const size_t flakes = record.flakes();
    if (flakes > 0) flaky.push_back(record.name);
    terminal.say(fmt::format(kRow, record.name, width, record.results.size(), record.failures(),
                             flakes, units::format_seconds(record.median_seconds()),
                             units::format_seconds(record.longest_seconds()),
                             name_of(record.results.front().status),
                             record.quarantined ? ", quarantined" : ""),
                 flakes > 0 ? Colour::Yellow : Colour::Plain);
  }
  for (const auto& record : records) {
    show_past_tests(terminal, record, in_full);
    if (in_full) show_past_results(terminal, record);
  }
  if (flaky.empty()) return;
  terminal.say("");
  terminal.say("Flaky: " + text::join(flaky, ", "), Colour::Yellow);
}

std::string history_json(const std::string& file, const std::vector<ProjectRecord>& records,
                         bool in_full) {
  Node projects = Node::list();
  for (const auto& record : records) {
    const size_t flakes = record.flakes();
    Node node = Node::map();
    node.set("name", Node::string(record.name)).set("path", Node::string(record.path));
    node.set("quarantined", Node::boolean(record.quarantined));
    node.set("runs", Node::count(record.results.size()));
    node.set("failures", Node::count(record.failures()));
    node.set("flaky", Node::boolean(flakes > 0)).set("flakes", Node::count(flakes));
    node.set("median_seconds", Node::rounded(record.median_seconds()));
    node.set("longest_seconds", Node::rounded(record.longest_seconds()));
    node.set("last_status", Node::string(name_of(record.results.front().status)));
    node.set("tests", past_tests_node(record));
    if (in_full) node.set("results", past_results_node(record));
    projects.add(std::move(node));
  }
  Node report = new_document();
  report.set("file", Node::string(file));
  return formats::write_json(report.set("projects", std::move(projects)));
}

}  // namespace testwake::report
