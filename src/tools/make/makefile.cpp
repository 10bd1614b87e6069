#include "makefile.hpp"

#include "../common/discovery/manifest.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/model/limits.hpp"

namespace testwake::tools::make {
namespace {

std::string joined_lines(std::string_view makefile) {
  return text::replace_all(text::replace_all(makefile, "\r", ""), "\\\n", " ");
}

std::string read_makefile(const FileTree& tree, const RepoPath& folder) {
  for (const auto* name : {"GNUmakefile", "makefile", "Makefile"}) {
    const RepoPath file = path::join(folder, name);
    if (!tree.has_file(file)) continue;
    try {
      return joined_lines(tree.text(file).value_or(""));
    } catch (const TooLarge& error) {
      log::warn(fmt::format("{}. Until then, it is taken to have a `test` rule.", error.what()));
      return "test: unknown\n";
    } catch (const Error&) {
      // make itself reports a file that it cannot read.
      return "";
    }
  }
  return "";
}

// A path that starts with a variable, as `$(ROOT)/common.mk` does, is sought in the folders above.
std::vector<RepoPath> included_files(const FileTree& tree, const RepoPath& folder,
                                     std::string_view word) {
  if (const size_t end = word.find_last_of(")}"); end != std::string_view::npos) {
    const auto found =
        end + 2 < word.size() ? file_above(tree, folder, word.substr(end + 2)) : std::nullopt;
    return found ? std::vector{*found} : std::vector<RepoPath>();
  }
  const auto place = tree.resolve(folder, word);
  if (!place) return {};
  if (!Glob::has_wildcard(*place)) return {*place};
  const Glob glob(*place, Glob::Braces::Literal);
  std::vector<RepoPath> files;
  for (const auto* file : tree.under(Glob::fixed_prefix(*place))) {
    if (glob.matches(file->path)) files.emplace_back(file->path);
  }
  return files;
}

// make looks for each included file from the folder that it runs in.
std::string with_includes(const FileTree& tree, const RepoPath& folder, bool& is_whole) {
  static const Pattern include(R"((?m)^ *[-s]?include +([^#\n]*))");
  Strings texts{read_makefile(tree, folder)};
  std::vector<RepoPath> seen;
  for (size_t at = 0; at < texts.size(); ++at) {
    const std::string includer = texts[at];
    for (const auto& match : include.all(includer)) {
      for (const auto word : text::words(match[1])) {
        const auto files = included_files(tree, folder, word);
        if (text::has(word, "$") || files.empty() || !tree.has_file(files[0])) is_whole = false;
        for (const auto& file : files) {
          if (contains(seen, file)) continue;
          seen.push_back(file);
          texts.push_back(joined_lines(text_or_empty(tree, file)));
        }
      }
    }
  }
  return text::join(texts, "\n");
}

bool does_something(const Rule& rule) {
  return (!rule.prerequisites.empty() || !rule.recipe.empty()) &&
         std::ranges::none_of(rule.recipe, starts_testwake);
}

std::string line_for(const FileTree& tree, const RepoPath& folder, const Rules& rules,
                     const std::string& target) {
  // make takes a folder of the target's name for a target that is up to date.
  const RepoPath file = path::join(folder, target);
  const auto phony = rules.named().find(".PHONY");
  const bool is_shadowed =
      (tree.has_folder(file) || tree.has_file(file)) &&
      (phony == rules.named().end() || !contains(phony->second.prerequisites, target));
  return (is_shadowed ? "make -B " : "make ") + shell::quote(target);
}

}  // namespace

Strings working_targets(const FileTree& tree, const RepoPath& folder) {
  static const Pattern name(R"(^\w[\w.+/-]*$)");
  const Rules rules = read_rules(tree, folder);
  Strings targets;
  for (const auto& [target, rule] : rules.named()) {
    if (name.found_in(target) && does_something(rule)) targets.push_back(target);
  }
  return targets;
}

std::string target_line(const FileTree& tree, const RepoPath& folder, const std::string& target) {
  return line_for(tree, folder, read_rules(tree, folder), target);
}

Rules read_rules(const FileTree& tree, const RepoPath& folder) {
  bool is_whole = true;
  const std::string makefile = with_includes(tree, folder, is_whole);
  return {tree, folder, makefile, is_whole};
}

std::optional<std::string> make_test_line(const FileTree& tree, const RepoPath& folder) {
  bool is_whole = true;
  const std::string makefile = with_includes(tree, folder, is_whole);
  if (!text::has(makefile, "test")) return std::nullopt;
  const Rules rules(tree, folder, makefile, is_whole);
  const auto rule = rules.named().find("test");
  if (rule == rules.named().end() || !does_something(rule->second)) return std::nullopt;
  return line_for(tree, folder, rules, "test");
}

}  // namespace testwake::tools::make
