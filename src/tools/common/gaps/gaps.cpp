#include "testwake/tools/gaps.hpp"

#include <set>

#include "../discovery/manifest.hpp"
#include "ci_files.hpp"
#include "runner_starts.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/tools/tasks.hpp"

namespace testwake::tools {
namespace {

class GapFinder {
 public:
  GapFinder(const Workspace& workspace, const FileTree& tree) : workspace_(workspace), tree_(tree) {
    for (const auto& project : workspace.projects) {
      for (const auto& test : project.tests) add_to_suite(test);
    }
    for (const auto& step : workspace.steps) {
      if (step.command) add_to_suite(*step.command);
    }
    // What a root's `test` comes down to runs, in whatever parts.
    for (const auto& suite : workspace.suites) {
      for (const auto& source : sources_) {
        if (const auto own = task_of(*source, suite.root, std::string(kTestTask)))
          add_to_suite(*own);
      }
    }
  }

  Gaps run() && {
    for (const auto& step : ci_steps(tree_, gaps_.unreadable)) {
      for (auto& command : simple_commands(step.script, step.folder))
        add_if_missing({std::move(command), step.origin, Gap::Source::Ci});
    }
    std::set<RepoPath> folders{""};
    for (const auto& project : workspace_.projects) {
      // With `test = false`, that has been settled.
      if (!project.tests.empty() || !project.own_tests.empty()) folders.insert(project.path);
      for (const auto& unrun : project.unrun) add_unrun(unrun);
    }
    for (const auto& unrun : workspace_.unrun) add_unrun(unrun);
    for (const auto& folder : folders) {
      for (const auto& source : sources_) add_tasks(*source, folder);
    }
    return std::move(gaps_);
  }

 private:
  static std::optional<Command> task_of(const TaskSource& source, const RepoPath& folder,
                                        const std::string& name) {
    try {
      return source.find(folder, name).command;
    } catch (const Error& error) {
      log::debug(error.what());
      return std::nullopt;
    }
  }

  void add_to_suite(const Command& command) {
    if (!listed_.emplace(command.folder, command.line).second) return;
    for (auto& run : runner_starts_of(tree_, command)) suite_.push_back(std::move(run));
  }

  bool is_in_suite(const RunnerStart& run) const {
    const auto is_started = [&](const std::string& task) {
      return std::ranges::any_of(suite_, [&](const RunnerStart& own) {
        return task == kTestTask || contains(own.tasks, task);
      });
    };
    if (!run.members_tasks.empty()) return std::ranges::all_of(run.members_tasks, is_started);
    RunnerStart anywhere = run;
    if (text::has(run.folder, "$")) anywhere.folder.clear();
    std::erase_if(anywhere.widening, [](const std::string& each) { return text::has(each, "$"); });
    return std::ranges::any_of(suite_,
                               [&](const RunnerStart& own) { return own.includes(anywhere); });
  }

  // What is listed counts as part of the suite from then on, so that it is not listed again.
  void add_if_missing(Gap gap) {
    static const Pattern blank(R"(\$[({A-Za-z_]|`)");
    // A folder that only the CI system knows is most often where it checks the repository out.
    const bool is_placed = !text::has(gap.command.folder, "$");
    const auto runs =
        runner_starts_of(tree_, {gap.command.line, is_placed ? gap.command.folder : ""});
    if (listed_.contains({gap.command.folder, gap.command.line}) ||
        std::ranges::all_of(runs, [&](const RunnerStart& run) { return is_in_suite(run); }))
      return;
    gap.has_blanks = blank.found_in(gap.command.line) ||
                     !(gap.command.folder.empty() || tree_.has_folder(gap.command.folder));
    add_to_suite(gap.command);
    gaps_.commands.push_back(std::move(gap));
  }

  // Discovery knows that these do not run, even where the commands look alike.
  void add_unrun(const UnrunTests& unrun) {
    if (unrun.command.line.empty() || listed_.contains({unrun.command.folder, unrun.command.line}))
      return;
    add_to_suite(unrun.command);
    gaps_.commands.push_back({unrun.command, unrun.origin});
  }

  // A task runner's plug-ins may give every project a task, whether or not it has such tests.
  bool is_written_in(const RepoPath& folder, const std::string& task) const {
    const RepoPath settings = path::join(folder, "project.json");
    const auto names_it = [&](const RepoPath& file) {
      return text::has(text_or_empty(tree_, file), '"' + task + '"');
    };
    return !tree_.has_file(settings) || names_it(settings) ||
           names_it(path::join(folder, "package.json"));
  }

  void add_tasks(const TaskSource& source, const RepoPath& folder) {
    Strings names;
    try {
      names = source.names(folder);
    } catch (const Error& error) {
      log::debug(error.what());
    }
    for (const auto& name : names) {
      if (!names_tests(name) || name.starts_with("pre") || name.starts_with("post")) continue;
      if (!is_written_in(folder, name)) continue;
      if (auto command = task_of(source, folder, name)) add_if_missing({std::move(*command), {}});
    }
  }

  const Workspace& workspace_;
  const FileTree& tree_;
  const TaskSources sources_ = task_sources(tree_);
  std::vector<RunnerStart> suite_;
  std::set<std::pair<RepoPath, std::string>> listed_;
  Gaps gaps_;
};

}  // namespace

Gaps find_gaps(const Workspace& workspace, const FileTree& tree) {
  return GapFinder(workspace, tree).run();
}

bool starts_tests(const FileTree& tree, const Command& command) {
  return !runner_starts_of(tree, command).empty();
}

bool starts_only_known_runners(const FileTree& tree, const Command& command) {
  const auto runs = runner_starts_of(tree, command);
  return !runs.empty() && std::ranges::all_of(runs, &RunnerStart::is_known);
}

}  // namespace testwake::tools
