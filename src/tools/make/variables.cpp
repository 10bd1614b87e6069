#include "variables.hpp"

#include <set>
#include "functions.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::make {
namespace {

const Expanded kUnknown{"$UNKNOWN", false};

}  // namespace

size_t find_outside_brackets(std::string_view text, std::string_view letters) {
  size_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (depth == 0 && letters.find(text[at]) != std::string_view::npos) return at;
    if (text[at] == '(' || text[at] == '{') ++depth;
    if ((text[at] == ')' || text[at] == '}') && depth > 0) --depth;
  }
  return std::string_view::npos;
}

bool Variables::read(std::string_view line, bool is_conditional) {
  static const Pattern assignment(
      R"(^(export +)?(?:override +)?([\w.-]+)\s*(?:(:{0,3}=|[?+!]=)\s*(.*))?$)");
  const auto match = assignment.first(line);
  if (!match) {
    exports_unknown_ |= line.starts_with("export ");
    return line.starts_with("export ");
  }
  const std::string name((*match)[2]);
  if (!(*match)[1].empty()) exported_.push_back(name);
  const auto sign = (*match)[3];
  if (sign.empty()) return !(*match)[1].empty();
  Expanded value = sign.starts_with(':') ? expand((*match)[4]) : Expanded{std::string((*match)[4])};
  if (sign.starts_with(':')) value.text = text::replace_all(value.text, "$", "$$");
  // The environment may have set one that is assigned with `?=`.
  value.is_certain &= !is_conditional && (sign == "=" || sign.starts_with(':'));
  const auto [known, is_new] = values_.try_emplace(name, value);
  if (is_new) return true;
  // A rule above this line has seen the earlier value.
  known->second.is_certain = false;
  if (sign == "+=") known->second.text += ' ' + value.text;
  return true;
}

std::optional<Strings> Variables::exported() const {
  if (exports_unknown_) return std::nullopt;
  Strings assignments;
  for (const auto& name : exported_) {
    // One that the Makefile does not set passes through as it is.
    if (!values_.contains(name)) continue;
    const Expanded value = reference(name, {}, 0);
    if (!value.is_certain) return std::nullopt;
    assignments.push_back(name + '=' + shell::quote(value.text));
  }
  return assignments;
}

bool Variables::has_unused(std::string_view makefile) const {
  static const Pattern use(R"((?:\$[({]|ifn?def +)([\w.-]+))");
  std::set<std::string_view> used{"SHELL", "MAKEFLAGS"};
  used.insert(exported_.begin(), exported_.end());
  for (const auto& match : use.all(makefile)) used.insert(match[1]);
  return std::ranges::any_of(values_, [&](const auto& each) {
    return !each.first.starts_with('.') && !used.contains(each.first);
  });
}

Expanded Variables::expand(std::string_view text, const Locals& locals) const {
  return expand(text, locals, 0);
}

Expanded Variables::expand(std::string_view text, const Locals& locals, size_t depth) const {
  // Variables that name each other in a ring, or that double at each level, end here.
  constexpr size_t kDeepest = 16;
  constexpr size_t kMostWork = 16U << 20U;
  constexpr size_t kWorkOfOne = 64;
  work_ += text.size() + kWorkOfOne;
  if (depth > 0 && (depth > kDeepest || work_ > kMostWork)) return kUnknown;
  Expanded whole;
  for (size_t mark = text.find('$'); mark + 1 < text.size() && mark != std::string_view::npos;
       mark = text.find('$')) {
    whole.text += text.substr(0, mark);
    const bool has_brackets = text[mark + 1] == '(' || text[mark + 1] == '{';
    text.remove_prefix(mark + (has_brackets ? 2 : 1));
    const size_t end = has_brackets ? find_outside_brackets(text, ")}") : 1;
    if (end == std::string_view::npos) return {whole.text + kUnknown.text, false};
    const Expanded part = reference(text.substr(0, end), locals, depth + 1);
    whole.text += part.text;
    whole.is_certain &= part.is_certain;
    text.remove_prefix(end + (has_brackets ? 1 : 0));
  }
  whole.text += text;
  return whole;
}

Expanded Variables::reference(std::string_view inside, const Locals& locals, size_t depth) const {
  if (inside == "$" || inside == "MAKE") return {inside == "$" ? "$" : "make"};
  const size_t end = find_outside_brackets(inside, " :");
  if (end != std::string_view::npos && inside[end] == ' ')
    return function(inside.substr(0, end), text::trim(inside.substr(end)), locals, depth);
  if (end != std::string_view::npos) {
    // `$(NAME:a=b)` is short for a `patsubst`.
    const auto change = inside.substr(end + 1);
    const size_t equals = find_outside_brackets(change, "=");
    if (equals == std::string_view::npos) return kUnknown;
    const std::string any = text::has(change.substr(0, equals), "%") ? "" : "%";
    return function("patsubst",
                    text::join(Strings{any, std::string(change.substr(0, equals)), ",", any,
                                       std::string(change.substr(equals + 1)), ",$(",
                                       std::string(inside.substr(0, end)), ")"},
                               ""),
                    locals, depth);
  }
  if (const auto local = locals.find(inside); local != locals.end())
    return expand(local->second, locals, depth);
  const auto variable = values_.find(inside);
  if (variable == values_.end()) return kUnknown;
  Expanded value = expand(variable->second.text, locals, depth);
  value.is_certain &= variable->second.is_certain;
  return value;
}

Expanded Variables::function(std::string_view name, std::string_view written, const Locals& locals,
                             size_t depth) const {
  Strings call{std::string(name)};
  bool is_certain = true;
  for (bool is_last = false; !is_last;) {
    const size_t comma = find_outside_brackets(written, ",");
    is_last = comma == std::string_view::npos;
    Expanded argument = expand(written.substr(0, comma), locals, depth);
    is_certain &= argument.is_certain;
    call.push_back(std::move(argument.text));
    if (!is_last) written.remove_prefix(comma + 1);
  }
  const auto [result, is_new] = results_.try_emplace(call);
  if (is_new)
    result->second = call_function(tree_, folder_, name, Strings(call.begin() + 1, call.end()));
  const auto& text = result->second;
  work_ += text ? text->size() : 0;
  // The arguments of one that is not known may still show what a recipe starts.
  if (!text) return {kUnknown.text + (name == "shell" ? "" : ' ' + call.back()), false};
  return {*text, is_certain};
}

}  // namespace testwake::tools::make
