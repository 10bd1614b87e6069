#include "scripts.hpp"

#include <fmt/core.h>

#include <map>

#include "testwake/base/components.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::node {
namespace {

bool runs_several(std::string_view program) {
  return text::is_one_of(program, {"run-s", "run-p", "npm-run-all", "concurrently"});
}

bool is_script_pattern(std::string_view word) {
  return word.find_first_of("*?[\\") != std::string_view::npos;
}

// Anything but npm's placeholder, `echo no tests` and the like.
bool does_something(const std::string& command) {
  static const Pattern idle(R"(^(?:echo|exit|true|:)(?: |$))");
  return !idle.found_in(command);
}

// Some scripts and all that they start, each read once.
class ScriptCalls {
 public:
  // `names` are distinct, and keep their positions.
  ScriptCalls(const Node& scripts, const Strings& names) {
    for (const auto& name : names) position_of(name);
    for (size_t at = 0; at < names_.size(); ++at) read(scripts, at);
  }

  // By position: whether the script comes down to such a command.
  std::vector<bool> leading_to(bool (*is_wanted)(const std::string&)) const {
    std::vector<size_t> holders;
    for (const auto& [at, command] : commands_) {
      if (is_wanted(command)) holders.push_back(at);
    }
    return reachable(callers_, std::move(holders));
  }

  Strings commands() && {
    Strings all;
    for (auto& [at, command] : commands_) all.push_back(std::move(command));
    return all;
  }

 private:
  size_t position_of(const std::string& name) {
    const auto [known, is_new] = positions_.try_emplace(name, names_.size());
    if (is_new) {
      names_.push_back(name);
      callers_.emplace_back();
    }
    return known->second;
  }

  void read(const Node& scripts, size_t at) {
    for (const auto& written : shell::commands(scripts[names_[at]].text())) {
      const Strings words = shell::without_prefixes(written);
      if (words.empty()) continue;
      std::string command = text::join(words, " ");
      const Strings called = is_delegation(command) ? Strings{} : called_scripts(scripts, words);
      if (called.empty()) commands_.emplace_back(at, std::move(command));
      for (const auto& name : called) {
        const size_t callee = position_of(name);
        callers_[callee].push_back(at);
      }
    }
  }

  Strings names_;
  std::map<std::string, size_t> positions_;
  Adjacency callers_;
  std::vector<std::pair<size_t, std::string>> commands_;
};

// Lower is better. Nothing for a script that is no test, or that no one would run unattended.
std::optional<int> rank_of(const std::string& name) {
  static const Pattern test(R"(^(?:tests?|unit|jest|vitest)(?:[:_.-]|$))");
  static const Pattern attended(R"([:_.-](?:watch|w|dev|debug|inspect|ui|open|update|u|fix)\b)");
  static const Pattern usual(R"(^(?:tests|(?:test[:_.-])?(?:lib|unit|run|ci|once))$)");
  static const Pattern coverage(R"([:_.-]cov)");
  static const Pattern heavy(R"([:_.-](?:e2e|bench|perf|playwright|cypress|smoke))");
  static const Pattern types(R"([:_.-](?:types?|typecheck|tsc)\b)");
  static const Pattern chore(R"([:_.-](?:(?:es)?lint|format|build|compile|setup|prepare|clean)\b)");
  static const Pattern shelved(R"([:_.-](?:disabled|broken|fixme|todo)$)");
  if (name == "test") return 0;
  if (!test.found_in(name) || attended.found_in(name) || chore.found_in(name) ||
      shelved.found_in(name)) {
    return std::nullopt;
  }
  if (usual.found_in(name)) return name.ends_with("lib") || name.ends_with("unit") ? 1 : 2;
  if (types.found_in(name)) return 6;
  if (heavy.found_in(name)) return 5;
  return coverage.found_in(name) ? 4 : 3;
}

}  // namespace

