#include "testwake/report/branches.hpp"

#include <fmt/format.h>

#include <array>

#include "testwake/base/shell.hpp"
#include "testwake/report/json.hpp"

namespace testwake::report {
namespace {

constexpr size_t kMostTestsNamed = 5;

std::string_view name_of_status(const Branch& branch) {
  constexpr std::array kNames{"blocked", "failed", "conflict", "passed"};
  return kNames.at(static_cast<size_t>(branch.status));
}

std::string summary_of_tests(const FailedTests& tests) {
  Strings names;
  for (const auto& test : tests) names.push_back(test.name.empty() ? test.project : test.name);
  return text::summarize(names, kMostTestsNamed);
}

std::string cause_of_status(const Branch& branch) {
  if (branch.status == Branch::Status::Passed) return "";
  if (branch.status == Branch::Status::Conflict)
    return ": it conflicts in " + text::summarize(branch.conflicts, kMostTestsNamed);
  return (branch.status == Branch::Status::Failed ? ": it breaks "
                                                  : ": it cannot be judged beside ") +
         summary_of_tests(branch.failures);
}

std::string rerun_of(const FailedTest& test) {
  if (test.project.empty()) return "";
  return fmt::format("testwake --project {} --retry-failed{}", shell::quote(test.project),
                     test.file.empty() ? "" : " --only " + shell::quote(test.file));
}

formats::Node list_of_tests(const FailedTests& tests) {
  using formats::Node;
  Node list = Node::list();
  for (const auto& test : tests) {
    list.add(Node::map()
                 .set("project", Node::string_or_null(test.project))
                 .set("name", Node::string_or_null(test.name))
                 .set("file", Node::string_or_null(test.file))
                 .set("rerun", Node::string_or_null(rerun_of(test))));
  }
  return list;
}

}  // namespace

std::string about_trial(const BranchVerdicts& batch, const std::vector<size_t>& merged,
                        const FailedTests* only) {
  Strings names{batch.base.ref};
  for (const size_t branch : merged) names.push_back(batch.branches[branch].name);
  if (only == nullptr) return "Testing " + text::join(names, " + ");
  Strings places;
  for (const auto& test : *only) places.push_back(test.file.empty() ? test.project : test.file);
  sort_unique(places);
  return fmt::format("Trying {} on {}",
                     places.empty() ? "the set-up" : text::summarize(places, kMostTestsNamed),
                     text::join(names, " + "));
}

void show_branches(Terminal& terminal, const BranchVerdicts& batch, bool had_setup) {
  terminal.say("");
  if (!batch.base_failures.empty()) {
    terminal.say(
        fmt::format("The base, {}, is already red: {}.{}", batch.base.ref,
                    summary_of_tests(batch.base_failures),
                    had_setup ? "" : " If its tests need installed packages, pass --setup."),
        Colour::Yellow);
  }
  if (!batch.flaky.empty()) {
    terminal.say("Flaky, with a failure and a pass on one merge: " + summary_of_tests(batch.flaky),
                 Colour::Yellow);
  }
  Strings green;
  for (const auto& branch : batch.branches) {
    const bool has_passed = branch.status == Branch::Status::Passed;
    if (has_passed) green.push_back(branch.name);
    terminal.say(
        fmt::format("{:<9} {}{}", name_of_status(branch), branch.name, cause_of_status(branch)),
        has_passed ? Colour::Green : Colour::Red);
  }
  terminal.say(fmt::format("{} of {} can be merged into {} ({:.10}){}{}", green.size(),
                           batch.branches.size(), batch.base.ref, batch.base.commit,
                           green.empty() ? "" : ": ", text::join(green, ", ")));
  terminal.flush();
}

formats::Node with_branches(formats::Node run, const BranchVerdicts& batch, int exit_code) {
  using formats::Node;
  if (run.is_null()) {
    run = new_document();
    for (const char* list : {"changed", "projects", "builds"}) run.set(list, Node::list());
    run.set("seconds", Node::count(0));
  }
  Node branches = Node::list();
  for (const auto& branch : batch.branches) {
    branches.add(Node::map()
                     .set("name", Node::string(branch.name))
                     .set("commit", Node::string(branch.commit.hex()))
                     .set("status", Node::string(name_of_status(branch)))
                     .set("failures", list_of_tests(branch.failures))
                     .set("conflicts", Node::list(branch.conflicts)));
  }
  run.set("base", Node::map()
                      .set("ref", Node::string(batch.base.ref))
                      .set("commit", Node::string(batch.base.commit)));
  run.set("branches", std::move(branches))
      .set("base_failures", list_of_tests(batch.base_failures))
      .set("flaky", list_of_tests(batch.flaky))
      .set("exit_code", Node::number(exit_code));
  return run;
}

}  // namespace testwake::report
