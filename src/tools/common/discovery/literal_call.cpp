#include "literal_call.hpp"

#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools {

std::optional<LiteralCall> LiteralCall::read(const std::string& line) {
  static const Pattern literal(R"re(^(?:[^'"\\$`;&|<>(){}*?\[~#\n]|'[^'{]*'|"[^"\\$`{]*")*$)re");
  static const Pattern assignment(R"((?s)^([A-Za-z_]\w*=)(.*)$)");
  if (!literal.found_in(line)) return std::nullopt;
  const auto commands = shell::commands(line);
  if (commands.size() != 1) return std::nullopt;
  LiteralCall call;
  for (const auto& word : commands.front()) {
    if (const auto match = call.words.empty() ? assignment.first(word) : std::nullopt) {
      call.variables.append((*match)[1]).append(shell::quote((*match)[2])).append(" ");
    } else {
      call.words.push_back(word);
    }
  }
  return call.words.empty() ? std::nullopt : std::optional(std::move(call));
}

std::string as_arguments(const Strings& words) { return shell::with_words("", words); }

}  // namespace testwake::tools
