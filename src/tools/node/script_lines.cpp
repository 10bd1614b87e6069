#include "script_lines.hpp"

#include <fmt/format.h>

#include "scripts.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::tools::node {
namespace {

const Pattern& watch_flag() {
  static const Pattern flag(R"( --watch(?:All|-all)?(?:=true)?( |$))");
  return flag;
}

// Some runners have no flag that undoes `--watch`, so the script's text is run without it.
std::string line_without_watch(const Installation& installation, const Manifest& manifest,
                               const std::string& script) {
  const std::string outer = path::relative(installation.folder, manifest.folder());
  return fmt::format(R"(export PATH="$PWD"/node_modules/.bin:"$PWD"/{}:"$PATH" && sh -c {} sh)",
                     shell::quote(path::join(outer, "node_modules/.bin")),
                     shell::quote(watch_flag().replace(script, R"(\1)") + R"( "$@")"));
}

bool waits_for_edits(const std::string& command) { return !watch_cure(command).empty(); }

// `watches` says whether a command that the script comes down to does.
std::string unattended_line(const Installation& installation, const Manifest& manifest,
                            std::string name, bool watches) {
  // A longer chain of scripts that only run the next is left to `CI=true`.
  constexpr size_t kMostForwards = 16;
  const Node& scripts = manifest["scripts"];
  for (size_t forwards = 0;; ++forwards) {
    const std::string& script = scripts[name].text();
    std::string line = run_line(installation, name);
    const auto written = shell::commands(script);
    const Strings last = written.empty() ? Strings{} : shell::without_prefixes(written.back());
    // Arguments reach only a script's last command.
    const std::string cure = watch_cure(text::join(last, " "));
    if (!cure.empty()) return line.append(installation.manager == "npm" ? " -- " : " ") + cure;
    if (watch_flag().found_in(script)) return line_without_watch(installation, manifest, script);
    if (!watches) return line;
    const Strings called = last.empty() ? last : called_scripts(scripts, last);
    const bool only_forwards = written.size() == 1 && written.front() == last && called.size() == 1;
    if (!only_forwards || forwards == kMostForwards) return "CI=true " + line;
    name = called.front();
  }
}

}  // namespace

std::string watch_cure(const std::string& command) {
  static const Pattern vitest(R"((?:^|[ /])vitest(?: |$))");
  static const Pattern once(R"( (?:run|--run|--no-watch|--watch(?:All)?[= ]false|--single-run)\b)");
  static const Pattern react(R"(\b(?:react-scripts|react-app-rewired|craco) test\b)");
  static const Pattern angular(R"(\bng test\b)");
  static const Pattern jest(R"(\bjest\b.* (--watch(?:All)?)(?:=true)?(?: |$))");
  if (const auto match = jest.first(command)) return std::string((*match)[1]) + "=false";
  if (once.found_in(command)) return "";
  if (vitest.found_in(command)) return "--run";
  if (react.found_in(command)) return "--watchAll=false";
  if (angular.found_in(command)) return "--watch=false";
  return text::has(command, "karma start") ? "--single-run" : "";
}

Manifest read_package(const FileTree& tree, std::string_view folder) {
  // Haskell has a package.yaml too.
  const bool is_yaml = !tree.has_file(path::join(folder, "package.json")) &&
                       tree.has_file(path::join(folder, "package.yaml")) &&
                       (file_above(tree, folder, "pnpm-workspace.yaml") ||
                        file_above(tree, folder, "pnpm-lock.yaml"));
  if (is_yaml) return Manifest::read(tree, folder, "package.yaml");
  Manifest manifest = Manifest::read(tree, folder, "package.json", formats::check_strict_json);
  // Bun alone allows comments and trailing commas.
  const bool is_buns = !manifest.problem.empty() && (file_above(tree, folder, "bun.lock") ||
                                                     file_above(tree, folder, "bun.lockb"));
  return is_buns ? Manifest::read(tree, folder, "package.json") : manifest;
}

std::optional<Installation> installation_in(const FileTree& tree, const Manifest& manifest) {
  const RepoPath folder(manifest.folder());
  for (const auto& field : {manifest["packageManager"].text(),
                            manifest["devEngines"]["packageManager"]["name"].text()}) {
    const std::string manager = field.substr(0, field.find('@'));
    if (is_manager(manager)) return Installation{manager, folder};
  }
  for (const auto& [file, manager] : {std::pair{"pnpm-lock.yaml", "pnpm"},
                                      {"pnpm-workspace.yaml", "pnpm"},
                                      {"bun.lock", "bun"},
                                      {"bun.lockb", "bun"},
                                      {"yarn.lock", "yarn"},
                                      {".yarnrc.yml", "yarn"},
                                      {"package-lock.json", "npm"},
                                      {"npm-shrinkwrap.json", "npm"}}) {
    if (tree.has_file(path::join(folder, file))) return Installation{manager, folder};
  }
  return std::nullopt;
}

Installation installation_for(const FileTree& tree, const RepoPath& folder) {
  for (std::string_view step = folder;; step = path::parent(step)) {
    const auto found = installation_in(tree, read_package(tree, step));
    if (found || step.empty()) return found.value_or(Installation{.folder = folder});
  }
}

bool is_modern_yarn(const FileTree& tree, const Installation& installation) {
  static const Pattern modern(R"("packageManager"\s*:\s*"yarn@(?:[2-9]|\d\d))");
  return installation.manager == "yarn" &&
         (tree.has_file(path::join(installation.folder, ".yarnrc.yml")) ||
          modern.found_in(text_or_empty(tree, path::join(installation.folder, "package.json"))));
}

std::string with_programs(const FileTree& tree, const Installation& installation,
                          const RepoPath& folder, const std::string& line) {
  // Plug'n'Play has no folder of programs.
  if (is_modern_yarn(tree, installation) &&
      text::is_one_of(Manifest::read(tree, installation.folder, ".yarnrc.yml")["nodeLinker"].text(),
                      {"", "pnp"})) {
    return fmt::format("yarn exec sh -c {} sh", shell::quote(line + R"( "$@")"));
  }
  std::string folders = R"("$PWD"/node_modules/.bin:)";
  for (const auto outer :
       folder.empty() ? std::vector<std::string_view>() : path::ancestors(folder)) {
    if (outer.empty() || outer == installation.folder ||
        tree.has_file(path::join(outer, "package.json")))
      folders +=
          fmt::format(R"("$PWD"/{}:)",
                      shell::quote(path::join(path::relative(outer, folder), "node_modules/.bin")));
  }
  return fmt::format(R"(export PATH={}"$PATH" && {})", folders, line);
}

std::string run_line(const Installation& installation, std::string_view script) {
  if (installation.manager == "npm" && script == "test") return "npm test";
  return fmt::format("{} run {}", installation.manager, shell::quote(script));
}

std::string test_line(const Installation& installation, const Manifest& manifest,
                      const std::string& name) {
  const bool watches = !scripts_leading_to(manifest["scripts"], {name}, waits_for_edits).empty();
  return unattended_line(installation, manifest, name, watches);
}

Strings with_hooks(const FileTree& tree, const Installation& installation, const Node& scripts,
                   const std::string& name) {
  Strings names;
  for (const auto& each : {"pre" + name, name, "post" + name}) {
    if (scripts.has(each) && (each == name || !is_modern_yarn(tree, installation)))
      names.push_back(each);
  }
  return names;
}

}  // namespace testwake::tools::node
