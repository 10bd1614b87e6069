#include "outline.hpp"

#include <set>

#include "../../tool.hpp"
#include "../discovery/manifest.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools {
namespace {

// Without a launcher such as `npx`, and without the program's folder.
std::string program_line(const std::string& command) {
  static const Pattern launcher(
      R"(^(?:(?:npx|bunx|(?:pnpm|yarn|npm)(?: exec| run)?|(?:uv|poetry|pdm) run|python3? -m) )?(?:\S*/)?)");
  return launcher.replace(command, "");
}

bool is_check(const std::string& command) {
  static const Pattern check(
      R"(^(?:echo|printf|true|:|(?:es|ox|style|ts|markdown|pub|py|yaml|action)lint|xo|standard|knip)"
      R"(|cspell|codespell|shellcheck|svelte-check|attw|tsd|flake8|mypy|pyright|staticcheck)"
      R"(|golangci-lint run|go vet|cargo clippy|biome (?:check|lint|ci)|ruff check|node --check)(?: |$))"
      R"(|^(?:prettier|oxfmt|black|isort|ruff format|cargo fmt)(?: .*)? (?:--check|-c|-l|--list-different)\b)"
      R"(|^(?:tsc|tsgo|vue-tsc)(?: .*)? --no[Ee]mit(?: [^f]|$))");
  static const Pattern writes(R"( --(?:fix|write|apply|output-file)| -o )");
  return check.found_in(program_line(command)) && !writes.found_in(command);
}

bool is_compiler(const std::string& command) {
  static const Pattern compiler(R"(^(?:tsc|tsgo|vue-tsc|go build|cargo (?:build|check))(?: |$))");
  return compiler.found_in(program_line(command));
}

// By type.
const std::map<std::string_view, Pattern>& test_signs() {
  static const auto signs = [] {
    std::map<std::string_view, Pattern> found;
    for (const Tool& tool : all_tools()) {
      if (!tool.ecosystem.test_signs.empty())
        found.emplace(tool.type(), Pattern(tool.ecosystem.test_signs));
    }
    return found;
  }();
  return signs;
}

bool is_runner(const std::string& command) {
  return !is_check(command) && std::ranges::any_of(test_signs(), [&](const auto& signs) {
    return signs.second.found_in(command);
  });
}

bool is_script_file(const FileEntry& file) {
  return text::is_one_of(path::extension(file.path), {".sh", ".bash", ".js", ".mjs", ".cjs", ".ts",
                                                      ".mts", ".py", ".rb", ".pl"}) ||
         (file.kind == FileKind::Executable && path::extension(file.path).empty());
}

struct ScriptFile {
  std::string code;
  std::vector<Strings> commands;
};

// Each member's outline comes to the root's scripts, and so does each commit of a replay.
std::shared_ptr<const ScriptFile> read_script_file(const FileTree& tree, const FileEntry& file) {
  constexpr size_t kMostRemembered = 256;
  thread_local std::map<Digest, std::shared_ptr<const ScriptFile>> by_content;
  const std::string content = text_or_empty(tree, RepoPath(file.path));
  if (by_content.size() > kMostRemembered) by_content.clear();
  auto& known = by_content[Digest::of(content)];
  // Comments say nothing of what runs.
  static const Pattern comment(R"((?m)^\s*(?:#|//|\*).*$|^.*(?:\bimport |require\().*$)");
  if (!known)
    known = std::make_shared<ScriptFile>(
        ScriptFile{comment.replace(content, ""), shell::commands(content)});
  return known;
}

}  // namespace

bool is_test_name(std::string_view name) {
  static const Pattern test(
      R"((?i)(?:^|[:_./-])(?:(?:unit)?tests?|specs?|unit|e2e|integration|jest|vitest|cov(?:erage)?)(?:$|[:_./-]))");
  static const Pattern chore(
      R"((?i)(?:^|[:_.-])(?:(?:es)?lint|types?|typecheck|tsc|format|build|compile|setup|prepare|clean|deps|install|gen(?:erate)?)(?:$|[:_.-]))");
  return test.found_in(name) && !chore.found_in(path::name(name));
}

