#include <fmt/format.h>

#include "forwarding.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/tools/arguments.hpp"
#include "testwake/tools/launch.hpp"
#include "testwake/tools/test_commands.hpp"

namespace testwake::tools {
namespace {

// Scripts may call each other in a circle, or each call the next many times.
constexpr size_t kMostScriptsFollowed = 64;

// How the arguments get through one simple command, or through a script.
struct Route {
  bool has_runner = false;
  std::string obstacle;
  // The words to add at its end, if that is all it takes.
  std::optional<Strings> added;
  // A script as edited, or what takes the place of the bytes from `begin` to `end`.
  std::string text;
  size_t begin = 0;
  size_t end = 0;
};

// The commands inside `$(...)` and backquotes give words, and must get no arguments.
std::string without_substitutions(std::string script) {
  size_t depth = 0;
  bool in_backquotes = false;
  bool in_quotes = false;
  bool in_double_quotes = false;
  for (size_t at = 0; at < script.size(); ++at) {
    const char letter = script[at];
    const bool was_inside = depth > 0 || in_backquotes;
    if (letter == '"' && !in_quotes) in_double_quotes = !in_double_quotes;
    if (letter == '\'' && !in_double_quotes) in_quotes = !in_quotes;
    if (!in_quotes) {
      if (letter == '`') in_backquotes = !in_backquotes;
      if (letter == '(' && (depth > 0 || (at > 0 && script[at - 1] == '$'))) ++depth;
      if (letter == ')' && depth > 0) --depth;
    }
    if (was_inside || depth > 0 || in_backquotes) script[at] = '$';
  }
  return script;
}

std::string as_added(const Strings& words) {
  std::string added;
  for (const auto& word : words) added.append(" ").append(shell::quote(word));
  return added;
}

class Router {
 public:
  Router(const FileTree& tree, const Strings& arguments, Recipient recipient)
      : tree_(tree), arguments_(arguments), to_end_(recipient == Recipient::LastCommand) {}

  Route through_script(const std::string& script, const RepoPath& start) {
    if (++followed_ > kMostScriptsFollowed)
      return {.has_runner = true, .obstacle = "its scripts call each other too often"};
    const auto commands = shell::located_commands(without_substitutions(script));
    std::vector<Route> routes;
    const auto folders = folders_of_commands(script, commands, start);
    for (size_t at = 0; at < commands.size(); ++at) {
      const auto& command = commands[at];
      const Strings words = shell::without_prefixes(texts_of(command));
      const bool is_chore = words.empty() || is_shell_chore(words[0]);
      if (to_end_ ? command.front().text == "}" : is_chore) continue;
      if (to_end_) routes.clear();
      routes.push_back(through_command(command, folders[at]));
    }
    // A script of nothing but `echo` has no runner that could miss them.
    if (routes.empty()) return {.added = arguments_, .text = shell::with_words(script, arguments_)};
    const bool has_runner = std::ranges::any_of(routes, &Route::has_runner);
    if (has_runner) std::erase_if(routes, [](const Route& each) { return !each.has_runner; });
    if (!has_runner && routes.size() > 1) {
      return {.obstacle = fmt::format("nothing shows which command of `{}` is the runner",
                                      text::trim(script))};
    }
    return with_edits(script, routes, has_runner);
  }

 private:
  static Route with_edits(const std::string& script, const std::vector<Route>& routes,
                          bool has_runner) {
    Route whole{.has_runner = has_runner, .text = script};
    for (size_t at = routes.size(); at-- > 0;) {
      const Route& route = routes[at];
      if (!route.obstacle.empty()) whole.obstacle = route.obstacle;
      whole.text.replace(route.begin, route.end - route.begin, route.text);
    }
    if (routes.size() == 1 && script.find_first_not_of(' ', routes[0].end) == std::string::npos)
      whole.added = routes[0].added;
    return whole;
  }

  static Route adding(Strings words, size_t end, bool has_runner) {
    std::string added = as_added(words);
    return {has_runner, "", std::move(words), std::move(added), end, end};
  }

  // A runner or a task runner may stand behind wrappers that nobody could list.
  Route through_command(const std::vector<shell::Word>& command, const RepoPath& folder) {
    const Strings words = texts_of(command);
    const size_t first = words.size() - shell::without_prefixes(words).size();
    const bool has_runner = runner_in(std::span(words).subspan(first)).has_value();
    for (size_t at = first; at < words.size(); ++at) {
      const Call call{tree_, folder, Strings(words.begin() + static_cast<long>(at), words.end()),
                      arguments_};
      if (const auto forwarding = forwarding_of(call)) {
        if (to_end_ && forwarding->may_keep) break;
        return through_program(*forwarding, call, std::span(command).subspan(at));
      }
      const auto runner = has_runner ? runner_started_by(call.words) : std::nullopt;
      if (!runner) continue;
      if (to_end_ || !runner->takes_v_for_version || !contains(arguments_, "-v")) break;
      return {true, fmt::format("given -v, {} prints its version and runs no test", runner->name)};
    }
    return adding(with_dashes_for(words, arguments_), command.back().end, has_runner);
  }

  Route through_program(const Forwarding& forwarding, const Call& call,
                        std::span<const shell::Word> command) {
    static const Pattern testing(R"((?i)test|spec|\b(?:tox|nox|check|unit|e2e)\b)");
    const std::string written = text::join(call.words, " ");
    const auto refusal = [&](bool has_runner) {
      return Route{has_runner, fmt::format("`{}` does not take them there, because {}", written,
                                           forwarding.obstacle)};
    };
    if (forwarding.script.empty()) {
      const bool may_test = testing.found_in(written);
      return forwarding.pass ? adding(forwarding.pass(arguments_), command.back().end, may_test)
                             : refusal(may_test);
    }
    const Route inner = through_script(forwarding.script, forwarding.folder);
    if (!inner.obstacle.empty()) return {inner.has_runner, inner.obstacle};
    if (inner.added && forwarding.pass)
      return adding(forwarding.pass(*inner.added), command.back().end, inner.has_runner);
    if (!forwarding.substitute) return refusal(inner.has_runner);
    return {.has_runner = inner.has_runner,
            .text = forwarding.substitute(inner.text),
            .begin = command.front().begin,
            .end = command[command.size() - 1 - forwarding.kept_words].end};
  }

  const FileTree& tree_;
  const Strings& arguments_;
  bool to_end_;
  size_t followed_ = 0;
};

}  // namespace

Routed route_arguments(const FileTree& tree, const Command& command, const Strings& arguments,
                       Recipient recipient) {
  Route route = Router(tree, arguments, recipient).through_script(command.line, command.folder);
  return {std::move(route.text), std::move(route.obstacle), route.has_runner};
}

}  // namespace testwake::tools
