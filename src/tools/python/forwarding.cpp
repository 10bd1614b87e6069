// How arguments get through Python's task runners.
#include "../common/arguments/forwarding.hpp"

#include "../common/discovery/manifest.hpp"
#include "parts.hpp"

namespace testwake::tools::python {
namespace {

Forwarding by_posargs(const Call& call, std::initializer_list<std::string_view> files) {
  if (text::has(call.text_of(files), "posargs")) return {.pass = after_dashes(call)};
  return {.obstacle = "its commands do not use `posargs`"};
}

// PDM and Hatch put arguments in the place of `{args}`, and else after each command.
std::optional<Forwarding> by_project_script(const Call& call) {
  const Manifest pyproject = Manifest::read(call.tree, call.folder, "pyproject.toml");
  const std::string& name = call.words[2];
  const size_t colon = name.find(':');
  const Node& environment =
      pyproject["tool"]["hatch"]["envs"]
               [colon == std::string::npos ? "default" : name.substr(0, colon)];
  const Node& script = call.program() == "pdm" ? pyproject["tool"]["pdm"]["scripts"][name]
                                               : environment["scripts"][name.substr(colon + 1)];
  if (script.is_null()) return std::nullopt;
  Strings commands = script.strings();
  if (script.is_map()) {
    commands = script.has("composite") ? script["composite"].strings() : script["shell"].strings();
    if (script.has("cmd")) commands = {text::join(script["cmd"].strings(), " ")};
  }
  if (text::has(text::join(commands, "\n"), "{args")) return Forwarding{.pass = unchanged_words};
  const std::string obstacle = "the script has several commands and no {args}";
  if (commands.size() != 1) return Forwarding{.obstacle = obstacle};
  return Forwarding{.script = commands.front(),
                    .folder = call.folder,
                    .pass = unchanged_words,
                    .obstacle = obstacle};
}

// Poe and taskipy put arguments at the end of a task that is one command. Poe's others drop them.
std::optional<Forwarding> by_task(const Call& call) {
  const bool is_poe = call.program() == "poe";
  const Manifest pyproject = Manifest::read(call.tree, call.folder, "pyproject.toml");
  const Node& task = pyproject["tool"][is_poe ? "poe" : "taskipy"]["tasks"][call.words[1]];
  // `task` is also the program that reads a Taskfile.
  if (task.is_null() && !is_poe) return std::nullopt;
  const std::string obstacle = "the task is not one command that ends in the runner";
  const Node& command = task.is_map() ? task["cmd"] : task;
  if (!command.is_string() || task.has("args")) return Forwarding{.obstacle = obstacle};
  return Forwarding{.script = command.text(),
                    .folder = call.folder,
                    .pass = unchanged_words,
                    .obstacle = obstacle};
}

}  // namespace

std::optional<Forwarding> forwarding(const Call& call) {
  const auto program = call.program();
  // Whether such a command needs `posargs` is known only once it starts.
  if (program == "tox" && tox::is_discovered_call(call.words))
    return Forwarding{.pass = after_dashes(call), .may_keep = false};
  if (program == "tox")
    return by_posargs(call, {"tox.ini", "tox.toml", "pyproject.toml", "setup.cfg"});
  if (program == "pipenv" && call.words.size() > 2 && call.words[1] == "run") {
    const Manifest pipfile = Manifest::read(call.tree, call.folder, "Pipfile");
    const Node& script = pipfile["scripts"][call.words[2]];
    if (script.is_string())
      return Forwarding{.script = script.text(), .folder = call.folder, .pass = unchanged_words};
  }
  if (text::is_one_of(program, {"poe", "task"}) && call.words.size() > 1) return by_task(call);
  if (program == "nox") return by_posargs(call, {"noxfile.py"});
  if (text::is_one_of(program, {"pdm", "hatch"}) && call.words.size() > 2 && call.words[1] == "run")
    return by_project_script(call);
  return std::nullopt;
}

}  // namespace testwake::tools::python