Outline::Outline(const FileTree& tree, const StepSources& sources, const Command& command)
    : tree_(tree) {
  std::vector<ScriptText> pending{{command.folder, command.line}};
  std::set<std::pair<RepoPath, std::string>> seen;
  while (!pending.empty()) {
    const auto [start, script] = std::move(pending.back());
    pending.pop_back();
    if (!seen.emplace(start, script).second) continue;
    scripts_ += script + '\n';
    RepoPath folder = start;
    for (const auto& written : shell::commands(script)) {
      const Strings words = shell::without_prefixes(written);
      if (words.empty() || words[0] == "export") continue;
      if (words[0] == "cd") {
        folder = tree.resolve(folder, words.back()).value_or(folder);
        continue;
      }
      const size_t before = pending.size();
      for (const StepSource* source : sources)
        std::ranges::move(source->started_by(folder, words), std::back_inserter(pending));
      is_named_as_test_ |=
          seen.size() == 1 && std::ranges::any_of(words, [](const std::string& word) {
            return is_test_name(path::name(word));
          });
      if (pending.size() == before) calls_.push_back({folder, words, text::join(words, " ")});
      is_a_script_ |= pending.size() > before;
    }
    // A redirection writes a file, whatever the program.
    static const Pattern redirection(R"(> *[^&/ ]|> */[^d])");
    if (redirection.found_in(script)) calls_.push_back({folder, {">"}, ">"});
  }
  for (const auto& call : calls_) {
    if (!is_check(call.text) && !is_runner(call.text)) add_files(call, 0);
  }
}

void Outline::add_files(const Call& call, size_t depth) {
  constexpr size_t kDeepestFile = 2;
  constexpr size_t kMostFiles = 20;
  for (const auto& word : call.words) {
    const auto place = tree_.resolve(call.folder, word);
    const FileEntry* file = place ? tree_.find(*place) : nullptr;
    if (file == nullptr || !is_script_file(*file) || contains(seen_files_, *place)) continue;
    if (seen_files_.size() == kMostFiles) return;
    seen_files_.push_back(*place);
    const auto script = read_script_file(tree_, *file);
    files_ += script->code + '\n';
    if (depth == kDeepestFile) continue;
    for (const auto& words : script->commands) add_files({call.folder, words}, depth + 1);
  }
}

bool Outline::only_checks() const { return std::ranges::all_of(calls_, is_check, &Call::text); }

bool Outline::only_compiles() const {
  return std::ranges::all_of(
      calls_, [](const Call& call) { return is_check(call.text) || is_compiler(call.text); });
}

bool Outline::only_tests() const {
  return has_runner() && std::ranges::all_of(calls_, [](const Call& call) {
           return is_check(call.text) || is_runner(call.text);
         });
}

bool Outline::has_runner() const { return std::ranges::any_of(calls_, is_runner, &Call::text); }

bool Outline::stays_in(const RepoPath& folder) const {
  return std::ranges::all_of(calls_, [&](const Call& call) {
    return is_check(call.text) ||
           (call.folder == folder && !text::has(text::replace_all(call.text, "...", ""), ".."));
  });
}

bool Outline::builds(const RepoPath& folder) const {
  static const Pattern build(
      R"(build|compile|\bgen(?:erate)?\b|codegen|^(?:tsup|tsdown|rollup|webpack|babel|swc|cp|cc|c\+\+|gcc|clang) |^>$)");
  return std::ranges::any_of(calls_, [&](const Call& call) {
    return call.folder == folder && !is_check(call.text) && !is_runner(call.text) &&
           (is_compiler(call.text) || build.found_in(program_line(call.text)));
  });
}

bool Outline::is_separate_test() const {
  static const Pattern separate(R"(integration|e2e|smoke|acceptance|[._](?:test|spec)\.\w+$)");
  return std::ranges::all_of(calls_, [](const Call& call) {
    return is_check(call.text) || is_runner(call.text) ||
           (separate.found_in(call.text) && is_test_name(call.words.back()));
  });
}

