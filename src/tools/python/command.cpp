#include "command.hpp"

#include <fmt/format.h>

#include "collection.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::python {
namespace {

// Beyond this, running nested tests twice is better than a line that no one can read.
constexpr size_t kMostIgnored = 200;

struct TaskRunner {
  const char* program;
  const char* table;
  const char* requirement;
};

constexpr TaskRunner kTaskRunners[] = {{"poe", "poe", "poethepoet"},
                                       {"task", "taskipy", "taskipy"}};

bool has(const FileTree& tree, std::string_view folder, std::string_view name) {
  return tree.has_file(path::join(folder, name));
}

// unittest and Django pass over a folder with no __init__.py in silence.
bool is_reached_from(const FileTree& tree, std::string_view start, std::string_view file) {
  for (auto step = path::parent(file); step != start; step = path::parent(step)) {
    if (!has(tree, step, "__init__.py")) return false;
  }
  return true;
}

class Convention {
 public:
  Convention(const FileTree& tree, const Suite& suite)
      : tree_(tree),
        suite_(suite),
        folder_(suite.package.path),
        home_(suite.home.value_or(folder_)),
        manager_(manager_of(tree, suite.root)),
        python_(manager_.empty() ? "python3" : manager_ + " run python") {}

  std::vector<Command> commands;
  // By the project's own settings.
  Files left_out;

  void run_all() {
    if (const std::string script = own_script(suite_.package, manager_); !script.empty()) {
      commands.push_back({script, folder_});
      return;
    }
    Files files = suite_.files;
    Files collected;
    Files others;
    Collection collection(tree_, suite_.settings, folder_,
                          suite_.settings.path == folder_ ? suite_.settings.test_paths : Strings(),
                          suite_.settings.test_options);
    // With pytest-django, pytest can run Django's tests too.
    if (!has_pytest_django()) run_django(files);
    for (const auto* file : files)
      (collection.start_of(file->path) ? collected : others).push_back(file);
    const bool is_all = files.size() == suite_.files.size();
    if (is_all && !asks_for_pytest() && run_unittest(files)) return;
    if (!asks_for_pytest()) run_loaders(files);
    run_django(others);
    if (!is_all) {
      run_pytest(collected);
    } else if (!collected.empty() || suite_.has_other_tests || suite_.files.empty() ||
               !suite_.settings.test_patterns.empty()) {
      commands.push_back({pytest_program(suite_, manager_) + whole_run_arguments(), home_});
    }
    // Its settings, or those of a conftest.py, choose among the files that have the usual names.
    const bool has_chosen = !commands.empty();
    Files unusual;
    for (const auto* file : others) {
      const bool is_chosen = has_pytest_name(file->path) || has_rare_name(file->path) ||
                             !suite_.settings.test_paths.empty() ||
                             !suite_.settings.test_patterns.empty();
      (has_chosen && is_chosen ? left_out : unusual).push_back(file);
    }
    run_pytest(unusual);
  }

  void run_only(Files files) {
    if (!has_pytest_django()) run_django(files);
    run_pytest(files);
  }

 private:
  bool requires_package(std::string_view name) const {
    return suite_.package.requirements.find(name) != nullptr ||
           suite_.root.requirements.find(name) != nullptr;
  }

  bool asks_for_pytest() const {
    return suite_.settings.configures_pytest || requires_package("pytest") ||
           has(tree_, folder_, "conftest.py") || has(tree_, suite_.root.path, "conftest.py");
  }

  bool has_pytest_django() const {
    return requires_package("pytest-django") || suite_.settings.names_django_settings ||
           text::has(text_or_empty(tree_, path::join(folder_, "conftest.py")), "django");
  }

  std::optional<RepoPath> site_of(std::string_view file) const {
    const auto script = file_above(tree_, path::parent(file), "manage.py");
    if (!script || !path::within(*script, home_)) return std::nullopt;
    const bool is_django = requires_package("django") ||
                           text::has(text::lower(text_or_empty(tree_, *script)), "django");
    return is_django ? std::optional(RepoPath(path::parent(*script))) : std::nullopt;
  }

