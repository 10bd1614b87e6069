#include "batch_attempt.hpp"

#include <fmt/format.h>

#include <map>

#include "case_gathering.hpp"
#include "empty_suite.hpp"
#include "scratch_folder.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/tools/blame.hpp"
#include "testwake/tools/cases.hpp"

namespace testwake::engine {
namespace {

// The projects that belong to a run, whether or not they are in this invocation.
class Members {
 public:
  Members(const Session& session, const Batch& shared,
          const std::vector<tools::Companion>& companions)
      : root_(session.place.root), projects_(session.workspace->projects) {
    for (const auto& companion : companions) by_label_.emplace(companion.label, companion.project);
    for (size_t at = 0; at < projects_.size(); ++at) {
      for (const auto& test : projects_[at].tests) {
        if (test.membership && test.membership->run == shared) {
          by_label_.emplace(test.membership->label, at);
        }
      }
    }
  }

  // The innermost member around an absolute path.
  std::optional<size_t> owner_of(const std::string& file) const {
    if (!path::within(file, root_)) return std::nullopt;
    const RepoPath inside = path::relative(file, root_);
    for (const auto folder : path::ancestors(inside)) {
      if (const auto found = by_label_.find(folder); found != by_label_.end()) return found->second;
    }
    return std::nullopt;
  }

  std::vector<bool> blamed_by_label(const tools::Blame& blame) const {
    std::vector<bool> blamed(projects_.size());
    std::vector<bool> broken(projects_.size());
    std::vector<size_t> pending;
    std::vector<std::vector<std::pair<size_t, bool>>> users(projects_.size());
    for (const auto& [label, at] : by_label_) {
      blamed[at] = blamed[at] || contains(blame.failed, label);
      if (contains(blame.broken, label)) pending.push_back(at);
      for (const auto& edge : projects_[at].edges) {
        if (edge.declared) users[edge.project].emplace_back(at, edge.test_only);
      }
    }
    while (!pending.empty()) {
      const size_t project = pending.back();
      pending.pop_back();
      if (broken[project]) continue;
      broken[project] = blamed[project] = true;
      for (const auto& [user, test_only] : users[project]) {
        blamed[user] = true;
        if (!test_only) pending.push_back(user);
      }
    }
    return blamed;
  }

  // A project with several labels has passed only if all have.
  std::vector<bool> passed(const Strings& labels) const {
    std::vector<bool> found = labelled(labels);
    for (const auto& [label, at] : by_label_) found[at] = found[at] && contains(labels, label);
    return found;
  }

  std::vector<bool> labelled(const Strings& labels) const {
    std::vector<bool> found(projects_.size());
    for (const auto& [label, at] : by_label_) found[at] = found[at] || contains(labels, label);
    return found;
  }

  bool are_all_among(const std::vector<size_t>& members) const {
    return std::ranges::all_of(by_label_,
                               [&](const auto& each) { return contains(members, each.second); });
  }

  std::vector<bool> idle(const tools::Blame& blame) const {
    std::vector<bool> found(projects_.size(), blame.ran_files.has_value());
    for (const auto& file : blame.ran_files.value_or(Strings())) {
      const auto owner = owner_of(file);
      if (!owner) return std::vector<bool>(projects_.size());
      found[*owner] = false;
    }
    return found;
  }

