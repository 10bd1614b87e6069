#include "unrun_findings.hpp"

#include <fmt/format.h>

#include "../lookup/opened_tests.hpp"
#include "testwake/graph/assemble.hpp"
#include "testwake/model/project_index.hpp"
#include "testwake/report/registry_edit.hpp"
#include "testwake/tools/gaps.hpp"
#include "testwake/tools/test_files.hpp"

namespace testwake::engine {
namespace {

Finding with_gaps(Finding finding, const Session& session, const std::vector<tools::Gap>& gaps,
                  tools::Gap::Source source) {
  report::RegistryEdit edit(session.place.registry.source);
  for (const auto& gap : gaps) {
    if (gap.source != source) continue;
    const Command& command = gap.command;
    finding.details.push_back(
        fmt::format("`{}`{}{}", command.line, command.folder.empty() ? "" : " in " + command.folder,
                    gap.origin.file.empty() ? "" : " (" + gap.origin.describe() + ')'));
    if (!gap.has_blanks) edit.add_suite(*session.workspace, command);
  }
  finding.settings = text::join(edit.lines(), "\n");
  return finding;
}

class FileJudge {
 public:
  explicit FileJudge(const Session& session)
      : session_(session), projects_(session.workspace->projects), index_(projects_) {}

  // The registry has settled it, or another finding asks for its command.
  bool is_spoken_for(std::string_view file) const {
    const auto is_settled = [&](size_t holder) {
      const Project& project = projects_[holder];
      return project.lacks_command ||
             (project.tests.empty() && graph::has_test_setting(session_.place.registry, project));
    };
    const auto lies_in = [&](const RepoPath& suite) {
      return path::within(file, path::parent(suite));
    };
    return session_.graph.is_ignored(file) ||
           std::ranges::any_of(index_.around(file), is_settled) ||
           std::ranges::any_of(session_.workspace->unknown_suites, lies_in);
  }

  enum class Verdict : std::uint8_t { MayRun, NotOpened, NoCommand };

  // Any project at or above its folder may run it.
  Verdict verdict_on(std::string_view file) {
    const tools::TestKind kind = tools::kind_of_test_file(file).value_or(tools::TestKind{});
    Verdict verdict = Verdict::NoCommand;
    for (const auto folder : path::ancestors(file)) {
      for (const size_t holder : index_.at(folder)) {
        const Project& project = projects_[holder];
        if (!project.left_to.empty() && !has_tests_above(folder)) return Verdict::MayRun;
        if (project.tests.empty()) continue;
        const Facts& facts = facts_of(holder);
        const bool is_its_kind = is_of_kind(project, kind);
        if (!kind.is_interpreted || !facts.record || has(facts.record->changed, file)) {
          if (is_its_kind || !facts.is_plain) return Verdict::MayRun;
        } else if (has(facts.record->opened, file)) {
          return Verdict::MayRun;
        } else if (is_its_kind) {
          verdict = Verdict::NotOpened;
        }
      }
    }
    // Tests in a compiled language are often the data of other tests, or are built by them.
    const bool may_be_data = !kind.is_interpreted && !index_.around(file).empty() &&
                             !projects_[index_.around(file).front()].tests.empty();
    return may_be_data || has_whole_step_above(file) ? Verdict::MayRun : verdict;
  }

 private:
  struct Facts {
    std::optional<OpenedTests> record;
    // Its commands start known runners and nothing else that tests.
    bool is_plain = false;
  };

  static bool has(const std::vector<RepoPath>& sorted, std::string_view file) {
    return std::binary_search(sorted.begin(), sorted.end(), file);
  }

  static bool is_of_kind(const Project& project, const tools::TestKind& kind) {
    return contains(project.types, kind.type);
  }

  bool has_tests_above(std::string_view folder) const {
    return std::ranges::any_of(projects_, [&](const Project& each) {
      return !each.tests.empty() && path::within(folder, each.path);
    });
  }

  // A step of a root's suite leaves no record of the files that it opened.
  bool has_whole_step_above(std::string_view file) {
    if (!testing_steps_) {
      testing_steps_.emplace();
      for (const auto& step : session_.workspace->steps) {
        if (step.command && tools::starts_tests(session_.tree(), *step.command))
          testing_steps_->push_back(step.command->folder);
      }
    }
    return std::ranges::any_of(*testing_steps_,
                               [&](const RepoPath& folder) { return path::within(file, folder); });
  }

  const Facts& facts_of(size_t project) {
    const auto [known, is_new] = facts_.try_emplace(project);
    if (!is_new) return known->second;
    const auto is_plain = [&](const Command& test) {
      return tools::starts_only_known_runners(session_.tree(), test);
    };
    return known->second = {opened_tests(session_, projects_[project]),
                            std::ranges::all_of(projects_[project].tests, is_plain)};
  }

  const Session& session_;
  const std::vector<Project>& projects_;
  ProjectIndex index_;
  std::map<size_t, Facts> facts_;
  std::optional<std::vector<RepoPath>> testing_steps_;
};

void add_test_files(const Session& session, std::vector<Finding>& findings) {
  Finding without_command{"unrun-test-file",
                          false,
                          "Test files that no project's command is for",
                          {},
                          "Give their folder a table with a `test` in registry.toml. If they are "
                          "not meant to run, list them under `ignore`."};
  Finding unopened{"unopened-test-file",
                   false,
                   "Test files that their project's last whole run never opened",
                   {},
                   "The runner's settings or arguments leave them out. Take them in there. If they "
                   "are not meant to run, list them under `ignore` in registry.toml."};
  FileJudge judge(session);
  const auto is_in_doubt = [&](std::string_view file) {
    return tools::kind_of_test_file(file) && !judge.is_spoken_for(file) &&
           judge.verdict_on(file) != FileJudge::Verdict::MayRun;
  };
  for (const FileEntry* file : tools::real_test_files(session.tree(), is_in_doubt)) {
    const bool is_unopened = judge.verdict_on(file->path) == FileJudge::Verdict::NotOpened;
    (is_unopened ? unopened : without_command).details.emplace_back(file->path);
  }
  findings.push_back(std::move(without_command));
  findings.push_back(std::move(unopened));
}

}  // namespace

std::vector<Finding> unrun_findings(const Session& session) {
  const tools::Gaps gaps = tools::find_gaps(*session.workspace, session.tree());
  const std::string cure = "Give each one that should run a table in registry.toml.";
  std::vector<Finding> findings{
      with_gaps(
          {"ci-only-command", false, "Test commands that CI runs and testwake does not", {}, cure},
          session, gaps.commands, tools::Gap::Source::Ci),
      {"unreadable-ci-file", false, "CI files that cannot be read", gaps.unreadable,
       "Until they are mended, their test commands are not compared with the suite."},
      with_gaps({"unrun-test-script", false, "Test scripts that no run starts", {}, cure}, session,
                gaps.commands, tools::Gap::Source::Script)};
  add_test_files(session, findings);
  return findings;
}

}  // namespace testwake::engine
