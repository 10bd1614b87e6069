#include "root_run.hpp"

#include <set>

#include "../common/discovery/task_runners.hpp"
#include "../common/discovery/territories.hpp"
#include "collection.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::python {
namespace {

struct Call {
  std::string line;
  // Those of `addopts`, then the line's own.
  Strings options;
  bool is_from_makefile = false;
};

// A word that follows an unknown option may be a path, so it is taken for one.
bool names_paths(const Strings& options) {
  static const Pattern takes_value(
      R"(^(?:-[kmnprW]|--(?:ignore|ignore-glob|deselect|import-mode|tb|durations|maxfail|dist)"
      R"(|cov|cov-report|cov-config|timeout|color|capture|numprocesses|asyncio-mode))$)");
  for (size_t at = 0; at < options.size(); ++at) {
    if (!options[at].starts_with('-')) return true;
    const bool has_value = at + 1 < options.size() && !options[at + 1].starts_with('-');
    if (has_value && takes_value.found_in(options[at])) ++at;
  }
  return false;
}

Call find_call(const FileTree& tree, const Suite& suite, const std::string& manager) {
  static const Pattern pytest(
      R"(^(?:\w+=\S* )*(?:(?:uv|poetry|pdm) run (?:--[\w-]+(?:=\S+)? )*)?(?:python3? -m )?pytest( .*)?$)");
  Call call{pytest_program(suite, manager), suite.package.test_options};
  const std::string recipe = plain_test_task(tree, suite.package.path).value_or("");
  if (const auto match = pytest.first(recipe)) {
    const auto commands = shell::commands((*match)[1]);
    const Strings own = commands.empty() ? Strings() : commands.front();
    call.options.insert(call.options.end(), own.begin(), own.end());
    // A bare `pytest` counts on an environment that only the manager's line sets up.
    const bool is_bare = !manager.empty() && !text::has(recipe, manager + " run ");
    call.line = is_bare ? call.line + std::string((*match)[1]) : recipe;
    call.is_from_makefile = true;
  }
  // Otherwise uv installs only the members that the root depends on.
  if (suite.root.members.is_given() && !text::has(call.line, "--all-packages")) {
    call.line = text::replace_all(call.line, "uv run ", "uv run --all-packages ");
  }
  return call;
}

// The package or module under which pytest's default import mode loads a file.
std::string_view top_module(const FileTree& tree, std::string_view file) {
  while (!path::parent(file).empty() &&
         tree.has_file(path::join(path::parent(file), "__init__.py"))) {
    file = path::parent(file);
  }
  return file;
}

class Narrowing {
 public:
  Narrowing(const FileTree& tree, const Suite& suite, std::vector<Package>& packages, size_t root)
      : tree_(tree),
        root_(suite.package),
        packages_(packages),
        top_(packages[root]),
        manager_(manager_of(tree, suite.root)),
        call_(find_call(tree, suite, manager_)),
        collection_(tree, root_, call_.options) {}

  void run(const std::vector<Nested>& nested) && {
    if (!is_understood()) return;
    sort_out(nested);
    std::vector<RepoPath> folders = others_;
    for (const auto& member : members_) folders.push_back(member.distribution->path);
    const Territories territories(root_.path, folders);
    folders.push_back(root_.path);
    find_places(territories, folders);
    const auto is_reached = [](const Strings& words) { return !words.empty(); };
    const auto first_member = words_.begin() + static_cast<std::ptrdiff_t>(others_.size());
    if (std::none_of(first_member, words_.end() - 1, is_reached) || modules_clash_) return;
    assign(is_in_doubt_ || needs_whole_run());
  }

 private:
  bool has_file(std::string_view name) const {
    return tree_.has_file(path::join(root_.path, name));
  }

  bool is_understood() const {
    static const Pattern other_settings(
        R"((?:^| )(?:-[co]|--(?:override-ini|config-file|rootdir|pyargs|noconftest|confcutdir)))");
    return root_.pytest_sections == 1 && root_.problem.empty() &&
           own_script(root_, manager_).empty() && !has_file("pytest.toml") &&
           !has_file(".pytest.toml") && !has_file(".pytest.ini") && !names_paths(call_.options) &&
           !other_settings.found_in(text::join(call_.options, " "));
  }

  bool has_run_of_its_own(const Nested& nested) const {
    const Distribution& own = *nested.distribution;
    const std::string manager = manager_of(tree_, own);
    const Requirement* pytest = own.requirements.find("pytest");
    return own.configures_pytest || !own.problem.empty() || !own_script(own, manager).empty() ||
           test_task_line(tree_, own.path) || tree_.has_file(path::join(own.path, "manage.py")) ||
           (!nested.is_listed && !manager.empty()) ||
           (nested.is_listed && pytest != nullptr && !pytest->option.empty());
  }

