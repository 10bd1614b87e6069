#include "lone_runner.hpp"

#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::engine {
namespace {

// Empty unless the line stays in its folder and ends in a plain command.
std::string last_command_of(const std::string& line) {
  static const Pattern tangled(R"([$`(#<>]|(?:^|[^&])&\s*$|\b(?:cd|pushd)\s)");
  const auto commands = shell::commands(line);
  if (commands.empty() || tangled.found_in(line)) return "";
  return text::join(shell::without_prefixes(commands.back()), " ");
}

std::string file_in(const Session& session, std::string_view folder, std::string_view name) {
  return files::read(path::join(path::join(session.place.root, folder), name)).value_or("");
}

// Runners look for their settings in the folders above too.
bool settings_match(const Session& session, const RepoPath& folder, const Strings& names,
                    const Pattern& pattern) {
  const RepoPath inside = path::any_file_in(folder);
  for (const auto above : path::ancestors(inside)) {
    for (const auto& name : names) {
      if (pattern.found_in(file_in(session, above, name))) return true;
    }
  }
  return false;
}

std::string script_of(const Session& session, const RepoPath& folder, std::string_view name) {
  try {
    const std::string manifest = file_in(session, folder, "package.json");
    return formats::read_json(text::without_bom(manifest), "")["scripts"][name].text();
  } catch (const Error&) {
    return "";
  }
}

bool may_ask_pytest(const Session& session, const Command& command, const std::string& words) {
  static const Pattern own_report("(?i)junit");
  static const Pattern elsewhere(R"( (?:-c|--config-file[ =]|--(?: |$)))");
  return !elsewhere.found_in(words) &&
         !own_report.found_in(command.line + words + session.environment.get("PYTEST_ADDOPTS")) &&
         !settings_match(session, command.folder,
                         {"pyproject.toml", "pytest.ini", ".pytest.ini", "pytest.toml", "setup.cfg",
                          "tox.ini", "conftest.py"},
                         own_report);
}

// A reporter on Vitest's command line replaces those of its settings, which may be imported.
bool may_ask_vitest(const Session& session, const Command& command, const std::string& words) {
  static const Pattern elsewhere(R"( (?:-[cr]|--config|--root|--reporter)\b)");
  static const Pattern own_report(
      R"(\b(?:reporters|outputFile|mergeConfig)\b|(?:from|require\()\s*["']\.|export\s*\{)");
  Strings names;
  for (const char* stem : {"vitest.config.", "vite.config."}) {
    for (const char* ending : {"ts", "mts", "cts", "js", "mjs", "cjs"}) {
      names.push_back(std::string(stem) + ending);
    }
  }
  return !elsewhere.found_in(words) && !settings_match(session, command.folder, names, own_report);
}

}  // namespace

std::string runner_to_ask(const Session& session, const Command& command) {
  static const Pattern pytest(
      R"(^(?:(?:uv|poetry|pdm|pipenv) run (?:--\S+ (?:[^- ]\S* )?)*)?(?:\S*/)?(?:python[\d.]* -m )?pytest(?: |$))");
  static const Pattern script(R"(^(?:npm|pnpm|yarn) (?:(test)|run (\S+))(?: --)?((?: -\S+)*)$)");
  static const Pattern javascript(R"(^(?:npx |pnpm exec |yarn )?(?:\S*/)?(jest|vitest)(?: |$))");
  static const Pattern own_output(R"( --(?:json|outputFile| |$))");
  std::string words = last_command_of(command.line);
  if (const auto found = script.first(words)) {
    const auto name = (*found)[1].empty() ? (*found)[2] : (*found)[1];
    words = last_command_of(script_of(session, command.folder, name)) + std::string((*found)[3]);
  }
  for (const auto& argument : session.request.test_arguments) words += ' ' + argument;
  if (pytest.found_in(words)) return may_ask_pytest(session, command, words) ? "pytest" : "";
  const auto found = javascript.first(words);
  if (!found || own_output.found_in(words)) return "";
  const std::string runner((*found)[1]);
  return runner == "jest" || may_ask_vitest(session, command, words) ? runner : "";
}

}  // namespace testwake::engine
