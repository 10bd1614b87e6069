#include "rules.hpp"

#include <set>
#include "functions.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::make {
namespace {

struct WrittenRule {
  std::string_view targets;
  // Its prerequisites, or an assignment.
  std::string_view rest;
  Rule rule;
};

WrittenRule written_rule(std::string_view line, size_t colon) {
  const auto rest = line.substr(std::min(line.find_first_not_of(':', colon), line.size()));
  const size_t end = find_outside_brackets(rest, ";");
  WrittenRule written{line.substr(0, colon), rest.substr(0, end)};
  if (end != std::string_view::npos)
    written.rule.recipe.emplace_back(text::trim(rest.substr(end + 1)));
  return written;
}

}  // namespace

Rules::Rules(const FileTree& tree, const RepoPath& folder, std::string_view makefile, bool is_whole)
    : variables_(tree, folder), is_understood_(is_whole) {
  static const Pattern changes_recipes(
      R"(^(?:\.ONESHELL|\.EXPORT_ALL_VARIABLES|\.RECIPEPREFIX|\.IGNORE|\.SECONDEXPANSION|unexport)\b)"
      R"(|^export$|^(?:override +)?(?:PATH\s*[:+?]*=|MAKEFLAGS\b.*[ =]-\w*[ine]\b)|\$[({]eval )");
  static const Pattern harmless(
      R"(^(?:[-s]?include|(?:override |export )?define) |^\$[({](?:info|warning) )");
  static const Pattern shell(R"(^(?:override +|export +)*(SHELL|\.SHELLFLAGS)\s*[:+?]*=\s*(.*))");
  static const Pattern usual_shell(R"(\b(?:ba)?sh\b)");
  // Variables come first, since a recipe may name one that is set further down.
  std::vector<WrittenRule> written;
  size_t conditions = 0;
  bool is_in_definition = false;
  bool is_in_rule = false;
  for (const auto whole : text::lines(makefile)) {
    const auto line = text::trim(whole.substr(0, whole.find('#')));
    const auto first = line.substr(0, line.find_first_of(" \t("));
    if (is_in_definition) {
      is_in_definition = first != "endef";
    } else if (whole.starts_with('\t') && is_in_rule) {
      written.back().rule.recipe.emplace_back(text::trim(whole));
      written.back().rule.is_uncertain |= conditions > 0;
    } else if (text::is_one_of(first, {"ifeq", "ifneq", "ifdef", "ifndef"})) {
      ++conditions;
    } else if (first == "endif") {
      conditions -= conditions > 0 ? 1 : 0;
    } else if (!line.empty() && first != "else") {
      is_in_definition = first == "define";
      if (changes_recipes.found_in(line)) is_understood_ = false;
      const size_t colon = find_outside_brackets(line, ":");
      const bool is_variable = variables_.read(line, conditions > 0);
      is_in_rule = !is_variable && colon != std::string_view::npos;
      // make may refuse the whole file, as it does for a recipe that starts with spaces.
      if (!is_variable && !is_in_rule && !harmless.found_in(line)) is_understood_ = false;
      if (const auto match = shell.first(line)) {
        has_own_shell_ = true;
        is_understood_ &= (*match)[1] != "SHELL" || usual_shell.found_in((*match)[2]);
      }
      if (!is_in_rule) continue;
      written.push_back(written_rule(line, colon));
      written.back().rule.is_uncertain = conditions > 0;
    }
  }
  for (auto& each : written) add_rule(each.targets, each.rest, std::move(each.rule));
  // A prerequisite that is made on its own would see itself there.
  if (text::has(makefile, "MAKECMDGOALS")) is_understood_ = false;
  may_change_environment_ = variables_.has_unused(makefile);
}

std::optional<Strings> Rules::plain_lines(const std::string& target) const {
  // What bash, or an option such as `pipefail`, may read otherwise than sh does.
  static const Pattern needs_shell(R"([|;<>{`]|\[\[|\*\*|\$|\bsource )");
  const auto rule = find(target);
  if (!rule || rule->is_uncertain || !is_understood_) return std::nullopt;
  Strings lines;
  for (const auto& written : rule->recipe) {
    const Expanded expanded = variables_.expand(written, rule->locals);
    // These marks only keep make from printing the line, or have it run in a dry run.
    const std::string line = expanded.text.substr(
        std::min(expanded.text.find_first_not_of("@+ "), expanded.text.size()));
    if (line.empty() || line.starts_with('#')) continue;
    if (!expanded.is_certain || line.starts_with('-') || may_change_environment_ ||
        (has_own_shell_ && needs_shell.found_in(line))) {
      return std::nullopt;
    }
    lines.push_back(line);
  }
  return lines;
}

