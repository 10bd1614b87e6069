#include "rules.hpp"

#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::make {
namespace {

// The first of the letters that stands outside every `$(...)`.
size_t find_outside_references(std::string_view line, std::string_view letters) {
  size_t depth = 0;
  for (size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '(' || line[at] == '{') ++depth;
    if ((line[at] == ')' || line[at] == '}') && depth > 0) --depth;
    if (depth == 0 && letters.find(line[at]) != std::string_view::npos) return at;
  }
  return std::string_view::npos;
}

}  // namespace

Rules::Rules(std::string_view makefile, bool is_whole) : runs_lines_plainly_(is_whole) {
  static const Pattern changes_recipes(
      R"(^(?:\.ONESHELL|\.EXPORT_ALL_VARIABLES|\.RECIPEPREFIX|\.IGNORE|\.SECONDEXPANSION|unexport)\b)"
      R"(|^export *$|^(?:override +)?(?:PATH|MAKEFLAGS)\b.*(?:PATH| -i| -n| -e)|\$[({]eval )");
  // Variables come first, since a rule may name one that is set further down.
  std::vector<std::pair<std::string_view, Rule>> written;
  size_t conditions = 0;
  bool is_in_definition = false;
  bool is_in_rule = false;
  for (const auto whole : text::lines(makefile)) {
    const auto line = text::trim(whole.substr(0, whole.find('#')));
    const auto first = line.substr(0, line.find_first_of(" \t("));
    if (is_in_definition) {
      is_in_definition = first != "endef";
    } else if (whole.starts_with('\t') && is_in_rule) {
      written.back().second.recipe.emplace_back(text::trim(whole));
      written.back().second.is_uncertain |= conditions > 0;
    } else if (text::is_one_of(first, {"ifeq", "ifneq", "ifdef", "ifndef"})) {
      ++conditions;
    } else if (first == "endif") {
      conditions -= conditions > 0 ? 1 : 0;
    } else if (!line.empty() && first != "else") {
      is_in_rule = false;
      is_in_definition = first == "define";
      if (changes_recipes.found_in(line)) runs_lines_plainly_ = false;
      const size_t colon = find_outside_references(line, ":");
      if (read_variable(line, conditions > 0) || colon == std::string_view::npos) continue;
      const auto rest = line.substr(std::min(line.find_first_not_of(':', colon), line.size()));
      const size_t end = find_outside_references(rest, ";");
      Rule rule{{std::string(rest.substr(0, end))}};
      if (end != std::string_view::npos) rule.recipe.emplace_back(text::trim(rest.substr(end + 1)));
      rule.is_uncertain =
          conditions > 0 || rest.substr(0, end).find_first_of("=:") != std::string_view::npos;
      written.emplace_back(line.substr(0, colon), std::move(rule));
      is_in_rule = true;
    }
  }
  for (auto& [targets, rule] : written) add_rule(targets, std::move(rule));
}

bool Rules::read_variable(std::string_view line, bool is_conditional) {
  static const Pattern assignment(
      R"(^(export +)?(?:override +)?([\w.-]+) *(?:(:{0,3}=|[?+!]=) *(.*))?$)");
  const auto match = assignment.first(line);
  if (!match) {
    if (line.starts_with("export ")) runs_lines_plainly_ = false;
    return false;
  }
  const std::string name((*match)[2]);
  if (!(*match)[1].empty()) exported_.push_back(name);
  const auto sign = (*match)[3];
  if (sign.empty()) return true;
  const auto [known, is_new] = variables_.try_emplace(name, Variable{std::string((*match)[4])});
  // The environment may have set one that is assigned with `?=`.
  known->second.is_certain = is_new && !is_conditional && (sign == "=" || sign.starts_with(':'));
  return true;
}

void Rules::add_rule(std::string_view targets, Rule rule) {
  const std::string written = rule.prerequisites.front();
  rule.is_uncertain |= !expanded(written) || !expanded(targets);
  rule.prerequisites.clear();
  const std::string needed = likely(written);
  for (const auto word : text::words(needed)) {
    if (word != "|") rule.prerequisites.emplace_back(word);
  }
  const std::string named = likely(targets);
  if (named.find_first_of("%$") != std::string::npos) return unnamed_.push_back(std::move(rule));
  for (const auto target : text::words(named)) {
    Rule& known = rules_[std::string(target)];
    known.is_uncertain |= rule.is_uncertain || (!known.recipe.empty() && !rule.recipe.empty());
    // The prerequisites of the rule with the recipe are made first.
    known.prerequisites.insert(
        rule.recipe.empty() ? known.prerequisites.end() : known.prerequisites.begin(),
        rule.prerequisites.begin(), rule.prerequisites.end());
    known.recipe.insert(known.recipe.end(), rule.recipe.begin(), rule.recipe.end());
  }
}

const Rule* Rules::find(const std::string& target) const {
  const auto found = rules_.find(target);
  return found == rules_.end() ? nullptr : &found->second;
}

std::optional<Strings> Rules::exported() const {
  Strings assignments;
  for (const auto& name : exported_) {
    // One that the Makefile does not set passes through as it is.
    if (!variables_.contains(name)) continue;
    const auto value = expanded("$(" + name + ')');
    if (!value) return std::nullopt;
    assignments.push_back(name + '=' + shell::quote(*value));
  }
  return assignments;
}

void Rules::expand(std::string_view text, size_t depth, Expansion& into) const {
  // Variables that name each other in a ring, or that double at each level, end here.
  constexpr size_t kDeepest = 16;
  constexpr size_t kMostLookups = 1000;
  static const Pattern reference(R"(\$(?:([$@])|\(([\w.-]+)\)|\{([\w.-]+)\}|))");
  while (const auto match = reference.first(text)) {
    const auto whole = (*match)[0];
    const auto start = static_cast<size_t>(whole.data() - text.data());
    into.text += text.substr(0, start);
    text.remove_prefix(start + whole.size());
    const auto name = (*match)[2].empty() ? (*match)[3] : (*match)[2];
    const auto variable = variables_.find(name);
    if (whole == "$$" || (whole == "$@" && !into.target.empty())) {
      into.text += whole == "$$" ? "$" : into.target;
    } else if (name == "MAKE") {
      into.text += "make";
    } else if (variable != variables_.end() && depth < kDeepest && ++into.lookups < kMostLookups) {
      into.is_certain &= variable->second.is_certain;
      expand(variable->second.value, depth + 1, into);
    } else {
      into.is_certain = false;
      // Without its parentheses, a shell reads it as one word.
      into.text += name.empty() ? "$" : "$" + std::string(name);
    }
  }
  into.text += text;
}

std::optional<std::string> Rules::expanded(std::string_view text, std::string_view target) const {
  Expansion expansion{target};
  expand(text, 0, expansion);
  return expansion.is_certain ? std::optional(expansion.text) : std::nullopt;
}

std::string Rules::likely(std::string_view text, std::string_view target) const {
  Expansion expansion{target};
  expand(text, 0, expansion);
  return expansion.text;
}

}  // namespace testwake::tools::make
