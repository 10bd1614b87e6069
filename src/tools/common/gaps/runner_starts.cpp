#include "runner_starts.hpp"

#include "../arguments/forwarding.hpp"
#include "../discovery/manifest.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/model/task.hpp"
#include "testwake/tools/test_commands.hpp"

namespace testwake::tools {
namespace {

constexpr size_t kMostCommandsFollowed = 400;

void read_runner_arguments(const FileTree& tree, std::span<const std::string> words,
                           RunnerStart& run) {
  static const Pattern with_value(
      R"(^(--features|-F|--?tags|--config|-c|--configuration)(?:=(.*))?$)");
  static const Pattern alone(
      R"(^(?:--(?:all-features|no-default-features|(?:include-)?ignored|doctest-\w+|run-?[a-z]+)"
      R"(|browser|typecheck)|-P\w+)$)");
  for (size_t at = 1; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (const auto option = with_value.first(word)) {
      const bool takes_next = (*option)[2].empty() && at + 1 < words.size();
      std::string values = takes_next ? words[++at] : std::string((*option)[2]);
      std::ranges::replace(values, ',', ' ');
      for (const auto value : text::words(values))
        run.widening.push_back(word.starts_with("--f") || word == "-F"
                                   ? "feature " + std::string(value)
                                   : path::join("", value));
    } else if (alone.found_in(word)) {
      run.widening.push_back(word);
    } else if (word == "--manifest-path" && at + 1 < words.size()) {
      run.folder = path::parent(path::join(run.folder, words[++at]));
    } else if (word.starts_with("--ignore") || word == "--exclude") {
      at += text::has(word, "=") ? 0 : 1;
    } else if (!word.starts_with('-') && !text::is_one_of(word, {"test", "run"})) {
      const RepoPath place = path::join(run.folder, Glob::fixed_prefix(word));
      if (place != run.folder && (tree.has_file(place) || tree.has_folder(place)))
        run.places.push_back(place);
    }
  }
  // Measuring coverage adds no test.
  std::erase_if(run.widening, [](const std::string& each) { return text::has(each, "cov"); });
  sort_unique(run.widening);
}

// These run the same tests.
std::string_view family_of(std::string_view runner) {
  return text::is_one_of(runner, {"unittest", "manage.py test"}) ? "pytest" : runner;
}

class RunFinder {
 public:
  explicit RunFinder(const FileTree& tree) : tree_(tree) {}

  void follow(const std::string& script, const RepoPath& folder) {
    for (const auto& command : simple_commands(script, folder)) {
      if (++followed_ > kMostCommandsFollowed) return;
      for (const auto& words : shell::commands(command.line))
        follow(shell::without_prefixes(words), command.folder);
    }
  }

  std::vector<RunnerStart> runs;

 private:
  void follow(const Strings& words, const RepoPath& folder) {
    const Strings arguments{"-"};
    const bool has_runner = runner_in(words).has_value();
    for (size_t at = 0; at < words.size(); ++at) {
      if (text::is_one_of(words[at], {"install", "add", "testwake"})) return;
      const Call call{tree_, folder, Strings(words.begin() + static_cast<long>(at), words.end()),
                      arguments};
      const bool is_started = at == 0 || text::is_one_of(words[at - 1], {"sh", "bash"});
      if (is_started && path::extension(words[at]) == ".sh")
        return follow_call(call, {{call.text_of({words[at]}), folder}});
      if (const auto forwarding = forwarding_of(call))
        return follow_call(call, scripts_of(*forwarding, call));
      const auto runner = has_runner ? runner_started_by(call.words) : std::nullopt;
      if (!runner) continue;
      if (contains(words, "--no-run") || contains(words, "-DskipTests") ||
          contains(words, "--version") || contains(words, "--collect-only"))
        return;
      runs.push_back({std::string(family_of(runner->name)), true, folder});
      return read_runner_arguments(tree_, call.words, runs.back());
    }
  }

  static std::vector<Command> scripts_of(const Forwarding& forwarding, const Call& call) {
    if (!forwarding.outline.empty() || forwarding.script.empty()) return forwarding.outline;
    std::string kept;
    for (const auto& word : std::span(call.words).last(forwarding.kept_words))
      kept.append(" ").append(shell::quote(word));
    return {{text::replace_all(forwarding.script, R"( "$@")", kept), forwarding.folder}};
  }

