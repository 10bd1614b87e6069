#include "script.hpp"

#include <fmt/format.h>

#include "../common/discovery/manifest.hpp"

namespace testwake::tools::ruby {
namespace {

// A string ends with its line, so a stray quote in a heredoc or a pattern hides no other line.
constexpr std::string_view kString = R"((?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'))";
constexpr size_t kLongestValue = 1024;

std::string without_comments(std::string_view written) {
  static const Pattern before_comment(
      fmt::format(R"(^((?:[^"'#]|#\{{|{})*)#(?:[^{{]|$))", kString));
  std::string code;
  bool is_in_block = false;
  for (auto line : text::lines(written)) {
    is_in_block = is_in_block || line.starts_with("=begin");
    const auto match = text::has(line, "#") ? before_comment.first(line) : std::nullopt;
    if (!is_in_block) code += match ? (*match)[1] : line;
    code += '\n';
    is_in_block = is_in_block && !line.starts_with("=end");
  }
  return code;
}

std::string content_of(std::string_view literal) {
  static const Pattern interpolation(R"(#\{.*\}|#[@$]\w+|\\.|[?\[\]])");
  if (literal.starts_with(':')) return std::string(literal.substr(1));
  literal.remove_prefix(literal.starts_with('%') ? literal.find_first_of("<{([") + 1 : 1);
  literal.remove_suffix(1);
  return interpolation.replace(std::string(literal), "*");
}

}  // namespace

std::string value_at(std::string_view code) {
  static const Pattern plain(fmt::format(
      R"(^\s*(?:({0}|:\w+|%[qQ]?(?:<[^<>\n]*>|\{{[^{{}}\n]*\}}|\([^()\n]*\)|\[[^\[\]\n]*\]))(?:\.freeze)?)"
      R"(|File\.expand_path\(({0}), *__dir__\)|File\.join\(__dir__, *({0})\)))"
      R"([ \t]*(?:$|[\r\n,;#)\]{{}}]|(?:do|if|unless|end|rescue)\b))",
      kString));
  const auto match = plain.first(code.substr(0, kLongestValue));
  if (!match) return "*";
  return content_of(
      *std::find_if(match->begin() + 1, match->end(), [](auto group) { return !group.empty(); }));
}

Script::Script(const FileTree& tree, RepoPath file, std::string& problem)
    : file_(std::move(file)), code_(without_comments(read_script(tree, file_, problem))) {
  for (size_t at = 0; (at = code_.find('\n', at)) != std::string::npos; ++at)
    line_ends_.push_back(at);
}

Origin Script::origin_of(size_t offset) const {
  const auto end = std::lower_bound(line_ends_.begin(), line_ends_.end(), offset);
  return {file_, 1 + static_cast<int>(end - line_ends_.begin())};
}

std::vector<Value> Script::values_after(const Pattern& pattern) const {
  std::vector<Value> values;
  for (const auto& match : pattern.all(code_)) {
    const size_t end = static_cast<size_t>(match[0].data() - code_.data()) + match[0].size();
    values.push_back({value_at(std::string_view(code_).substr(end)), origin_of(end)});
  }
  return values;
}

std::vector<Value> Script::strings() const {
  static const Pattern string(kString);
  std::vector<Value> values;
  for (const auto& match : string.all(code_)) {
    if (match[0].size() > kLongestValue) continue;
    Value value{content_of(match[0]),
                origin_of(static_cast<size_t>(match[0].data() - code_.data()))};
    if (!value.is_computed()) values.push_back(std::move(value));
  }
  return values;
}

}  // namespace testwake::tools::ruby
