#include "scripts.hpp"

#include <fmt/format.h>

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

  // Those of the positions that no other of them starts. Of a ring, the first stays.
  std::vector<size_t> outermost(const std::vector<size_t>& wanted) const {
    Adjacency callees(callers_.size());
    for (size_t at = 0; at < callers_.size(); ++at) {
      for (const size_t caller : callers_[at]) callees[caller].push_back(at);
    }
    std::vector<bool> is_wanted(callers_.size());
    for (const size_t at : wanted) is_wanted[at] = true;
    std::vector<bool> is_started(callers_.size());
    std::vector<size_t> found;
    const Adjacency rings = components(callees, wanted);
    for (auto ring = rings.rbegin(); ring != rings.rend(); ++ring) {
      std::optional<size_t> first;
      for (const size_t at : *ring) {
        if (is_wanted[at] && (!first || at < *first)) first = at;
      }
      if (first && std::ranges::none_of(*ring, [&](size_t at) { return is_started[at]; }))
        found.push_back(*first);
      for (const size_t at : *ring) {
        for (const size_t callee : callees[at]) is_started[callee] = true;
      }
    }
    std::ranges::sort(found);
    return found;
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

// A script beside `test`, or in its place.
bool is_test_script(const std::string& name) {
  static const Pattern test(R"(^(?:tests?|unit|jest|vitest)(?:[:_.-]|$))");
  static const Pattern attended(
      R"([:_.-](?:watch|w|debug|inspect|ui|open|update|u|fix|write|headed|interactive)\b)");
  static const Pattern chore(
      R"([:_.-](?:setup|teardown|prepare|clean|install|generate|serve[r]?)$)");
  return name != "test" && test.found_in(name) && !attended.found_in(name) && !chore.found_in(name);
}

// It waits for a person, or rewrites what the tests compare with.
bool is_attended(const std::string& command) {
  static const Pattern attended(
      R"( (?:--inspect-brk|--ui|--debug|--update-?[Ss]napshots?|--test-update-snapshots)\b)"
      R"(|\b(?:jest|vitest|ava|playwright)\b.* (?:-u|--update)(?: |$)|\bcypress open\b|^nodemon )");
  return attended.found_in(command);
}

bool watches(const std::string& command) {
  static const Pattern watching(
      R"( --watch(?:All|-all)?(?:=true)?(?: |$)|\bvitest (?:watch|dev)\b)");
  return watching.found_in(command);
}

// Without those that do nothing, and those that another of them starts.
Strings working_scripts(const Node& scripts, const Strings& names) {
  const ScriptCalls calls(scripts, names);
  const auto works = calls.leading_to(does_something);
  const auto attended = calls.leading_to(is_attended);
  const auto watching = calls.leading_to(watches);
  const auto recurses =
      calls.leading_to([](const std::string& each) { return starts_testwake(each); });
  std::vector<size_t> kept;
  for (size_t at = 0; at < names.size(); ++at) {
    if (works[at] && !recurses[at] && (!attended[at] || names[at] == "test")) kept.push_back(at);
  }
  // One that watches can be made to end, and is worth that only if there is no other.
  if (std::ranges::any_of(kept, [&](size_t at) { return !watching[at]; }))
    std::erase_if(kept, [&](size_t at) { return watching[at]; });
  Strings found;
  for (const size_t at : calls.outermost(kept)) found.push_back(names[at]);
  return found;
}

Strings other_test_scripts(const Node& scripts) {
  Strings names;
  for (const auto& script : scripts.items()) {
    if (is_test_script(script.key()) && !contains(names, script.key()))
      names.push_back(script.key());
  }
  return names;
}

bool is_shelved(const std::string& name) {
  static const Pattern shelved(R"([:_.-](?:disabled|broken|fixme|todo)$)");
  return shelved.found_in(name);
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

bool only_runs_tests(const Node& scripts, const Strings& names) {
  return std::ranges::all_of(commands_of(scripts, names), [](const std::string& command) {
    return !does_something(command) || (starts_runner(command) && !text::has(command, "build"));
  });
}

Strings commands_of(const Node& scripts, const Strings& names) {
  return ScriptCalls(scripts, names).commands();
}

Strings test_scripts(const Node& scripts) {
  if (scripts.has("test")) {
    if (Strings own = working_scripts(scripts, {"test"}); !own.empty()) return own;
  }
  Strings names = other_test_scripts(scripts);
  std::erase_if(names, is_shelved);
  return working_scripts(scripts, names);
}

Strings unrun_test_scripts(const Node& scripts, const Strings& run) {
  static const Pattern chore(R"([:_.-](?:(?:es)?lint|format|prettier|knip|size|dev)$)");
  Strings names = other_test_scripts(scripts);
  std::erase_if(names, [](const std::string& name) { return chore.found_in(name); });
  if (names.empty()) return names;
  const Strings started = commands_of(scripts, run);
  // Another way to run the same tests, as with coverage, leaves none out.
  static const Pattern manner(
      R"(^(?:c8|nyc) | (?:run|--run|--coverage\S*|--ci|--verbose|--silent)\b)");
  std::set<std::string> same;
  for (const auto& command : started) same.insert(manner.replace(command, ""));
  const auto is_new = [&](const std::string& command) {
    const std::string plain = manner.replace(command, "");
    const auto words = shell::commands(plain);
    const Strings called = words.size() == 1 ? called_scripts(scripts, words[0]) : Strings();
    return does_something(command) && !same.contains(plain) &&
           (called.empty() || !contains(run, called[0]));
  };
  names = working_scripts(scripts, names);
  const auto watching = scripts_leading_to(scripts, names, watches);
  std::erase_if(names, [&](const std::string& name) {
    return contains(run, name) || watching.contains(name) ||
           std::ranges::none_of(commands_of(scripts, {name}), is_new);
  });
  return names;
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
  ScriptTraits traits;
  for (const auto& command : commands_of(scripts, names)) {
    traits.delegates = traits.delegates || is_delegation(command);
    traits.runs_tests = traits.runs_tests || starts_runner(command);
  }
  return traits;
}

}  // namespace testwake::tools::node