 private:
  const std::string& root_;
  const std::vector<Project>& projects_;
  std::multimap<std::string, size_t, std::less<>> by_label_;
};

bool asks_to_bail(const Strings& arguments) {
  static const Pattern bail(R"(^(?:--bail|-b$))");
  return std::any_of(arguments.begin(), arguments.end(),
                     [](const std::string& word) { return bail.found_in(word); });
}

// A filter is only a part of a path, so it may take in a file of a project that was not asked for.
void blame_files(const Members& all, const Strings& failed, const std::vector<size_t>& members,
                 BatchAttempt& found) {
  bool blames_a_member = false;
  for (const auto& file : failed) {
    const auto owner = all.owner_of(file);
    const bool is_asked = owner && contains(members, *owner);
    if (is_asked) found.blamed[*owner] = true;
    blames_a_member = blames_a_member || is_asked;
    found.others_passed = found.others_passed && owner;
  }
  if (failed.empty() || blames_a_member) return;
  found.attempt.add_flaw(Flaw::OthersFault);
  found.attempt.result.note = "its run took in another project's test, which failed";
}

// Tests the members. The companions are built, and their tests are skipped where the runner allows.
Attempt test_with_companions(const Session& session, const Launcher& launcher, const Batch& batch,
                             const std::vector<size_t>& members,
                             const std::vector<tools::Companion>& companions) {
  const auto& projects = session.workspace->projects;
  Strings words;
  Strings labels;
  words.reserve(members.size() + companions.size());
  labels.reserve(companions.size());
  for (const size_t at : members) words.push_back(words_in(batch, projects[at]));
  for (const auto& companion : companions) {
    words.push_back(companion.words);
    labels.push_back(companion.label);
  }
  const Command command{batch.line_for(words), batch.folder};
  log::debug(
      fmt::format("`{}` names {} only for features", command.line, text::join(labels, ", ")));

  const tools::Companions& rules = *tools::companions_of(batch.runner);
  const ScratchFolder scratch(session);
  const Strings options = rules.skipping_options(
      labels, session.environment, [&](std::string_view name) { return scratch.path_of(name); });
  // Not at the end of the line, where words may be the test programs'.
  words.back() = shell::with_words(words.back(), options);
  const auto timeout = projects[members.front()].timeout;
  Attempt attempt = launcher.test({{batch.line_for(words), batch.folder}}, timeout);
  if (options.empty() || !rules.refuses_options(attempt.result)) return attempt;
  return launcher.test({command}, timeout);
}

// A failure that no member answers for may be a companion's, whose files are in no member's key.
void clear_members_of_companion_failure(const Workspace& workspace, const tools::Blame& blame,
                                        const std::vector<tools::Companion>& companions,
                                        std::string_view what_they_give, BatchAttempt& found) {
  Strings at_fault;
  for (const auto& companion : companions) {
    if (found.blamed[companion.project])
      at_fault.push_back(workspace.projects[companion.project].name);
  }
  Result& result = found.attempt.result;
  if (!at_fault.empty() && blame.others_passed && found.attempt.is_sound()) {
    result.status = Status::Passed;
    result.exit_code = 0;
    return;
  }
  found.attempt.add_flaw(Flaw::OthersFault);
  if (at_fault.empty()) return;
  result.status = Status::Blocked;
  result.note = fmt::format("it takes {} from {}, which did not compile", what_they_give,
                            text::join(at_fault, ", "));
}

}  // namespace

std::string words_in(const Batch& batch, const Project& project) {
  Strings words;
  for (const auto& test : project.tests) {
    if (test.membership && test.membership->run == batch) words.push_back(test.membership->words);
  }
  return text::join(words, batch.separator);
}

Attempt BatchAttempt::result_of(size_t member) const {
  Attempt own = attempt;
  if (skipped[member]) {
    // The cause may be a test that is none of its inputs, so this is not kept under its key.
    own.result.status = Status::Blocked;
    own.result.note = "it did not run, because a project that it needs failed";
    own.add_flaw(Flaw::OthersFault);
  } else if ((others_passed || passed[member]) && !blamed[member]) {
    own.result.status = Status::Passed;
    own.result.exit_code = 0;
  }
  if (own.result.status == Status::Passed && idle[member]) {
    own.result.status = Status::NoTests;
    own.result.note = "the runner found no test of its own to run";
  }
  if (const auto found = cases.find(member); found != cases.end())
    add_cases(own.result, found->second);
  return own;
}

BatchAttempt attempt_batch(const Session& session, const Launcher& launcher, const Batch& shared,
                           const Command& command, const std::vector<size_t>& members) {
  const auto& projects = session.workspace->projects;
  const Strings& given = session.request.test_arguments;
  const ScratchFolder scratch(session);
  const std::string report = scratch.path_of("report");
  const Strings asking =
      report.empty() ? Strings() : tools::report_arguments(shared.runner, report, given);
  const tools::Companions* rules = tools::companions_of(shared.runner);
  const auto companions = rules == nullptr
                              ? std::vector<tools::Companion>()
                              : rules->find(*session.workspace, session.tree(), shared, members);
  BatchAttempt found{companions.empty()
                         ? launcher.test({command}, projects[members.front()].timeout, asking)
                         : test_with_companions(session, launcher, shared, members, companions)};
  Result& result = found.attempt.result;
  tools::Blame blame;
  // A part of the run may well have no tests. For the whole, the runner's verdict stands.
  if (result.status == Status::Failed && tools::means_no_tests(shared.runner, result.exit_code) &&
      !Members(session, shared, {}).are_all_among(members)) {
    result.status = Status::Passed;
    result.exit_code = 0;
    blame.ran_files.emplace();
  } else if (result.status == Status::Failed ||
             (result.status == Status::Passed && !asking.empty())) {
    blame = tools::read_blame(shared.runner, {result.log.content, result.exit_code,
                                              path::join(session.place.root, command.folder),
                                              files::read(report).value_or("")});
  }

  if (result.status == Status::Passed && blame.ran_files && blame.ran_files->empty()) {
    if (auto failure = failure_of_empty_suite(session, launcher, shared)) {
      found.attempt = std::move(*failure);
      blame = {};
    }
  }

  const Members all(session, shared, companions);
  for (auto& each : tools::cases_in_report(shared.runner, files::read(report).value_or(""),
                                           path::join(session.place.root, command.folder))) {
    if (const auto owner = all.owner_of(each.file))
      found.cases[*owner].push_back(std::move(each.test));
  }
  found.blamed = all.blamed_by_label(blame);
  found.skipped = all.labelled(blame.skipped);
  // A failure that no member answers for leaves every pass in doubt.
  const bool is_answered = std::any_of(members.begin(), members.end(), [&](size_t member) {
    return found.blamed[member] || found.skipped[member];
  });
  found.passed = all.passed(is_answered && found.attempt.is_sound() ? blame.passed : Strings());
  found.idle = all.idle(blame);
  if (result.status == Status::Failed && !companions.empty() && !is_answered) {
    clear_members_of_companion_failure(*session.workspace, blame, companions, rules->what_they_give,
                                       found);
  }
  if (result.status != Status::Failed) return found;
  found.others_passed = blame.others_passed && !shared.may_stop_early && !asks_to_bail(given);
  blame_files(all, blame.failed_files, members, found);
  const auto is_blamed = [&](size_t member) { return found.blamed[member]; };
  found.others_passed = found.others_passed && found.attempt.is_sound() &&
                        std::any_of(members.begin(), members.end(), is_blamed);
  return found;
}

}  // namespace testwake::engine
