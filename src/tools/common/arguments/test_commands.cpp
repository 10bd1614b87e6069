#include "testwake/tools/test_commands.hpp"

#include <list>

#include "testwake/base/path.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools {
namespace {

struct RunnerRow {
  KnownRunner runner;
  // For the start of a command whose program is given without its folder.
  std::string_view pattern;
};

constexpr RunnerRow kRunnerRows[] = {
    {{"jest", true}, R"(jest(?:\.js)?|(?:react-scripts|craco|react-app-rewired) test)"},
    {{"vitest", true}, R"(vitest(?:\.mjs)?|vp test)"},
    {{"node --test", true}, R"((?:node|tsx) (?:\S+ )*--test)"},
    {{"mocha"}, R"(_?mocha(?:\.js)?)"},
    {{"ava"}, "ava"},
    {{"tap"}, "tap|tape|borp|uvu"},
    {{"jasmine", true}, "jasmine"},
    {{"karma"}, "karma start|ng test"},
    {{"web-test-runner"}, "wtr|web-test-runner"},
    {{"playwright test"}, "playwright test"},
    {{"cypress run"}, "cypress run"},
    {{"bun test"}, "bun test"},
    {{"deno test"}, "deno test"},
    {{"pytest"}, R"(pytest|py\.test|hatch test)"},
    {{"unittest"}, "unittest|nose2|nosetests"},
    {{"manage.py test"}, R"((?:manage\.py|django-admin|django) test)"},
    {{"cargo test"}, R"((?:cargo|cross) (?:\S+ )*?(?:test|t|nextest run|llvm-cov|tarpaulin))"},
    {{"go test"}, "go test|gotestsum|ginkgo"},
    {{"mvn", true}, R"(mvnw? (?:\S+ )*(?:test|verify|install|package))"},
    {{"gradle", true}, R"(gradlew? (?:\S+ )*(?:\S*:)?(?:check|build|\w*[tT]ests?))"},
    {{"ctest"}, "ctest|meson test"},
    {{"dotnet test"}, "dotnet test"},
    {{"dart test"}, "(?:dart|flutter) test"},
    {{"swift test"}, "swift test"},
    {{"rspec", true}, "rspec"},
    {{"rails test"}, "rails test|cucumber"},
    {{"phpunit"}, "phpunit|simple-phpunit|paratest|pest|artisan test"},
    {{"mix test"}, "mix test"},
    {{"prove"}, "prove"},
    {{"bats", true}, "bats"},
    {{"busted"}, "busted"},
    {{"bazel test"}, "bazel(?:isk)? test"},
    {{"sbt test"}, R"(sbt (?:\S+ )*\S*test)"},
    {{"test"}, "(?:lein|cabal|stack|forge|gleam|zig build|terraform|opa) test|dune runtest"}};

}  // namespace

std::optional<KnownRunner> runner_started_by(std::span<const std::string> words) {
  static const auto patterns = [] {
    std::list<std::pair<KnownRunner, Pattern>> compiled;
    for (const auto& row : kRunnerRows)
      compiled.emplace_back(row.runner, Pattern("^(?:" + std::string(row.pattern) + ")(?: |$)"));
    return compiled;
  }();
  if (words.empty() || words.front().starts_with('-')) return std::nullopt;
  std::string command(path::name(words.front()));
  for (const auto& word : words.subspan(1)) command.append(" ").append(word);
  for (const auto& [runner, pattern] : patterns) {
    if (pattern.found_in(command)) return runner;
  }
  return std::nullopt;
}

std::optional<KnownRunner> runner_in(std::span<const std::string> words) {
  if (words.empty() || is_shell_chore(words.front())) return std::nullopt;
  for (size_t at = 0; at < words.size(); ++at) {
    if (auto runner = runner_started_by(words.subspan(at))) return runner;
    // What follows is a list of packages.
    if (text::is_one_of(words[at], {"install", "add", "i", "uninstall", "remove", "require"}))
      break;
  }
  return std::nullopt;
}

bool starts_test_runner(std::string_view script) {
  return std::ranges::any_of(shell::commands(script), [](const Strings& words) {
    return runner_in(shell::without_prefixes(words)).has_value();
  });
}

bool is_shell_chore(std::string_view program) {
  return text::is_one_of(
      program, {"cd",    "pushd", "popd", "echo",  "printf", "export", "unset", "set",  "source",
                ".",     "true",  ":",    "false", "exit",   "test",   "[",     "[[",   "for",
                "fi",    "done",  "}",    "esac",  "mkdir",  "rm",     "cp",    "mv",   "ln",
                "touch", "chmod", "cat",  "tee",   "sleep",  "grep",   "which", "trap", "ls"});
}

}  // namespace testwake::tools