  // Settings alone may just be shared by projects that are each tested in their own folder.
  void sort_out(const std::vector<Nested>& nested) {
    const bool runs_all = !root_.test_paths.empty() || root_.sets_python_path ||
                          call_.is_from_makefile || has_file("conftest.py");
    FolderIndex others;
    for (const auto& each : nested) {
      if ((runs_all || each.is_listed) && !has_run_of_its_own(each) &&
          !others.nearest(each.distribution->path)) {
        members_.push_back(each);
      } else {
        others_.push_back(each.distribution->path);
        others.add(others_.back());
      }
    }
  }

  void find_places(const Territories& territories, const std::vector<RepoPath>& folders) {
    words_.resize(folders.size());
    const bool names_modules = !text::has(text::join(call_.options, " "), "importlib");
    std::set<std::pair<size_t, std::string_view>> seen;
    for (const auto* file : tree_.under(root_.path)) {
      const auto start = collection_.start_of(file->path);
      if (!start) continue;
      size_t owner = territories.owner_of(file->path);
      const std::string_view home = folders[owner];
      if (owner < others_.size()) {
        // The root leaves such a project to itself, unless `testpaths` asks for it.
        if (root_.test_paths.empty()) continue;
        owner = folders.size() - 1;
      }
      const auto place =
          territories.place_of(file->path, home.size() > start->size() ? home : *start);
      is_in_doubt_ = is_in_doubt_ || collection_.is_in_doubt(place, *start);
      if (names_modules) note_module(file->path, owner);
      if (!seen.emplace(owner, place).second) continue;
      words_[owner].push_back(shell::quote("./" + path::relative(place, root_.path)));
      is_in_doubt_ = is_in_doubt_ || words_[owner].size() > kMostPlaces;
    }
  }

  // One process cannot import two modules of one name, so such members are not run together.
  void note_module(std::string_view file, size_t owner) {
    const auto module = top_module(tree_, file);
    const auto [first, is_new] = modules_.try_emplace(path::name(module), module, owner);
    modules_clash_ =
        modules_clash_ || (first->second.first != module && first->second.second != owner);
  }

  bool needs_whole_run() {
    static const Pattern whole(
        R"(--(?:doctest-(?:mod|glob|plus|rst)|nbval|nbmake|mypy|flake8|ruff|black|pylint|markdown-docs|cov-fail-under))");
    const std::string options = text::join(call_.options, " ");
    if (whole.found_in(options) || collection_.collects_other_files()) return true;
    if (!text::has(options, "--cov")) return false;
    std::string settings;
    for (const auto* name : {"pyproject.toml", ".coveragerc", "setup.cfg", "tox.ini"}) {
      settings += text_or_empty(tree_, path::join(root_.path, name));
    }
    return text::has(settings, "fail_under") || text::has(options, "--cov-config");
  }

  Command whole_command() const {
    std::string line = call_.line;
    for (const auto& folder : root_.test_paths.empty() ? others_ : Strings()) {
      line += " --ignore=" + shell::quote(path::relative(folder, root_.path));
    }
    return {line, root_.path};
  }

  void assign(bool stays_whole) {
    const Batch run{"pytest", root_.path, call_.line + " {members}"};
    const auto references = root_files(tree_, top_, packages_);
    for (size_t at = 0; at < members_.size(); ++at) {
      Package& member = packages_[members_[at].package];
      const Strings& words = words_[others_.size() + at];
      // One that the root leaves out, and that asks for pytest itself, is tested on its own.
      if (words.empty() && members_[at].distribution->requirements.find("pytest") != nullptr)
        continue;
      member.test.reset();
      member.has_test_files = false;
      if (stays_whole) {
        top_.links.push_back({.target = member.path, .origin = {top_.manifest}, .test_only = true});
      }
      if (stays_whole || words.empty()) continue;
      member.test = narrowed_command(run, member.path, words);
      member.references.insert(member.references.end(), references.begin(), references.end());
    }
    top_.whole_test = whole_command();
    top_.has_test_files = false;
    top_.test.reset();
    if (!words_.back().empty()) top_.test = narrowed_command(run, root_.path, words_.back());
    if (stays_whole) top_.test = top_.whole_test;
    top_.is_project = top_.test || (top_.is_project && root_.is_declared);
  }

  const FileTree& tree_;
  const Distribution& root_;
  std::vector<Package>& packages_;
  Package& top_;
  std::string manager_;
  Call call_;
  Collection collection_;
  std::vector<Nested> members_;
  // The nested projects that keep a run of their own.
  std::vector<RepoPath> others_;
  // For each of the others, each member, and the root.
  std::vector<Strings> words_;
  // By name: where the module is, and whose.
  std::map<std::string_view, std::pair<std::string_view, size_t>> modules_;
  bool modules_clash_ = false;
  bool is_in_doubt_ = false;
};

}  // namespace

void narrow_root_run(const FileTree& tree, const Suite& suite, size_t root,
                     const std::vector<Nested>& nested, std::vector<Package>& packages) {
  Narrowing(tree, suite, packages, root).run(nested);
}

}  // namespace testwake::tools::python
