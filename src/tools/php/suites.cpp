#include "suites.hpp"

#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::php {
namespace {

struct OtherRunner {
  std::string_view settings;
  std::string_view program;
  std::string_view arguments;
};

constexpr OtherRunner kOtherRunners[] = {
    {"codeception", "codecept", " run"}, {"behat", "behat", ""}, {"phpspec", "phpspec", " run"}};

const Pattern& phpunit_signs() {
  static const Pattern pattern(R"(\b(?:phpunit|pest|paratest|artisan test)\b)");
  return pattern;
}

// Scripts such as `test:unit`, apart from those that only a person would start.
Strings test_scripts(const Composer& composer) {
  static const Pattern test(R"(^tests?[:-])");
  static const Pattern unsuited(
      R"([:_-](?:watch|x?debug|update|snapshot|cover|fix(?:er)?(?:$|[:_-])|mutat|infect|baseline|bench))");
  Strings names;
  for (const auto& script : composer.manifest["scripts"].items()) {
    if (test.found_in(script.key()) && !unsuited.found_in(script.key()) &&
        composer.can_run(script.key())) {
      names.push_back(script.key());
    }
  }
  return names;
}

class Convention {
 public:
  Convention(const FileTree& tree, const Folder& folder, const std::vector<const Folder*>& outer,
             Package& package)
      : tree_(tree),
        folder_(folder),
        composer_(folder.composer),
        outer_(outer),
        package_(package) {}

  void run() && {
    const auto main = composer_.can_run("test") ? "test" : "tests";
    const bool has_main = composer_.can_run(main);
    if (has_main) add_script(main);
    for (const auto& name : test_scripts(composer_)) {
      if (contains(reached_, name)) continue;
      if (!has_main) {
        add_script(name);
      } else if (tests_more(name)) {
        Strings reached;
        scripts_left_out_ += composer_.script_text(name, reached);
        package_.unrun.push_back({composer_.script_command(name), {composer_.manifest.file}});
      }
    }
    if (!has_main && !phpunit_signs().found_in(scripts_)) add_phpunit();
    add_other_runners(has_main);
    note_files_left_out();
    set_tests(package_, std::move(tests_));
    package_.has_test_files = !folder_.tests.empty() || folder_.has_other_tests;
  }

 private:
  void add_script(const std::string& name) {
    scripts_ += composer_.script_text(name, reached_);
    tests_.push_back(composer_.script_command(name));
  }

  // A part of what `test` runs whole, such as one suite, is nothing more.
  bool tests_more(const std::string& name) const {
    static const Pattern any_runner(kTestSigns);
    static const Pattern narrows(R"(--(?:testsuite|group|exclude|filter)|(?:unit|pest) +[^-\s])");
    static const Pattern widens(R"( -c |--configuration|--group)");
    Strings reached;
    const std::string other = composer_.script_text(name, reached);
    if (!any_runner.found_in(other)) return false;
    return !phpunit_signs().found_in(other) || !phpunit_signs().found_in(scripts_) ||
           narrows.found_in(scripts_) || widens.found_in(other) || !folder_.config.is_plain;
  }

  std::string runner() const {
    for (const Folder* each : outer_) {
      const bool asks_itself = composer_.requires_package("phpunit/phpunit");
      if (!asks_itself && each->composer.requires_package("pestphp/pest"))
        return shell::quote(composer_.program_folder() + "/pest");
    }
    return runner_of(tree_, composer_);
  }

  bool uses_phpunit() const {
    const auto shows_it = [&](const FileEntry* file) {
      return file->path.ends_with(".phpt") ||
             text::has(read_source(tree_, *file).value_or(""), "TestCase");
    };
    return !folder_.config.file.empty() || composer_.requires_package("phpunit/phpunit") ||
           composer_.requires_package("pestphp/pest") ||
           (!composer_.requires_package("nette/tester") &&
            std::ranges::any_of(folder_.tests, shows_it));
  }

  // PHPUnit before 10 takes one path, so each outermost folder gets a command.
  std::vector<Command> commands_for(const Files& files, bool by_folder) const {
    Strings places;
    places.reserve(files.size());
    for (const auto* file : files) {
      const std::string way = path::relative(file->path, composer_.folder);
      places.push_back(by_folder ? way.substr(0, way.find('/')) : path::display(path::parent(way)));
    }
    sort_unique(places);
    std::vector<Command> commands;
    std::string_view last;
    for (const auto& place : places) {
      if (!last.empty() && path::within(place, last)) continue;
      last = place;
      commands.push_back({runner() + " " + shell::quote("./" + place), composer_.folder});
    }
    return commands;
  }

