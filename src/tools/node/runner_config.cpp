#include "runner_config.hpp"

#include <set>

#include "testwake/base/error.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::tools::node {
namespace {

const Pattern& string_literal() {
  static const Pattern literal(R"re(["'`]([^"'`\n]*)["'`])re");
  return literal;
}

// The names that the runner looks for unasked.
bool is_config_name(std::string_view file, std::string_view runner) {
  static const Pattern jest(R"(^jest\.config\.\w+$)");
  static const Pattern vitest(R"(^vite(?:st)?\.(?:config|workspace|projects)\.\w+$)");
  const auto name = path::name(file);
  return name.starts_with(runner.substr(0, 4)) && (runner == "jest" ? jest : vitest).found_in(name);
}

// Modules that are known to bring no patterns of their own.
bool is_neutral_module(std::string_view name) {
  static const Pattern neutral(
      R"(^(?:node:|@vitejs/|@vitest/|@jest/|vite-|unplugin-)|^(?:vite|vitest|jest|ts-jest)(?:/|$))"
      R"(|^(?:path|fs|os|url|module|process|jest-config)$)");
  return neutral.found_in(name);
}

// Configuration files, and the files that they import.
class Sources {
 public:
  explicit Sources(const FileTree& tree) : tree_(tree) {}

  void add_file(const RepoPath& file) {
    unread_.push_back(file);
    read_rest();
  }

  void add_text(const RepoPath& file, const std::string& source) {
    take(file, source);
    read_rest();
  }

  std::string whole_text() const {
    std::string whole;
    for (const auto& [file, source] : parts_) whole += source + '\n';
    return whole;
  }
  const std::vector<std::pair<RepoPath, std::string>>& parts() const { return parts_; }
  bool has_unread_part() const { return has_unread_part_; }

 private:
  // A chain of imports may be too long for the call stack.
  void read_rest() {
    while (!unread_.empty()) {
      const RepoPath file = std::move(unread_.back());
      unread_.pop_back();
      if (!seen_.insert(file).second) continue;
      std::string problem;
      take(file, read_text(tree_, file, problem));
      has_unread_part_ = has_unread_part_ || !problem.empty() || !tree_.has_file(file);
    }
  }

  void take(const RepoPath& file, const std::string& source) {
    static const Pattern import(
        R"re((?:\bfrom|\brequire\(|\bimport\(|\b(?:preset|extends)["']?\s*:)\s*["']([^"'\n]+)["'])re");
    parts_.emplace_back(file, source);
    const auto earlier = std::ssize(unread_);
    for (const auto& match : import.all(source)) {
      if (match[1].starts_with('.')) {
        add_import(path::join(path::parent(file), match[1]));
      } else if (!is_neutral_module(match[1])) {
        has_unread_part_ = true;
      }
    }
    std::reverse(unread_.begin() + earlier, unread_.end());
  }

  void add_import(const RepoPath& written) {
    const std::string stem = written.substr(0, written.size() - path::extension(written).size());
    for (const auto& start : {written, stem}) {
      for (const auto* ending : {"", ".ts", ".js", ".mts", ".mjs", ".cjs", ".json"}) {
        if (tree_.has_file(start + ending)) return unread_.push_back(start + ending);
      }
    }
    has_unread_part_ = true;
  }

  const FileTree& tree_;
  std::set<RepoPath> seen_;
  // The next comes last.
  std::vector<RepoPath> unread_;
  std::vector<std::pair<RepoPath, std::string>> parts_;
  bool has_unread_part_ = false;
};

const Pattern& coverage_block() {
  static const Pattern block(R"(\bcoverage\s*:\s*\{[^{}]*(?:\{[^{}]*\}[^{}]*)*\})");
  return block;
}

bool has_custom_tests(const Sources& sources) {
  static const Pattern usual_list(
      R"re(\b(?:include|testMatch)["']?\s*:\s*\[(?:\s*["'][^"'\n]*\.)re"
      R"re((?:test|spec|\{test,spec\}|\{spec,test\})\.[^"'\n/.]+["']\s*,?)*\s*\])re");
  static const Pattern custom(
      R"(\b(?:include|includeSource|typecheck|testMatch|testRegex|runner|storybookTest)\b)");
  const std::string source = coverage_block().replace(sources.whole_text(), "");
  return sources.has_unread_part() || custom.found_in(usual_list.replace(source, ""));
}

// Vitest starts the compiler only if a type test is among the files to run. It then fails for an
// error in any source, also of a member that has no type test.
bool checks_types_across_members(const std::string& source) {
  static const Pattern checks(
      R"(--typecheck(?:\.enabled|\.only)?(?:=true)?(?:\s|$)|\btypecheck\s*:\s*\{[^{}]*\benabled\s*:\s*[^f\s])");
  static const Pattern lenient(R"(\bignoreSourceErrors\s*:\s*true)");
  // Each member then has a check of its own.
  static const Pattern by_folder(
      R"re(\b(?:projects|workspace)\s*:\s*\[(?:\s*["'][^"'\n]*["']\s*,?)+\s*\])re");
  return checks.found_in(source) && !lenient.found_in(source) && !by_folder.found_in(source);
}

