#include "scripts.hpp"

#include <set>

#include "testwake/base/glob.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::ecosystems::node {
namespace {

// npm's placeholder, `echo no tests` and the like.
bool does_nothing(const Node& scripts, const std::string& name) {
  static const Pattern idle(R"(^(?:echo|exit|true|:)(?: |$))");
  const Strings commands = commands_of(scripts, {name});
  return std::all_of(commands.begin(), commands.end(),
                     [](const std::string& command) { return idle.found_in(command); });
}

// Lower is better. Nothing for a script that is no test, or that no one would run unattended.
std::optional<int> rank_of(const std::string& name) {
  static const Pattern test(R"(^(?:tests?|unit|jest|vitest)(?:[:_.-]|$))");
  static const Pattern attended(R"([:_.-](?:watch|w|dev|debug|inspect|ui|open|update|u|fix)\b)");
  static const Pattern usual(R"(^(?:tests|(?:test[:_.-])?(?:lib|unit|run|ci|once))$)");
  static const Pattern coverage(R"([:_.-]cov)");
  static const Pattern heavy(R"([:_.-](?:e2e|bench|perf|playwright|cypress|smoke))");
  static const Pattern types(R"([:_.-](?:types?|typecheck|tsc)\b)");
  static const Pattern chore(R"([:_.-](?:(?:es)?lint|format|build|compile|setup|prepare|clean)\b)");
  if (name == "test") return 0;
  if (!test.found_in(name) || attended.found_in(name) || chore.found_in(name)) return std::nullopt;
  if (usual.found_in(name)) return name.ends_with("lib") || name.ends_with("unit") ? 1 : 2;
  if (types.found_in(name)) return 6;
  if (heavy.found_in(name)) return 5;
  return coverage.found_in(name) ? 4 : 3;
}

}  // namespace

bool is_manager(std::string_view word) {
  return text::is_one_of(word, {"npm", "pnpm", "yarn", "bun"});
}

bool is_delegation(const std::string& command) {
  static const Pattern delegation(
      R"(^(?:(?:npx|bunx|pnpm|yarn|bun|npm)(?: exec| run| dlx)? )?)"
      R"((?:turbo|lerna|nx|moon|rush|lage|wsrun|ultra|melos)(?: |$))"
      R"(|^(?:npm|pnpm|yarn|bun) (?:.* )?(?:-r|--recursive|recursive|-F|--filter|-ws|--ws)"
      R"(|--prefix|--cwd|--dir|-C|--workspaces?|workspaces?)(?:[ =]|$)|^npm (?:.* )?-w )");
  // What follows `--` is for the script.
  return delegation.found_in(command.substr(0, command.find(" -- ")));
}

Strings called_scripts(const Node& scripts, const Strings& command) {
  Strings called;
  if (is_manager(command[0])) {
    const auto name = std::find_if(command.begin() + 1, command.end(), [](const std::string& word) {
      return !word.starts_with('-') && !text::is_one_of(word, {"run", "run-script"});
    });
    const bool is_buns_runner = command.size() > 1 && command[0] == "bun" && command[1] == "test";
    if (name != command.end() && scripts.has(*name) && !is_buns_runner) called.push_back(*name);
  } else if (text::is_one_of(command[0], {"run-s", "run-p", "npm-run-all", "concurrently"})) {
    for (const auto& word : command) {
      const std::string pattern = word.substr(word.starts_with("npm:") ? 4 : 0);
      for (const auto& script : scripts.items()) {
        if (wildcard_matches(pattern, script.key())) called.push_back(script.key());
      }
    }
  }
  return called;
}

Strings commands_of(const Node& scripts, Strings names) {
  Strings pending = std::move(names);
  Strings commands;
  std::set<std::string> seen;
  while (!pending.empty()) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    if (!seen.insert(name).second) continue;
    for (const auto& written : shell::commands(scripts[name].text())) {
      const Strings words = shell::without_prefixes(written);
      if (words.empty()) continue;
      const std::string command = text::join(words, " ");
      const Strings called = is_delegation(command) ? Strings{} : called_scripts(scripts, words);
      if (called.empty()) commands.push_back(command);
      pending.insert(pending.end(), called.begin(), called.end());
    }
  }
  return commands;
}

Strings test_scripts(const Node& scripts, bool own_only) {
  Strings best;
  int best_rank = 0;
  for (const auto& script : scripts.items()) {
    const auto rank = rank_of(script.key());
    if (!rank || (!best.empty() && *rank > best_rank)) continue;
    if (does_nothing(scripts, script.key()) || starts_testwake(script.text())) continue;
    if (own_only) {
      const ScriptTraits traits = traits_of(scripts, {script.key()});
      if (traits.delegates && !traits.runs_tests) continue;
    }
    if (*rank < best_rank) best.clear();
    best_rank = *rank;
    best.push_back(script.key());
  }
  return best;
}

ScriptTraits traits_of(const Node& scripts, const Strings& names) {
  static const Pattern runner(
      R"((?:^|[ /])(?:vitest|jest|_?mocha|ava|tap|tape|uvu|jasmine|karma|wtr|web-test-runner|borp))"
      R"((?:\.[cm]?js)?(?: |$)| --test(?: |$)|^(?:bun|deno|ng|vp) test\b)"
      R"(|^(?:node|tsx|ts-node|sh|bash) (?:.* )?\S*test\S*\.\w+(?: |$)|^\S*test\S*\.\w+(?: |$))");
  static const Pattern task_graph(R"((?:^| )(?:nx|moon) )");
  ScriptTraits traits;
  for (const auto& command : commands_of(scripts, names)) {
    const bool delegates = is_delegation(command);
    traits.delegates = traits.delegates || delegates;
    traits.runs_tests = traits.runs_tests || (!delegates && runner.found_in(command));
    traits.uses_task_graph = traits.uses_task_graph || task_graph.found_in(command);
  }
  return traits;
}

}  // namespace testwake::ecosystems::node