bool Outline::names_a_part() const {
  return std::ranges::any_of(calls_, [&](const Call& call) {
    return is_runner(call.text) &&
           std::any_of(call.words.begin() + 1, call.words.end(), [&](const std::string& word) {
             const auto place = tree_.resolve(call.folder, text::replace_all(word, "...", ""));
             return text::has(word, "/") && !word.starts_with('-') && place &&
                    *place != call.folder;
           });
  });
}

bool Outline::may_test(std::string_view type, const std::vector<RepoPath>& folders) const {
  const auto signs = test_signs().find(type);
  if (signs == test_signs().end()) return false;
  if (signs->second.found_in(files_)) return true;
  // A runner that is given only paths apart from the folders is about other tests.
  const auto may_reach = [&](const Call& call) {
    bool names_a_path = false;
    for (size_t at = 1; at < call.words.size(); ++at) {
      const std::string& word = call.words[at];
      const bool is_a_value = call.words[at - 1].starts_with('-') && call.words[at - 1] != "--test";
      const std::string start =
          Glob::has_wildcard(word) ? std::string(Glob::fixed_prefix(word)) : word;
      const auto place = tree_.resolve(call.folder, start);
      if (is_a_value || word.starts_with('-') || !place) continue;
      if (!tree_.has_file(*place) && !tree_.has_folder(*place)) continue;
      // As in `go test ./...`, a runner's own word may be a folder's name too.
      if (word == "test" && at == 1 && signs->second.found_in(call.words[0] + " test") &&
          !signs->second.found_in(call.words[0])) {
        continue;
      }
      names_a_path = true;
      if (std::ranges::any_of(folders, [&](const RepoPath& folder) {
            return path::within(folder, *place) || path::within(*place, folder);
          })) {
        return true;
      }
    }
    return !names_a_path;
  };
  return std::ranges::any_of(calls_, [&](const Call& call) {
    return !is_check(call.text) && signs->second.found_in(call.text) && may_reach(call);
  });
}

bool Outline::includes(const Outline& other, bool loosely) const {
  const auto program_of = [](const Call& call) {
    const std::string line = program_line(call.text);
    return line.substr(0, line.find(' '));
  };
  return std::ranges::all_of(other.calls_, [&](const Call& wanted) {
    return std::ranges::any_of(calls_, [&](const Call& call) {
      return call.text == wanted.text || (loosely && program_of(call) == program_of(wanted));
    });
  });
}

bool Outline::only_names(const std::string& task) const {
  return std::ranges::all_of(calls_, [&](const Call& call) {
    return std::ranges::any_of(call.words, [&](const std::string& word) {
      return word == task || word.ends_with('=' + task);
    });
  });
}

bool Outline::has_arguments_of(const Command& other) const {
  const auto commands = shell::commands(other.line);
  if (commands.empty()) return false;
  const std::string all = scripts_ + files_;
  const Strings words = shell::without_prefixes(commands.back());
  if (words.size() < 3) return false;
  for (size_t at = words[1].starts_with('+') ? 1 : 2; at < words.size(); ++at) {
    const std::string& word = words[at];
    // An option may be spelled in several ways, so where it has a value, that stands for it.
    const bool has_value = word.starts_with('-') && at + 1 < words.size() &&
                           !words[at + 1].starts_with('-') && !words[at + 1].starts_with('.');
    if (has_value || word.starts_with('.')) continue;
    const auto is_given = [&](std::string_view value) { return text::has(all, value); };
    if (!std::ranges::all_of(text::split(word, ','), is_given)) return false;
  }
  return true;
}

std::vector<UnrunTests> further_runs(const Package& package) {
  std::vector<UnrunTests> runs;
  if (!package.test) return runs;
  const auto program_of = [](const Command& test) {
    return test.line.substr(0, test.line.find(' '));
  };
  for (const auto& test : package.more_tests) {
    if (program_of(test) == program_of(*package.test)) runs.push_back({test, {package.manifest}});
  }
  return runs;
}

}  // namespace testwake::tools
