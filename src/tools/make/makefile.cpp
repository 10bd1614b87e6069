#include "makefile.hpp"

#include "../common/discovery/manifest.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/model/limits.hpp"

namespace testwake::tools::make {
namespace {

std::string read_makefile(const FileTree& tree, const RepoPath& folder) {
  for (const auto* name : {"GNUmakefile", "makefile", "Makefile"}) {
    const RepoPath file = path::join(folder, name);
    if (!tree.has_file(file)) continue;
    try {
      return text::replace_all(text::replace_all(tree.text(file).value_or(""), "\r", ""), "\\\n",
                               " ");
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

// A rule with nothing to do passes without testing.
bool has_working_test_rule(std::string_view makefile) {
  static const Pattern rule(
      R"((?m)^(?:[^\s:=#]+ +)*test(?: +[^\s:=#]+)* *::?([^=#\n]*)(?:#.*)?$((?:\n(?:[\t#].*)?$)*))");
  bool works = false;
  for (const auto& match : rule.all(makefile)) {
    if (starts_testwake(match[0])) return false;
    works = works || !text::trim(match[1]).empty() || text::has(match[2], "\n\t");
  }
  return works;
}

}  // namespace

std::optional<std::string> make_test_line(const FileTree& tree, const RepoPath& folder) {
  static const Pattern phony(R"((?m)^\.PHONY *:(?:.*\s)?test(?:\s|$))");
  const std::string makefile = read_makefile(tree, folder);
  if (!has_working_test_rule(makefile)) return std::nullopt;
  // make takes a folder called `test` for a target that is up to date.
  const RepoPath target = path::join(folder, "test");
  const bool shadowed = tree.has_folder(target) || tree.has_file(target);
  return shadowed && !phony.found_in(makefile) ? "make -B test" : "make test";
}

std::optional<std::string> plain_test_recipe(const FileTree& tree, const RepoPath& folder) {
  static const Pattern rule(
      R"((?m)^(?:[^\s:=#]+ +)*test(?: +[^\s:=#]+)* *:.*\n((?:[\t#].*\n|\n)*))");
  static const Pattern plain(
      R"(^test *: *(?:#.*)?\n\t@?([^-+@$;&|<>()`#\n][^$;&|<>()`#\n]*)\n(?:#.*\n|\n)*$)");
  static const Pattern sets_the_scene(R"((?m)^ *(?:export|-?include|ifn?eq|ifn?def|SHELL|PATH)\b)");
  const std::string makefile = read_makefile(tree, folder) + '\n';
  const auto rules = rule.all(makefile);
  if (rules.size() != 1 || sets_the_scene.found_in(makefile)) return std::nullopt;
  const auto match = plain.first(rules.front()[0]);
  return match ? std::optional(std::string(text::trim((*match)[1]))) : std::nullopt;
}

}  // namespace testwake::tools::make
