#include "root_run.hpp"

#include "../common/discovery/task_runners.hpp"
#include "../common/discovery/territories.hpp"
#include "division.hpp"
#include "pytest_call.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::python {
namespace {

class Narrowing {
 public:
  Narrowing(const FileTree& tree, const Suite& suite, std::vector<Package>& packages, size_t root)
      : tree_(tree),
        root_(suite.package),
        packages_(packages),
        top_(packages[root]),
        manager_(manager_of(tree, suite.root)),
        line_(pytest_program(suite, manager_)),
        runs_all_(!root_.test_paths.empty() || root_.sets_python_path ||
                  tree.has_file(path::join(root_.path, "conftest.py"))) {
    // Otherwise uv installs only the members that the root depends on.
    if (suite.root.members.is_given())
      line_ = text::replace_all(line_, "uv run ", "uv run --all-packages ");
  }

  void run(const std::vector<Nested>& nested) && {
    if (!root_.problem.empty() || !own_script(root_, manager_).empty() ||
        !collects_by_settings(root_.test_options)) {
      return;
    }
    sort_out(nested);
    std::vector<RepoPath> folders = others_;
    for (const auto& member : members_) folders.push_back(member.distribution->path);
    // The root leaves the others to themselves, unless `testpaths` asks for them.
    const Division division = Division::of(tree_, root_, root_.test_paths, root_.test_options,
                                           folders, others_.size(), !root_.test_paths.empty());
    const auto is_reached = [](const Strings& words) { return !words.empty(); };
    const auto first_member = division.words.begin() + static_cast<std::ptrdiff_t>(others_.size());
    if (std::none_of(first_member, division.words.end() - 1, is_reached)) return;
    // A mere list of members does not show that anyone runs them together.
    if (division.modules_clash && !runs_all_) return;
    assign(division.words, division.is_in_doubt || division.modules_clash);
  }

 private:
  bool has_run_of_its_own(const Nested& nested) const {
    const Distribution& own = *nested.distribution;
    const std::string manager = manager_of(tree_, own);
    const Requirement* pytest = own.requirements.find("pytest");
    return nested.is_settled || own.configures_pytest || !own.problem.empty() ||
           !own_script(own, manager).empty() || test_task_line(tree_, own.path) ||
           tree_.has_file(path::join(own.path, "manage.py")) ||
           (!nested.is_listed && !manager.empty()) ||
           (nested.is_listed && pytest != nullptr && !pytest->option.empty());
  }

  // Settings alone may just be shared by projects that are each tested in their own folder.
  void sort_out(const std::vector<Nested>& nested) {
    FolderIndex others;
    for (const auto& each : nested) {
      if ((runs_all_ || each.is_listed) && !has_run_of_its_own(each) &&
          !others.nearest(each.distribution->path)) {
        members_.push_back(each);
      } else {
        others_.push_back(each.distribution->path);
        others.add(others_.back());
      }
    }
  }

  Command whole_command() const {
    std::string line = line_;
    for (const auto& folder : root_.test_paths.empty() ? others_ : Strings()) {
      line += " --ignore=" + shell::quote(path::relative(folder, root_.path));
    }
    return {line, root_.path};
  }

  // Replaces only the run that collects by pytest's settings. Django's runner, for one, stays.
  static void replace_run(Package& package, const std::optional<Command>& command) {
    static const Pattern whole_run(R"(pytest(?: --ignore=.*)?$)");
    std::vector<Command> tests = package.more_tests;
    if (package.test) tests.insert(tests.begin(), *package.test);
    std::erase_if(tests, [](const Command& test) { return whole_run.found_in(test.line); });
    if (command) tests.insert(tests.begin(), *command);
    auto unrun = std::move(package.unrun);
    set_tests(package, std::move(tests));
    package.unrun = std::move(unrun);
  }

  void assign(const std::vector<Strings>& words, bool stays_whole) {
    const Batch run{"pytest", root_.path, line_ + " {members}"};
    const auto references = root_files(tree_, top_, packages_);
    for (size_t at = 0; at < members_.size(); ++at) {
      Package& member = packages_[members_[at].package];
      const Strings& own = words[others_.size() + at];
      // One that the root leaves out, and that asks for pytest itself, is tested on its own.
      if (own.empty() && members_[at].distribution->requirements.find("pytest") != nullptr)
        continue;
      if (stays_whole) {
        top_.links.push_back({member.path, {top_.manifest}, true, true});
      } else if (own.empty()) {
        member.unrun.push_back({*member.test, {top_.manifest}});
      }
      if (stays_whole || own.empty()) {
        replace_run(member, std::nullopt);
        continue;
      }
      replace_run(member, narrowed_command(run, member.path, own));
      member.references.insert(member.references.end(), references.begin(), references.end());
    }
    top_.whole_test = whole_command();
    std::optional<Command> own;
    if (!words.back().empty()) own = narrowed_command(run, root_.path, words.back());
    replace_run(top_, stays_whole ? top_.whole_test : own);
    top_.is_project = top_.test || (top_.is_project && root_.is_declared);
  }

  const FileTree& tree_;
  const Distribution& root_;
  std::vector<Package>& packages_;
  Package& top_;
  std::string manager_;
  std::string line_;
  // Its settings show that it is started in the root.
  bool runs_all_;
  std::vector<Nested> members_;
  // The nested projects that keep a run of their own.
  std::vector<RepoPath> others_;
};

}  // namespace

void narrow_root_run(const FileTree& tree, const Suite& suite, size_t root,
                     const std::vector<Nested>& nested, std::vector<Package>& packages) {
  Narrowing(tree, suite, packages, root).run(nested);
}

}  // namespace testwake::tools::python