bool starts_runner(const std::string& command) {
  static const Pattern runner(
      R"((?:^|[ /])(?:vitest|jest|_?mocha|ava|tap|tape|uvu|jasmine|karma|wtr|web-test-runner|borp))"
      R"((?:\.[cm]?js)?(?: |$)| --test(?: |$)|^(?:bun|deno|ng|vp) test\b)"
      R"(|^(?:node|tsx|ts-node|sh|bash) (?:.* )?\S*test\S*\.\w+(?: |$)|^\S*test\S*\.\w+(?: |$))");
  return !is_delegation(command) && runner.found_in(command);
}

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
  } else if (runs_several(command[0])) {
    for (const auto& word : command) {
      const std::string pattern = word.substr(word.starts_with("npm:") ? 4 : 0);
      if (!is_script_pattern(pattern)) {
        if (scripts.has(pattern)) called.push_back(pattern);
        continue;
      }
      for (const auto& script : scripts.items()) {
        if (wildcard_matches(pattern, script.key())) called.push_back(script.key());
      }
    }
  }
  return called;
}

void check_scripts(Manifest& manifest) {
  constexpr size_t kMostComparisons = 1'000'000;
  const Node& scripts = manifest["scripts"];
  manifest.expect_map(scripts);
  size_t patterns = 0;
  for (const auto& script : scripts.items()) {
    if (!is_script_pattern(script.text())) continue;
    for (const auto& written : shell::commands(script.text())) {
      const Strings words = shell::without_prefixes(written);
      if (words.empty() || !runs_several(words[0])) continue;
      patterns += static_cast<size_t>(std::count_if(words.begin(), words.end(), is_script_pattern));
    }
  }
  if (patterns * scripts.items().size() <= kMostComparisons) return;
  keep_first(manifest.problem,
             fmt::format("{}: its scripts times its wildcards for scripts are more than the limit "
                         "of {}; use fewer",
                         manifest.file, kMostComparisons));
  manifest.root.set("scripts", Node());
}

bool delegates_only_chores(const Node& scripts, const Strings& names) {
  static const Pattern chore(R"(\b(?:build|compile|tsc|clean|lint|format|generate|codegen)\b)");
  static const Pattern test(R"(test|spec|unit|e2e|cov)");
  bool does_more = false;
  for (const auto& command : commands_of(scripts, names)) {
    if (!is_delegation(command)) {
      does_more = does_more || does_something(command);
    } else if (!chore.found_in(command) || test.found_in(command)) {
      return false;
    }
  }
  return does_more;
}

bool only_runs_tests(const Node& scripts, const Strings& names) {
  return std::ranges::all_of(commands_of(scripts, names), [](const std::string& command) {
    return !does_something(command) || (starts_runner(command) && !text::has(command, "build"));
  });
}

Strings commands_of(const Node& scripts, const Strings& names) {
  return ScriptCalls(scripts, names).commands();
}

Strings test_scripts(const Node& scripts, bool own_only) {
  std::map<int, Strings> by_rank;
  for (const auto& script : scripts.items()) {
    const auto rank = rank_of(script.key());
    if (rank && !starts_testwake(script.text())) by_rank[*rank].push_back(script.key());
  }
  for (const auto& [rank, names] : by_rank) {
    const ScriptCalls calls(scripts, names);
    const auto works = calls.leading_to(does_something);
    const auto delegates = own_only ? calls.leading_to(is_delegation) : std::vector<bool>();
    const auto tests = own_only ? calls.leading_to(starts_runner) : std::vector<bool>();
    Strings best;
    for (size_t at = 0; at < names.size(); ++at) {
      if (works[at] && (!own_only || !delegates[at] || tests[at])) best.push_back(names[at]);
    }
    if (!best.empty()) return best;
  }
  return {};
}

std::set<std::string> scripts_leading_to(const Node& scripts, const Strings& names,
                                         bool (*is_wanted)(const std::string& command)) {
  const auto leads = ScriptCalls(scripts, names).leading_to(is_wanted);
  std::set<std::string> found;
  for (size_t at = 0; at < names.size(); ++at) {
    if (leads[at]) found.insert(names[at]);
  }
  return found;
}

ScriptTraits traits_of(const Node& scripts, const Strings& names) {
  static const Pattern task_graph(R"((?:^| )(?:nx|moon) )");
  ScriptTraits traits;
  for (const auto& command : commands_of(scripts, names)) {
    traits.delegates = traits.delegates || is_delegation(command);
    traits.runs_tests = traits.runs_tests || starts_runner(command);
    traits.uses_task_graph = traits.uses_task_graph || task_graph.found_in(command);
  }
  return traits;
}

}  // namespace testwake::tools::node
