#include "suites.hpp"

#include <utility>
#include "suite_reader.hpp"
#include "task_runner_packages.hpp"
#include "testwake/base/error.hpp"
#include "testwake/tools/discover.hpp"

namespace testwake::tools {
namespace {

std::vector<Command> with_new(std::vector<Command> commands, const std::vector<Command>& more) {
  for (const auto& command : more) add_command(commands, command);
  return commands;
}

class Suites {
 public:
  Suites(const FileTree& tree, std::vector<Package>& packages) : tree_(tree), packages_(packages) {}

  // An outer root goes first, and in one folder a task runner, which tends to start the scripts.
  void read_all() {
    settle_task_runners(
        tree_, [&]() -> const StepSources& { return sources(); }, packages_);
    // What only adds to the members' tests comes last, when those are known.
    for (const bool is_whole_suite : {true, false}) {
      for (size_t start = 0, end = 0; start < packages_.size(); start = end) {
        while (end < packages_.size() && packages_[end].path == packages_[start].path) ++end;
        for (size_t at = end; at-- > start;) read(at, start, is_whole_suite);
      }
    }
  }

 private:
  // Opened late, since most repositories need none.
  const StepSources& sources() {
    if (std::exchange(are_open_, true)) return sources_;
    for (const Tool& tool : all_tools()) {
      if (tool.tasks.open_steps == nullptr) continue;
      try {
        sources_.push_back(opened_.emplace_back(tool.tasks.open_steps(tree_)).get());
      } catch (const Error& error) {
        problem_ = error.what();
      }
    }
    return sources_;
  }

  // `start` is the first package in the same folder.
  std::vector<size_t> others_within(size_t root, size_t start) const {
    const RepoPath& folder = packages_[root].path;
    std::vector<size_t> found;
    for (size_t at = start; at < packages_.size() && packages_[at].path.starts_with(folder); ++at) {
      if (at != root && path::within(packages_[at].path, folder)) found.push_back(at);
    }
    return found;
  }

  void read(size_t root, size_t start, bool is_whole_suite) {
    Package& top = packages_[root];
    if (!top.may_be_root || top.part || !top.problem.empty()) return;
    const std::vector<size_t> below = others_within(root, start);
    if (std::ranges::none_of(below, [&](size_t at) { return packages_[at].is_project; })) return;
    try {
      const auto found = std::ranges::find(sources(), top.type, &StepSource::type);
      if (found == sources_.end()) throw Error(problem_);
      const StepSource* source = *found;
      const auto entry = source->suite_of(top.path);
      if (entry && entry->is_whole_suite == is_whole_suite)
        apply(read_suite(tree_, sources_, *entry, root, below, packages_), *entry, *source, root,
              below);
    } catch (const Error& error) {
      // Its tool is left to judge the file.
      top.problem = error.what();
      top.is_project = true;
      if (!top.test) top.test = default_test(top.type, tree_, top.path);
    }
  }

  void apply(SuiteReading reading, const SuiteEntry& entry, const StepSource& source, size_t root,
             const std::vector<size_t>& below) {
    std::vector<Outline> whole;
    whole.reserve(reading.whole.size());
    for (const auto& command : reading.whole) whole.emplace_back(tree_, sources_, command);
    Package& top = packages_[root];
    const auto is_narrowed = [](const Command& test) { return test.membership.has_value(); };
    const bool has_whole_tests = !std::ranges::all_of(reading.tests[root], is_narrowed);
    for (const size_t at : below) {
      Package& package = packages_[at];
      auto found = reading.left_to.find(package.type);
      if (found == reading.left_to.end()) found = reading.left_to.find(runner_type(tree_, package));
      const std::string left_to = found == reading.left_to.end() ? "" : found->second;
      if (has_whole_tests && package.is_project)
        top.links.push_back({package.path, {top.manifest}, true, true});
      if (!package.problem.empty()) continue;
      std::vector<Command> tests = std::move(reading.tests[at]);
      const bool is_touched = reading.types.contains(package.type) || !left_to.empty();
      const bool is_spoken_for = entry.is_whole_suite && is_touched && !package.part &&
                                 source.speaks_for(top.path, package);
      // A root that only adds tests leaves it to each member which of its scripts run.
      if (!entry.is_whole_suite && package.test) std::erase_if(tests, std::not_fn(is_narrowed));
      package.is_project |= !tests.empty();
      if (package.part) {
        package.part->tests = with_new(package.part->tests, tests);
      } else if (is_spoken_for || !tests.empty() || (!package.test && !left_to.empty())) {
        if (!is_spoken_for) tests = with_new(package.own_tests(), tests);
        package.part = part_of(package, top.path, tests, left_to, whole);
      }
    }
    for (auto& step : reading.script.steps) {
      if (!entry.is_whole_suite) step.makers.clear();
    }
    link_nested(below);
    lock_shared_runs(reading.script, below, root);
    // What runs whole is its own convention, which also knows how to end a runner that watches.
    const bool runs_whole = reading.script.steps.empty() && !reading.whole.empty() && top.test;
    top.part =
        part_of(top, top.path, runs_whole ? top.own_tests() : reading.tests[root], "", whole, true);
    top.is_project = !entry.is_only_a_root || !top.part->tests.empty();
    top.suite = std::move(reading.script);
  }