  // A call stands for itself where its text shows no run and its name tells of tests.
  void follow_call(const Call& call, const std::vector<Command>& scripts) {
    static const Pattern interpreter(R"(\b[tn]ox\b.*\bpy(?:py)?\d|^[tn]ox$)");
    static const Pattern filler(R"(^-|=|^(?:npm|pnpm|yarn|bun|run|run-script)$)");
    const size_t before = runs.size();
    for (const auto& script : scripts) {
      if (starts_testwake(script.line)) return;
      follow(script.line, script.folder);
    }
    Strings name;
    for (const auto& word : call.words) {
      if (word == "--") break;
      if (!filler.found_in(word)) name.push_back(path::join("", word));
    }
    for (auto& run : std::span(runs).subspan(before))
      run.tasks.insert(run.tasks.end(), name.begin(), name.end());
    if (runs.size() > before) return;
    // The suite has such an environment's tests, for the interpreter at hand.
    if (interpreter.found_in(text::join(call.words, " ")))
      return runs.push_back({.name = "tox", .members_tasks = {std::string(kTestTask)}});
    const auto tells_of_tests = [](const std::string& word) {
      return names_tests(path::name(word));
    };
    if (std::ranges::none_of(name, tells_of_tests)) return;
    const bool fans_out =
        scripts.empty() && !text::is_one_of(call.program(), {"make", "just", "task"});
    RunnerStart& run = runs.emplace_back();
    run = {.name = text::join(name, " "), .folder = call.folder, .tasks = name};
    if (fans_out) std::ranges::copy_if(name, std::back_inserter(run.members_tasks), names_tests);
  }

  const FileTree& tree_;
  size_t followed_ = 0;
};

}  // namespace

bool RunnerStart::includes(const RunnerStart& other) const {
  if (name != other.name) return false;
  if (!is_known) return folder == other.folder;
  const auto has_option = [&](const std::string& option) {
    return contains(widening, option) ||
           (option.starts_with("feature ") && contains(widening, "--all-features"));
  };
  if (!std::ranges::all_of(other.widening, has_option)) return false;
  // A root's run stands for the members' runs too.
  const auto overlaps = [&](const RepoPath& theirs) {
    const auto meets = [&](const RepoPath& ours) {
      return path::within(theirs, ours) || path::within(ours, theirs);
    };
    return places.empty() ? meets(folder) : std::ranges::any_of(places, meets);
  };
  return other.places.empty() ? overlaps(other.folder)
                              : std::ranges::any_of(other.places, overlaps);
}

std::vector<Command> simple_commands(const std::string& script, const RepoPath& folder) {
  static const Pattern continued(R"(\s*\\\n\s*)");
  const auto located = shell::located_commands(script);
  const auto folders = folders_of_commands(script, located, folder);
  std::vector<Command> commands;
  for (size_t at = 0; at < located.size(); ++at) {
    const auto& words = located[at];
    const Strings plain = shell::without_prefixes(texts_of(words));
    if (plain.empty() || is_shell_chore(plain[0])) continue;
    const auto first = std::ranges::find_if(words, [](const shell::Word& word) {
      return !text::is_one_of(word.text, {"if", "then", "else", "do", "!", "{", "time"});
    });
    commands.push_back(
        {continued.replace(script.substr(first->begin, words.back().end - first->begin), " "),
         folders[at]});
  }
  return commands;
}

std::vector<RunnerStart> runner_starts_of(const FileTree& tree, const Command& command) {
  RunFinder finder(tree);
  finder.follow(command.line, command.folder);
  return std::move(finder.runs);
}

bool names_tests(std::string_view task) {
  static const Pattern tests(
      R"((?:^|[:_.-])(?:tests?|e2e|specs?|unittests?|doctests?)(?:$|[:_.-]))");
  static const Pattern other_work(
      R"((?:^|[:_.-])(?:watch|w|dev|debug|inspect|ui|open|update|u|fix|lint|format|build|compile)"
      R"(|setup|prepare|clean|install|deps|serve|server|start|stop|report|generate|gen|new|snapshots?)"
      R"(|bless|record|upload|publish|only|cov|coverage|headed)(?:$|[:_.-]))");
  return tests.found_in(task) && !other_work.found_in(task);
}

}  // namespace testwake::tools