bool needs_whole_run(const std::string& source, const RunnerCall& call) {
  static const Pattern threshold(R"([tT]hreshold)");
  static const Pattern covers(R"(--coverage\b|\bcollectCoverage\b|\benabled\b)");
  // A reporter of the project's own may fail the run, and no report would say whose fault it is.
  static const Pattern own_reporter(R"(\breporters\s*:[^\]]*(?:new |["']\.\.?/))");
  return (threshold.found_in(source) && covers.found_in(source)) ||
         (call.runner == "vitest" &&
          (own_reporter.found_in(source) || checks_types_across_members(source)));
}

void add_loads(const FileTree& tree, const RepoPath& file, const std::string& source,
               std::vector<Link>& loads) {
  static const Pattern selection(
      R"re(\b(?:include\w*|exclude|projects|workspace|roots|testMatch|\w+Patterns)re"
      R"re(|collectCoverageFrom)["']?\s*:\s*\[(?:'[^'\n]*'|"[^"\n]*"|//[^\n]*\n|[^\[\]{}'"])*\])re");
  const bool lists_projects = path::name(file).starts_with("vitest.workspace.");
  const std::string rest = selection.replace(coverage_block().replace(source, ""), "");
  for (const auto& match : string_literal().all(rest)) {
    const std::string written = text::replace_all(match[1], "<rootDir>", ".");
    if (!text::has(written, "/")) continue;
    const auto target = tree.resolve(path::parent(file), written.substr(0, written.find("/$1")));
    if (!target || (lists_projects && tree.has_folder(*target))) continue;
    loads.push_back({.target = *target, .origin = {file}, .test_only = true});
  }
}

void add_jest_key(const Manifest& manifest, Sources& sources) {
  if (manifest.root.has("jest")) {
    sources.add_text(manifest.file, formats::write_json(manifest["jest"]));
  }
}

// Entries of `projects` may be configuration files of any name.
std::vector<Glob> named_configs(const Sources& sources) {
  static const Pattern name(R"((?:jest|vite|config)[^/]*\.[^/]+$)");
  std::vector<Glob> globs;
  for (const auto& [file, source] : sources.parts()) {
    for (const auto& match : string_literal().all(source)) {
      if (match[0].starts_with('`') || !name.found_in(match[1])) continue;
      try {
        globs.emplace_back(
            path::join(path::parent(file), text::replace_all(match[1], "<rootDir>", ".")));
      } catch (const Error&) {
        // With too many alternatives, it may name any file.
        return {Glob("**")};
      }
    }
  }
  return globs;
}

// With `projects`, a folder's own configuration counts too.
std::vector<RepoPath> custom_folders(const FileTree& tree, const RepoPath& root,
                                     const RunnerCall& call, const std::vector<Glob>& named) {
  std::vector<RepoPath> folders;
  for (const auto* file : tree.under(root)) {
    const auto folder = path::parent(file->path);
    const auto names_it = [&](const Glob& glob) { return glob.matches(file->path); };
    Sources sources(tree);
    if (call.runner == "jest" && path::name(file->path) == "package.json") {
      add_jest_key(Manifest::read(tree, folder, "package.json"), sources);
    } else if (is_config_name(file->path, call.runner) ||
               std::any_of(named.begin(), named.end(), names_it)) {
      sources.add_file(RepoPath(file->path));
    }
    if (!sources.parts().empty() && has_custom_tests(sources)) folders.emplace_back(folder);
  }
  return folders;
}

}  // namespace

RunnerConfig read_runner_config(const FileTree& tree, const Manifest& manifest,
                                const RunnerCall& call) {
  static const Pattern bail(R"(\bbail\b| -b\b)");
  static const Pattern nested(R"(\bprojects\b|[wW]orkspace)");
  const RepoPath root(manifest.folder());
  Sources sources(tree);
  if (!call.config.empty()) sources.add_file(path::join(root, call.config));
  for (const auto* file : tree.under(root)) {
    if (path::parent(file->path) != root || !is_config_name(file->path, call.runner)) continue;
    sources.add_file(RepoPath(file->path));
  }
  if (call.runner == "jest") add_jest_key(manifest, sources);
  RunnerConfig config;
  bool has_nested = false;
  for (const auto& [file, source] : sources.parts()) {
    add_loads(tree, file, source, config.loads);
    has_nested = has_nested || nested.found_in(path::name(file)) || nested.found_in(source);
  }
  if (has_nested) config.custom_folders = custom_folders(tree, root, call, named_configs(sources));
  sources.add_text(manifest.file, " " + text::join(call.arguments, " "));
  const std::string source = sources.whole_text();
  config.has_custom_tests = has_custom_tests(sources);
  config.needs_whole_run = needs_whole_run(source, call);
  config.may_bail = bail.found_in(source);
  return config;
}

}  // namespace testwake::tools::node
