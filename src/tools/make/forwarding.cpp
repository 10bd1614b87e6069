#include "forwarding.hpp"

#include <fmt/format.h>

#include "../common/suite/step_source.hpp"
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

// The recipe runs in make's place, once make has made the prerequisites.
void add_recipe(const Call& call, const std::string& target, Forwarding& found) {
  const Rules rules = read_rules(call.tree, found.folder);
  auto lines = rules.plain_lines(target);
  const auto exported = rules.variables().exported();
  if (!lines || !exported) return;
  if (lines->size() > 1) {
    for (auto& line : *lines) line = fmt::format("({}{})", line, text::has(line, "#") ? "\n" : "");
  }
  Strings start;
  if (found.folder != call.folder)
    start.push_back("cd ./" + shell::quote(path::relative(found.folder, call.folder)));
  if (!exported->empty()) start.push_back("export " + text::join(*exported, " "));
  Strings steps;
  bool may_test = lines->empty();
  const Rule rule = rules.find(target).value_or(Rule());
  for (const auto& needed : rule.prerequisites) {
    may_test = may_test || text::has(needed, "test");
    (may_test ? steps : start).push_back("make " + shell::quote(needed));
  }
  const bool needs_group = lines->size() == 1 && (!steps.empty() || !start.empty()) &&
                           lines->front().find_first_of(";|") != std::string::npos;
  if (needs_group) lines->front() = fmt::format("({}\n)", lines->front());
  steps.insert(steps.end(), lines->begin(), lines->end());
  found.script = text::join(steps, " && ");
  found.substitute = [start](const std::string& script) {
    Strings all = start;
    all.push_back(script);
    return in_a_shell(text::join(all, " && "));
  };
}

Forwarding through_make(const Call& call) {
  // Variables are how a recipe takes arguments.
  if (are_assignments(call.arguments)) return {.pass = unchanged_words};
  Forwarding found{.folder = call.folder,
                   .obstacle = "make takes options as its own, and the recipe is not plain",
                   .may_keep = std::ranges::all_of(call.arguments, leaves_recipes_running)};
  for (auto& [folder, text] : open_steps(call.tree)->started_by(call.folder, call.words))
    found.outline.push_back({std::move(text), std::move(folder)});
  Strings targets;
  for (size_t at = 1; at < call.words.size(); ++at) {
    const std::string& word = call.words[at];
    if (word == "-C" && at + 1 < call.words.size()) {
      found.folder = path::join(found.folder, call.words[++at]);
    } else if (!text::is_one_of(word, {"-B", "-s", "--no-print-directory"})) {
      targets.push_back(word);
    }
  }
  if (targets.size() == 1) add_recipe(call, targets.front(), found);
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