  void add_phpunit() {
    if (folder_.config.has_suites() || !folder_.config.problem.empty()) {
      tests_.push_back({runner(), composer_.folder});
    } else if (!has_settings("codeception") && uses_phpunit()) {
      std::ranges::copy(commands_for(folder_.tests, true), std::back_inserter(tests_));
    }
  }

  bool has_settings(std::string_view stem) const {
    const auto endings = {".yml", ".yaml", ".yml.dist", ".dist.yml"};
    return std::ranges::any_of(endings, [&](const char* ending) {
      return tree_.has_file(path::join(composer_.folder, std::string(stem) + ending));
    });
  }

  void add_other_runners(bool has_main) {
    for (const auto& [settings, program, arguments] : kOtherRunners) {
      if (!has_settings(settings) || text::has(scripts_, program)) continue;
      const Command command{
          shell::quote(path::join(composer_.program_folder(), program)).append(arguments),
          composer_.folder};
      if (has_main) {
        package_.unrun.push_back({command, {composer_.manifest.file}});
      } else {
        tests_.push_back(command);
      }
    }
  }

  // The places with tests that a call of the runner is given.
  Strings places_in(std::string_view call) const {
    Strings places;
    for (const auto word : text::words(call)) {
      const auto place = tree_.resolve(composer_.folder, word);
      const auto is_inside = [&](const FileEntry* file) {
        return path::within(file->path, *place);
      };
      if (place && std::ranges::any_of(folder_.tests, is_inside)) places.push_back(*place);
    }
    return places;
  }

  void note_files_left_out() {
    static const Pattern other_settings(R"( -c |--configuration)");
    static const Pattern call(R"(\b(?:phpunit|pest|paratest)((?: [^\n;&|]*)?))");
    static const Pattern starts_with_path(R"(^ +[^-\s])");
    if (other_settings.found_in(scripts_) || has_settings("codeception")) return;
    const std::string scripts = scripts_ + "\n" + scripts_left_out_;
    const auto calls = call.all(scripts);
    Strings places;
    bool runs_suites = calls.empty() || !call.found_in(scripts_);
    for (const auto& each : calls) {
      const Strings named = places_in(each[1]);
      // A path that cannot be followed, such as a pattern, may reach any file.
      if (named.empty() && starts_with_path.found_in(each[1])) return;
      runs_suites = runs_suites || named.empty();
      places.insert(places.end(), named.begin(), named.end());
    }
    if (runs_suites && !folder_.config.has_suites()) return;
    Files left = folder_.tests;
    std::erase_if(left, [&](const FileEntry* file) {
      const auto holds_it = [&](const RepoPath& place) { return path::within(file->path, place); };
      return !file->path.ends_with("Test.php") || std::ranges::any_of(places, holds_it) ||
             (runs_suites && folder_.config.start_of(file->path)) ||
             !text::has(read_source(tree_, *file).value_or(""), "TestCase");
    });
    for (auto& command : commands_for(left, false))
      package_.unrun.push_back(
          {std::move(command), {runs_suites ? folder_.config.file : composer_.manifest.file}});
  }

  const FileTree& tree_;
  const Folder& folder_;
  const Composer& composer_;
  const std::vector<const Folder*>& outer_;
  Package& package_;
  std::vector<Command> tests_;
  // The names and the text of the scripts among those.
  Strings reached_;
  std::string scripts_;
  std::string scripts_left_out_;
};

}  // namespace

std::string runner_of(const FileTree& tree, const Composer& composer) {
  const auto installed = [&](std::string_view name) {
    return shell::quote(path::join(composer.program_folder(), name));
  };
  if (composer.requires_package("pestphp/pest")) return installed("pest");
  if (composer.requires_package("phpunit/phpunit")) return installed("phpunit");
  // Symfony's projects have a script that installs PHPUnit and starts it.
  for (const std::string script : {"bin/phpunit", "phpunit"}) {
    if (tree.has_file(path::join(composer.folder, script))) return "php " + script;
  }
  return installed(composer.requires_package("symfony/phpunit-bridge") ? "simple-phpunit"
                                                                       : "phpunit");
}

bool is_bare_runner(std::string_view line) {
  static const Pattern bare(
      R"(^\s*(?:@?php +)?(?:[\w./-]*/)?(?:phpunit|pest)(?: +--colors(?:=\w+)?)?\s*$)");
  return bare.found_in(line);
}

void add_tests(const FileTree& tree, const Folder& folder, const std::vector<const Folder*>& outer,
               Package& package) {
  Convention(tree, folder, outer, package).run();
}

void set_tests(Package& package, std::vector<Command> tests) {
  package.test.reset();
  package.more_tests.clear();
  package.has_test_files = !tests.empty();
  if (tests.empty()) return;
  package.test = std::move(tests.front());
  package.more_tests.assign(tests.begin() + 1, tests.end());
}

}  // namespace testwake::tools::php
