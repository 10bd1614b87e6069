// How arguments get through the scripts of a package.json.
#include "../common/arguments/forwarding.hpp"

#include <fmt/format.h>

#include "parts.hpp"
#include "script_lines.hpp"
#include "scripts.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::node {
namespace {

struct ScriptStart {
  RepoPath folder;
  std::string name;
  // The words after the name.
  Strings rest;
};

// Nothing if an option that is not understood comes before the name.
std::optional<ScriptStart> script_started_by(const Call& call) {
  const Strings& words = call.words;
  ScriptStart start{call.folder};
  const bool is_node = call.program() == "node";
  bool says_run = false;
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    if (!says_run && (is_node ? *word == "--run" : text::is_one_of(*word, {"run", "run-script"}))) {
      says_run = true;
    } else if (text::is_one_of(*word, {"--prefix", "--cwd", "--dir", "-C"}) &&
               word + 1 != words.end()) {
      start.folder = path::join(call.folder, *++word);
    } else if (!text::is_one_of(*word, {"-s", "--silent", "--if-present"})) {
      const bool needs_run = is_node || (call.program() == "bun" && *word == "test");
      if (word->starts_with('-') || (needs_run && !says_run)) return std::nullopt;
      start.name = *word == "t" && !says_run ? "test" : *word;
      start.rest.assign(word + 1, words.end());
      return start;
    }
  }
  return std::nullopt;
}

Manifest package_around(const FileTree& tree, std::string_view folder) {
  Manifest manifest = read_package(tree, folder);
  for (const auto above : path::ancestors(folder)) {
    if (!manifest.exists) manifest = read_package(tree, above);
  }
  return manifest;
}

// A package manager adds arguments only to a script's very end, so an edited script runs without
// it.
std::function<std::string(const std::string&)> runner_of_edited(const Call& call,
                                                                const Manifest& manifest,
                                                                const std::string& name) {
  const RepoPath home(manifest.folder());
  Installation installation = installation_for(call.tree, home);
  if (is_manager(call.program())) installation.manager = call.program();
  // Without a lockfile, programs may be installed in any package above.
  if (installation.folder == home) {
    for (const auto above : path::ancestors(home)) {
      if (read_package(call.tree, above).exists) installation.folder = above;
    }
  }
  const bool runs_hooks = call.program() != "node" && !is_modern_yarn(call.tree, installation);
  const auto hook = [&](const std::string& script) {
    return runs_hooks && manifest["scripts"].has(script) ? run_line(installation, script) : ":";
  };
  const std::string start = fmt::format(
      "cd {} && export npm_lifecycle_event={} npm_package_name={} "
      "npm_package_version={} && {}",
      shell::quote("./" + path::relative(home, call.folder)), shell::quote(name),
      shell::quote(manifest["name"].text()), shell::quote(manifest["version"].text()),
      hook("pre" + name));
  return [&tree = call.tree, installation, home, start,
          end = hook("post" + name)](const std::string& script) {
    return in_a_shell(fmt::format(R"({} && {} "$@" && {})", start,
                                  with_programs(tree, installation, home, in_a_shell(script)),
                                  end));
  };
}

std::optional<Forwarding> through_own_script(const Call& call) {
  const auto start = script_started_by(call);
  if (!start) return std::nullopt;
  const Manifest manifest = package_around(call.tree, start->folder);
  const std::string& script = manifest["scripts"][start->name].text();
  const bool needs_dashes = text::is_one_of(call.program(), {"npm", "node"});
  if (script.empty() || (needs_dashes && is_delegation(text::join(call.words, " ")) &&
                         start->folder == call.folder)) {
    return std::nullopt;
  }
  const Strings& rest = start->rest;
  const bool has_dashes = needs_dashes && !rest.empty() && rest.front() == "--";
  Forwarding found{.script = script,
                   .folder = RepoPath(manifest.folder()),
                   .pass = needs_dashes ? after_dashes(call) : unchanged_words,
                   .kept_words = rest.size() - (has_dashes ? 1 : 0),
                   .obstacle = "the runner is not the script's last command",
                   // One who writes a second `--` has counted the package managers on the way.
                   .may_keep = call.arguments.front() == "--"};
  if (found.kept_words > 0) found.script += R"( "$@")";
  static const Pattern own_variable(R"(\bnpm_(?:config|execpath|node|package_config)|INIT_CWD)");
  if ((!needs_dashes || has_dashes || rest.empty()) && !own_variable.found_in(script))
    found.substitute = runner_of_edited(call, manifest, start->name);
  return found;
}

// `run-s a b` is `npm run a && npm run b`.
std::optional<Forwarding> through_sequence(const Call& call) {
  const Manifest manifest = package_around(call.tree, call.folder);
  const Installation installation = installation_for(call.tree, call.folder);
  Strings lines;
  for (const auto& word : std::span(call.words).subspan(1)) {
    if (text::is_one_of(word, {"-s", "--serial", "--sequential", "-l", "--print-label"})) continue;
    // Its `*` stops at a colon, unlike that of called_scripts().
    Strings names = called_scripts(manifest["scripts"], {"run-s", word});
    std::erase_if(names, [&](const std::string& name) {
      return !text::has(word, "**") &&
             std::ranges::count(name, ':') > std::ranges::count(word, ':');
    });
    if (names.empty()) return std::nullopt;
    for (const auto& name : names) lines.push_back(run_line(installation, name));
  }
  return Forwarding{
      .script = text::join(lines, " && "), .folder = call.folder, .substitute = in_a_shell};
}

}  // namespace

std::optional<Forwarding> forwarding(const Call& call) {
  const auto program = call.program();
  if (is_manager(program) || program == "node") {
    if (auto found = through_own_script(call)) return found;
  }
  if (text::is_one_of(program, {"run-s", "npm-run-all"})) {
    if (auto found = through_sequence(call)) return found;
  }
  if (text::is_one_of(program, {"run-s", "run-p", "npm-run-all", "concurrently", "wireit", "gulp",
                                "grunt", "start-server-and-test", "start-test"})) {
    return Forwarding{.obstacle = "it takes arguments as its own"};
  }
  if (is_delegation(text::join(call.words, " ")))
    return Forwarding{.obstacle = "it starts the scripts of other packages"};
  return std::nullopt;
}

}  // namespace testwake::tools::node
