#include "testwake/report/unrun.hpp"

#include <fmt/format.h>

namespace testwake::report {
namespace {

constexpr size_t kMostUnrun = 5;

std::string described(std::string_view name, const std::vector<UnrunTests>& unrun) {
  constexpr size_t kMostCommands = 2;
  Strings lines;
  for (const auto& each : unrun)
    lines.push_back(each.command.line.empty() ? "its test files" : '`' + each.command.line + '`');
  return fmt::format("{} ({})", name, text::summarize(lines, kMostCommands));
}

}  // namespace

Strings about_unrun_tests(const Plan& plan, const std::vector<Result>& results) {
  const auto& projects = plan.workspace->projects;
  if (projects.empty() || !plan.actions.front().is_test()) return {};
  Strings left_out;
  std::map<std::string, Strings> left_to;
  std::vector<UnrunTests> of_roots = plan.workspace->unrun;
  std::vector<UnrunTests> reached;
  for (size_t at = 0; at < projects.size(); ++at) {
    const Project& project = projects[at];
    if (!plan.decisions[at].selected || results[at].status == Status::OtherShard) continue;
    std::erase_if(of_roots, [&](const UnrunTests& each) {
      const bool is_reached = path::within(project.path, each.command.folder);
      if (is_reached) reached.push_back(each);
      return is_reached;
    });
    std::vector<UnrunTests> unrun = project.unrun;
    // The root's runner has turned out to find no test there.
    if (results[at].status == Status::NoTests && !project.tests.empty() && unrun.empty()) {
      for (const auto& test : project.own_tests) {
        if (test.line != project.tests.front().line) unrun.push_back({test});
      }
    }
    if (!unrun.empty()) left_out.push_back(described(project.name, unrun));
    if (!project.left_to.empty() && !project.own_tests.empty())
      left_to[project.left_to].push_back(project.name);
  }
  // A folder of tests may hold no project at all.
  for (const auto& each : of_roots) {
    if (each.command.folder.empty()) continue;
    const auto is_inside = [&](const Change& change) {
      return path::within(change.path, each.command.folder);
    };
    if (!plan.changes.everything.empty() || std::ranges::any_of(plan.changes.changes, is_inside))
      left_out.push_back(described(each.command.folder, {each}));
  }
  if (!reached.empty()) left_out.insert(left_out.begin(), described("the root", reached));
  Strings lines;
  if (!left_out.empty()) {
    lines.push_back(fmt::format(
        "Not run, since the suite leaves them out: {}. `testwake doctor` lists all such tests.",
        text::summarize(left_out, kMostUnrun)));
  }
  for (const auto& [command, names] : left_to) {
    lines.push_back(
        fmt::format("`{}` runs whole, so it alone decides whether these are tested: {}.", command,
                    text::summarize(names, kMostUnrun)));
  }
  return lines;
}

}  // namespace testwake::report