bool Rules::has_shared_prerequisite(const std::string& target) const {
  constexpr size_t kMostTargets = 5000;
  std::set<std::string> seen;
  for (Strings pending{target}; !pending.empty();) {
    const std::string next = std::move(pending.back());
    pending.pop_back();
    const auto rule = find(next);
    if (!rule || (rule->recipe.empty() && rule->prerequisites.empty())) continue;
    if (!seen.insert(next).second || seen.size() > kMostTargets) return true;
    pending.insert(pending.end(), rule->prerequisites.begin(), rule->prerequisites.end());
  }
  return false;
}

void Rules::add_rule(std::string_view targets, std::string_view rest, Rule rule) {
  static const Pattern assignment(R"(^\s*(?:export +|override +)*([\w.-]+)\s*[:+?]*=\s*(.*))");
  if (const auto match = assignment.first(rest)) {
    rule.locals.emplace((*match)[1], (*match)[2]);
    rule.is_uncertain = true;
    rest = "";
  }
  // A second colon makes it a static pattern rule.
  const size_t colon = find_outside_brackets(rest, ":");
  const Expanded needed =
      variables_.expand(rest.substr(colon == std::string_view::npos ? 0 : colon + 1));
  const Expanded named = variables_.expand(targets);
  const std::string pattern = colon == std::string_view::npos
                                  ? ""
                                  : variables_.expand(text::trim(rest.substr(0, colon))).text;
  rule.is_uncertain |= !needed.is_certain || !named.is_certain;
  for (const auto word : text::words(needed.text)) {
    if (word != "|") rule.prerequisites.emplace_back(word);
  }
  // A rule with thousands of targets and thousands of prerequisites would take their product.
  constexpr size_t kLargestRule = 1U << 22U;
  const auto words = text::words(named.text);
  if (words.size() * (needed.text.size() + text::join(rule.recipe, "").size()) > kLargestRule)
    rule = {.recipe = {"$(UNKNOWN)"}, .is_uncertain = true};
  for (const auto target : words) {
    Rule& known =
        (target.find_first_of("%$") == std::string_view::npos ? rules_
                                                              : unnamed_)[std::string(target)];
    known.is_uncertain |= rule.is_uncertain || (!known.recipe.empty() && !rule.recipe.empty());
    // The prerequisites of the rule with the recipe are made first.
    known.prerequisites.insert(
        rule.recipe.empty() ? known.prerequisites.end() : known.prerequisites.begin(),
        rule.prerequisites.begin(), rule.prerequisites.end());
    known.recipe.insert(known.recipe.end(), rule.recipe.begin(), rule.recipe.end());
    known.locals.insert(rule.locals.begin(), rule.locals.end());
    if (const auto stem = stem_of(pattern, target)) known.locals.emplace("*", *stem);
  }
}

std::optional<Rule> Rules::find(const std::string& target) const {
  const auto own = rules_.find(target);
  std::optional<Rule> found = own == rules_.end() ? std::nullopt : std::optional(own->second);
  for (const auto& [pattern, rule] : unnamed_) {
    const auto stem = stem_of(pattern, target);
    if (!stem || (pattern == "%" && rule.locals.empty())) continue;
    if (!found) found.emplace();
    found->is_uncertain |= rule.is_uncertain || (own == rules_.end() && !found->recipe.empty());
    found->locals.insert(rule.locals.begin(), rule.locals.end());
    if (!found->recipe.empty() || rule.recipe.empty()) continue;
    // A phony target takes no pattern's recipe.
    const auto phony = rules_.find(".PHONY");
    if (phony != rules_.end() && contains(phony->second.prerequisites, target)) continue;
    found->recipe = rule.recipe;
    found->prerequisites.insert(found->prerequisites.begin(), rule.prerequisites.begin(),
                                rule.prerequisites.end());
    found->locals.emplace("*", *stem);
  }
  if (!found) return std::nullopt;
  found->locals.emplace("@", target);
  if (const auto stem = found->locals.find("*"); stem != found->locals.end()) {
    for (auto& needed : found->prerequisites) needed = text::replace_all(needed, "%", stem->second);
  }
  return found;
}

}  // namespace testwake::tools::make
