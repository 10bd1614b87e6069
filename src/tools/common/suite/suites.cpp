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
      const auto cover = reading.left_to.find(at);
      const std::string left_to = cover == reading.left_to.end() ? "" : cover->second.line;
      // Whatever may run a package's tests is affected by all that they are.
      const size_t tester = left_to.empty() ? root : cover->second.tester;
      if (package.is_project && (tester != root || has_whole_tests))
        packages_[tester].links.push_back({package.path, {packages_[tester].manifest}, true, true});
      if (reading.serial.contains(at)) package.locks.push_back(lock_of(root));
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
    lock_shared_runs(reading.script, below, root);
    // What runs whole is its own convention, which also knows how to end a runner that watches.
    const bool runs_whole = reading.script.steps.empty() && !reading.whole.empty() && top.test;
    top.part =
        part_of(top, top.path, runs_whole ? top.own_tests() : reading.tests[root], "", whole, true);
    // Such a script of the root's only starts the members' scripts that the suite runs anyway.
    std::erase_if(top.part->unrun, [&](const UnrunTests& unrun) {
      return std::ranges::any_of(reading.script.steps, [&](const RootScript::Step& step) {
        return !step.names.empty() && unrun.command.line.ends_with(' ' + step.names.front()) &&
               Outline(tree_, sources_, unrun.command).only_names(step.names.front());
      });
    });
    // A step of a root in a folder may name files outside it, which only a project's scan finds.
    const auto is_own = [](const RootScript::Step& step) { return step.command.has_value(); };
    top.is_project = !entry.is_only_a_root || !top.part->tests.empty() ||
                     (!top.path.empty() && std::ranges::any_of(reading.script.steps, is_own));
    top.suite = std::move(reading.script);
  }

  SuitePart part_of(const Package& package, const RepoPath& root, const std::vector<Command>& tests,
                    const std::string& left_to, const std::vector<Outline>& whole,
                    bool is_root = false) const {
    SuitePart part{root, with_new({}, tests), tests.empty() ? left_to : "", package.unrun};
    for (auto& further :
         left_to.empty() && !is_root ? further_runs(package) : std::vector<UnrunTests>()) {
      if (stands_for(part.tests, further.command)) part.unrun.push_back(std::move(further));
    }
    const auto is_run = [&](const UnrunTests& unrun) {
      const auto has = [&](const Outline& each) { return each.has_arguments_of(unrun.command); };
      const auto test_has = [&](const Command& test) {
        return has(Outline(tree_, sources_, test));
      };
      return std::ranges::any_of(part.tests, test_has) ||
             ((is_root || !left_to.empty()) && std::ranges::any_of(whole, has));
    };
    std::erase_if(part.unrun, is_run);
    if (!left_to.empty()) return part;
    std::vector<UnrunTests> own;
    for (const auto& test : is_root ? std::vector<Command>() : package.own_tests()) {
      if (!stands_for(part.tests, test)) own.push_back({test, {package.manifest}});
    }
    if (part.tests.empty() && package.has_test_files && (is_root || !package.test))
      own.push_back({{"", package.path}, {package.manifest}});
    part.unrun.insert(part.unrun.begin(), own.begin(), own.end());
    return part;
  }

  // Whether the suite's commands test what the package's own would.
  bool stands_for(const std::vector<Command>& tests, const Command& own) const {
    return std::ranges::any_of(tests, [&](const Command& test) {
      if (text::has(test.line + ' ', own.line + ' ')) return true;
      const Outline outline(tree_, sources_, own);
      const Outline suite(tree_, sources_, test);
      const bool may_differ = test.membership || (!outline.is_a_script() && !suite.names_a_part());
      return suite.includes(outline, may_differ);
    });
  }

  std::string lock_of(size_t root) const {
    return "suite in " + path::display(packages_[root].path);
  }

  // Two runs of one runner in one folder may share files, so they keep apart as in the script.
  void lock_shared_runs(const RootScript& script, std::vector<size_t> below, size_t root) {
    const auto is_run = [](const RootScript::Step& step) {
      return step.role == RootScript::Step::Role::Tests && step.names.empty() &&
             step.folders.size() > 1;
    };
    if (std::ranges::count_if(script.steps, is_run) < 2) return;
    below.push_back(root);
    for (const size_t at : below) {
      if (packages_[at].part || at == root) packages_[at].locks.push_back(lock_of(root));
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