  SuitePart part_of(const Package& package, const RepoPath& root, const std::vector<Command>& tests,
                    const std::string& left_to, const std::vector<Outline>& whole,
                    bool is_root = false) const {
    SuitePart part{root, with_new({}, tests), tests.empty() ? left_to : "", package.unrun};
    if (left_to.empty() && !is_root) {
      for (const auto& own : package.own_tests()) {
        if (!stands_for(part.tests, own)) part.unrun.push_back({own, {package.manifest}});
      }
      for (auto& further : further_runs(package)) {
        if (stands_for(part.tests, further.command)) part.unrun.push_back(std::move(further));
      }
    }
    if (left_to.empty() && part.tests.empty() && package.has_test_files &&
        (is_root || !package.test))
      part.unrun.push_back({{"", package.path}, {package.manifest}});
    const auto is_run = [&](const UnrunTests& unrun) {
      const auto has = [&](const Outline& each) { return each.has_arguments_of(unrun.command); };
      const auto test_has = [&](const Command& test) {
        return has(Outline(tree_, sources_, test));
      };
      return std::ranges::any_of(part.tests, test_has) ||
             ((is_root || !left_to.empty()) && std::ranges::any_of(whole, has));
    };
    std::erase_if(part.unrun, is_run);
    return part;
  }

  // Whether the suite's commands test what the package's own would.
  bool stands_for(const std::vector<Command>& tests, const Command& own) const {
    return std::ranges::any_of(tests, [&](const Command& test) {
      if (text::has(test.line, own.line)) return true;
      const Outline outline(tree_, sources_, own);
      return Outline(tree_, sources_, test)
          .includes(outline, test.membership || !outline.is_a_script());
    });
  }

  // A member's script may test the packages inside it, which the suite then need not start.
  void link_nested(const std::vector<size_t>& below) {
    std::map<RepoPath, size_t, std::less<>> testers;
    for (const size_t at : below) {
      const Package& package = packages_[at];
      if (!package.part) continue;
      const auto& tests = package.part->tests;
      if (std::ranges::any_of(tests, [](const Command& test) { return !test.membership; }))
        testers.emplace(package.path, at);
      if (!tests.empty() || !package.test) continue;
      for (const auto folder : path::ancestors(package.path)) {
        const auto outer = testers.find(folder);
        if (outer != testers.end() && packages_[outer->second].type == package.type)
          packages_[outer->second].links.push_back({package.path, {package.manifest}, true, true});
      }
    }
  }

  // Two runs of one runner in one folder may share files, so they keep apart as in the script.
  void lock_shared_runs(const RootScript& script, std::vector<size_t> below, size_t root) {
    const auto is_run = [](const RootScript::Step& step) {
      return step.role == RootScript::Step::Role::Tests && step.names.empty() &&
             step.folders.size() > 1;
    };
    if (std::ranges::count_if(script.steps, is_run) < 2) return;
    const std::string lock = "suite in " + path::display(packages_[root].path);
    below.push_back(root);
    for (const size_t at : below) {
      if (packages_[at].part || at == root) packages_[at].locks.push_back(lock);
    }
  }

  const FileTree& tree_;
  std::vector<Package>& packages_;
  std::vector<std::unique_ptr<StepSource>> opened_;
  StepSources sources_;
  bool are_open_ = false;
  // Why a source could not be opened.
  std::string problem_;
};

}  // namespace

void read_suites(const FileTree& tree, std::vector<Package>& packages) {
  Suites(tree, packages).read_all();
}

}  // namespace testwake::tools
