#include "forwarding.hpp"

#include "makefile.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::make {
namespace {

// With any other option, make may run no recipe or pass over a failure.
bool leaves_recipes_running(const std::string& word) {
  static const Pattern harmless(
      R"(^(?:[^-]|-[ksBwrR]+$|-[jlOCfI]|--(?:jobs|keep-going|silent|quiet|always-make|trace)"
      R"(|(?:no-)?print-directory|output-sync|load-average|directory|file)(?:=|$)))");
  return harmless.found_in(word);
}

Forwarding through_make(const Call& call) {
  // Variables are how a recipe takes arguments.
  if (are_assignments(call.arguments)) return {.pass = unchanged_words};
  Forwarding found{.folder = call.folder,
                   .obstacle = "make takes options as its own, and the recipe is not plain",
                   .may_keep = std::ranges::all_of(call.arguments, leaves_recipes_running)};
  Strings targets;
  for (size_t at = 1; at < call.words.size(); ++at) {
    const std::string& word = call.words[at];
    if (word == "-C" && at + 1 < call.words.size()) {
      found.folder = path::join(found.folder, call.words[++at]);
    } else if (!text::is_one_of(word, {"-B", "-s", "--no-print-directory"})) {
      targets.push_back(word);
    }
  }
  if (targets != Strings{"test"}) return found;
  found.script = plain_test_recipe(call.tree, found.folder).value_or("");
  found.substitute = [way = path::relative(found.folder, call.folder)](const std::string& script) {
    return in_a_shell(way.empty() ? script : "cd ./" + shell::quote(way) + " && " + script);
  };
  return found;
}

Forwarding through_just(const Call& call) {
  static const Pattern variadic(R"((?m)^@?([\w-]+)[^:\n]* [*+]\$?\w[^\n]*:)");
  const std::string justfile = call.text_of({"justfile", "Justfile", ".justfile"});
  for (const auto& recipe : variadic.all(justfile)) {
    if (call.words.size() > 1 && call.words[1] == recipe[1]) return {.pass = unchanged_words};
  }
  return {.obstacle = "the recipe has no parameter such as `*args`"};
}

Forwarding through_task(const Call& call) {
  if (text::has(call.text_of({"Taskfile.yml", "Taskfile.yaml", "taskfile.yml"}), ".CLI_ARGS"))
    return {.pass = after_dashes(call)};
  return {.obstacle = "the Taskfile does not use {{.CLI_ARGS}}"};
}

}  // namespace

std::optional<Forwarding> forwarding(const Call& call) {
  if (text::is_one_of(call.program(), {"make", "gmake", "bmake"})) return through_make(call);
  if (call.program() == "just") return through_just(call);
  if (call.program() == "task" && call.words.size() > 1) return through_task(call);
  return std::nullopt;
}

}  // namespace testwake::tools::make