  // Takes out the files in which Django's runner leaves nothing for pytest.
  void run_django(Files& files) {
    // By the folder of manage.py: where it has to be told to look. Its own folder is "".
    std::map<RepoPath, Strings> sites;
    std::erase_if(files, [&](const FileEntry* file) {
      const auto name = path::name(file->path);
      const bool is_found =
          name.starts_with("test") || (name == "__init__.py" && !has_pytest_django());
      const auto site = is_found ? site_of(file->path) : std::nullopt;
      if (!site) return false;
      const TestStyle style = TestStyle::of(tree_, *file);
      if (style.has_plain_tests && !style.has_test_cases) return false;
      auto start = path::parent(file->path);
      while (start != *site && has(tree_, start, "__init__.py")) start = path::parent(start);
      if (style.has_test_cases || start == *site)
        sites[*site].push_back(path::relative(start, *site));
      return !style.has_plain_tests;
    });
    for (auto& [site, starts] : sites) {
      sort_unique(starts);
      for (const auto& start : starts) {
        const std::string label = start.empty() ? "" : " " + shell::quote("./" + start);
        commands.push_back({fmt::format("{} manage.py test{}", python_, label), site});
      }
    }
  }

  // pytest never calls `load_tests`, which is how unittest is given doctests.
  void run_loaders(const Files& files) {
    std::string names;
    for (const auto* file : files) {
      if (TestStyle::of(tree_, *file).has_loader)
        names.append(" ").append(shell::quote(path::relative(file->path, home_)));
    }
    if (!names.empty()) commands.push_back({python_ + " -m unittest" + names, home_});
  }

  bool run_unittest(const Files& all) {
    Files files;
    Files passed_over;
    for (const auto* file : all) {
      const bool is_found = !has_rare_name(file->path) || path::name(file->path) == "__init__.py";
      (is_found ? files : passed_over).push_back(file);
    }
    if (files.empty() || suite_.has_other_tests) return false;
    std::string_view start = path::parent(files.front()->path);
    for (const auto* file : files) {
      if (!is_plain_unittest(*file)) return false;
      while (!path::within(file->path, start)) start = path::parent(start);
    }
    for (const auto* file : files) {
      if (!is_reached_from(tree_, start, file->path)) return false;
    }
    auto top = start;
    while (top != home_ && has(tree_, top, "__init__.py")) top = path::parent(top);
    std::string line = python_ + " -m unittest discover";
    if (start != home_) line += " -s " + shell::quote(path::relative(start, home_));
    if (top != start) line += " -t " + shell::quote(path::display(path::relative(top, home_)));
    commands.push_back({line, home_});
    left_out = std::move(passed_over);
    return true;
  }

  bool is_plain_unittest(const FileEntry& file) const {
    static const Pattern unittest(R"((?m)^class \w+\(.*TestCase\b|^def load_tests\b)");
    static const Pattern pytest(
        R"((?m)pytest|^(?:async )?def test|^class Test\w*(?:\((?:object)?\))?:)");
    if (!path::name(file.path).starts_with("test") && !has_rare_name(file.path)) return false;
    if (has(tree_, path::parent(file.path), "conftest.py")) return false;
    const std::string source = read_source(tree_, file).value_or("");
    return unittest.found_in(source) && !pytest.found_in(source);
  }

  std::string word_for(std::string_view place) const {
    return " " + shell::quote("./" + path::relative(place, home_));
  }

  std::string whole_run_arguments() const {
    std::string arguments = home_ == folder_ ? "" : word_for(folder_);
    if (suite_.package.test_paths.empty() && suite_.nested.size() <= kMostIgnored) {
      for (const auto& folder : suite_.nested)
        arguments.append(" --ignore=").append(shell::quote(path::relative(folder, home_)));
    }
    return arguments;
  }

  // pytest collects a file such as tests.py only if its name is given.
  void run_pytest(const Files& files) {
    if (files.empty()) return;
    std::string line = pytest_program(suite_, manager_);
    for (const auto* file : files) line += word_for(file->path);
    commands.push_back({line, home_});
  }

