#include "listfile.hpp"

#include <fmt/format.h>

#include "../common/discovery/manifest.hpp"

namespace testwake::tools::cmake {
namespace {

constexpr size_t kNone = std::string_view::npos;

class Parser {
 public:
  explicit Parser(std::string_view content) : rest_(content) {}

  // False if the last command is never closed.
  bool run(std::vector<Call>& calls) {
    int depth = 0;
    std::string name;
    while (!rest_.empty()) {
      const char letter = rest_.front();
      if (letter == '#') {
        skip_comment();
      } else if (letter == '(' || letter == ')') {
        if (letter == '(' && depth == 0) calls.push_back({text::lower(name), {}, line_});
        depth = std::max(0, depth + (letter == '(' ? 1 : -1));
        take(1);
      } else if (text::has(" \t\r\n", {&letter, 1})) {
        take(1);
      } else if (depth == 0) {
        name = word();
      } else {
        calls.back().arguments.push_back(word());
      }
    }
    return depth == 0;
  }

 private:
  std::string_view take(size_t count) {
    const auto taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    line_ += static_cast<int>(std::count(taken.begin(), taken.end(), '\n'));
    return taken;
  }

  // Takes `[==[ ... ]==]` if that comes next.
  std::optional<std::string_view> bracketed() {
    const size_t second = rest_.starts_with('[') ? rest_.find_first_not_of('=', 1) : kNone;
    if (second == kNone || rest_[second] != '[') return std::nullopt;
    const std::string closing = "]" + std::string(second - 1, '=') + "]";
    take(closing.size());
    const auto content = take(rest_.find(closing));
    take(closing.size());
    return content;
  }

  void skip_comment() {
    take(1);
    if (!bracketed()) take(rest_.find('\n'));
  }

  std::string word() {
    if (const auto content = bracketed()) return std::string(*content);
    std::string content;
    for (bool quoted = false; !rest_.empty();) {
      if (!quoted && text::has(" \t\r\n()#", rest_.substr(0, 1))) break;
      const char letter = take(1).front();
      if (letter == '"') {
        quoted = !quoted;
      } else if (letter == '\\') {
        content += take(1);
      } else {
        content += letter;
      }
    }
    return content;
  }

  std::string_view rest_;
  int line_ = 1;
};

}  // namespace

std::vector<Call> read_listfile(const FileTree& tree, const RepoPath& file, std::string& problem) {
  const std::string content = read_script(tree, file, problem);
  std::vector<Call> calls;
  if (!Parser(content).run(calls)) {
    keep_first(problem,
               fmt::format("{}:{}: this command is never closed", file, calls.back().line));
  }
  return calls;
}

}  // namespace testwake::tools::cmake