  const FileTree& tree_;
  const Suite& suite_;
  const RepoPath& folder_;
  RepoPath home_;
  std::string manager_;
  std::string python_;
};

}  // namespace

Distribution workspace_of(const FileTree& tree, const Distribution& package) {
  for (const auto folder : path::ancestors(package.path)) {
    if (!has(tree, folder, "pyproject.toml")) continue;
    Distribution outer = Distribution::read(tree, RepoPath(folder));
    if (outer.members.lists(package.path)) return outer;
  }
  return package;
}

std::string manager_of(const FileTree& tree, const Distribution& root) {
  for (std::string manager : {"uv", "poetry", "pdm"}) {
    if (has(tree, root.path, manager + ".lock")) return manager;
  }
  if (has(tree, root.path, "Pipfile.lock")) return "pipenv";
  if (root.tool("uv").is_map()) return "uv";
  if (root.tool("poetry").is_map()) return "poetry";
  if (has(tree, root.path, "Pipfile")) return "pipenv";
  return root.tool("pdm").has("dev-dependencies") ? "pdm" : "";
}

std::string own_script(const Distribution& package, std::string_view manager) {
  if (package.tool("pdm")["scripts"].has("test")) return "pdm run test";
  if (manager == "pipenv" && package.has_pipenv_test) return "pipenv run test";
  for (const auto& [program, table, requirement] : kTaskRunners) {
    const Node& task = package.tool(table)["tasks"]["test"];
    // A bare pytest is left to the convention, which can divide it.
    if (task.is_null() || task.text() == "pytest" || text::has(task.text(), "testwake") ||
        package.requirements.find(requirement) == nullptr) {
      continue;
    }
    const std::string& option = package.requirements.find(requirement)->option;
    if (manager.empty()) return fmt::format("{} test", program);
    return fmt::format("{} run {}{} test", manager,
                       manager == "uv" && !option.empty() ? option + " " : "", program);
  }
  if (!manager.empty()) return "";
  const Node& environments = package.tool("hatch")["envs"];
  if (environments["default"]["scripts"].has("test")) return "hatch run test";
  for (const auto* script : {"test", "run"}) {
    if (environments["test"]["scripts"].has(script))
      return fmt::format("hatch run test:{}", script);
  }
  return environments.has("hatch-test") ? "hatch test" : "";
}

std::string pytest_program(const Suite& suite, const std::string& manager) {
  if (manager.empty()) return "python3 -m pytest";
  // Pipenv installs no project, so only `-m` lets its tests import it.
  if (manager == "pipenv") return "pipenv run python -m pytest";
  if (manager != "uv") return manager + " run pytest";
  const Requirements& requirements = suite.package.requirements;
  const Requirement* pytest = requirements.find("pytest");
  const std::string option =
      pytest == nullptr || requirements.is_from_a_file(*pytest) ? "--with pytest" : pytest->option;
  return fmt::format("uv run {}{}pytest", option, option.empty() ? "" : " ");
}

void add_tests(const FileTree& tree, const Suite& suite, Package& package) {
  Convention convention(tree, suite);
  convention.run_all();
  set_tests(package, std::move(convention.commands));
  add_unrun(tree, suite, std::move(convention.left_out), {suite.settings.marker}, package);
}

void add_unrun(const FileTree& tree, const Suite& suite, Files files, const Origin& origin,
               Package& package) {
  std::erase_if(files,
                [&](const FileEntry* file) { return !TestStyle::of(tree, *file).has_tests(); });
  Convention convention(tree, suite);
  convention.run_only(std::move(files));
  for (auto& command : convention.commands) package.unrun.push_back({std::move(command), origin});
}

void set_tests(Package& package, std::vector<Command> tests) {
  package.unrun.clear();
  package.more_tests.clear();
  package.test.reset();
  package.has_test_files = !tests.empty();
  if (tests.empty()) return;
  package.test = std::move(tests.front());
  package.more_tests.assign(tests.begin() + 1, tests.end());
}

}  // namespace testwake::tools::python
