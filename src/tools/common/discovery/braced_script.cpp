#include "braced_script.hpp"

#include <array>

#include "manifest.hpp"
#include "testwake/model/limits.hpp"

namespace testwake::tools {
namespace {

constexpr char kMask = '\x02';
constexpr size_t kNone = std::string::npos;
// Each opening that is never closed costs a search, which may be through the whole script.
constexpr size_t kMostSearchesInVain = 32;
constexpr size_t kLongestCodeLine = 16 * 1024;
// Each string and call has its line or its brackets read again. An ordinary script needs a few
// times its size.
constexpr size_t kMostRereadings = 32;
constexpr size_t kFreeRereading = 32U << 20U;

struct Excess {
  size_t at;
  std::string cause;
};

std::optional<Excess> excess_in(std::string_view shape) {
  constexpr std::string_view kOpening = "([{";
  constexpr std::string_view kClosing = ")]}";
  std::array<size_t, kOpening.size()> depths{};
  size_t on_line = 0;
  for (size_t at = 0; at < shape.size(); ++at) {
    const char letter = shape[at];
    if (letter == '\n') on_line = 0;
    if (letter == '\n' || letter == kMask || letter == ' ') continue;
    if (++on_line > kLongestCodeLine) {
      return Excess{at,
                    fmt::format("more code on one line than the limit of {} KiB; break the line",
                                kLongestCodeLine / 1024)};
    }
    if (const size_t kind = kClosing.find(letter); kind != kNone && depths[kind] > 0)
      --depths[kind];
    if (const size_t kind = kOpening.find(letter);
        kind != kNone && ++depths[kind] > kDeepestScript) {
      return Excess{
          at, fmt::format("nested deeper than the limit of {} levels; flatten it", kDeepestScript)};
    }
  }
  return std::nullopt;
}

}  // namespace

BracedScript::BracedScript(const FileTree& tree, RepoPath file, std::string& problem)
    : file_(std::move(file)),
      code_(read_script(tree, file_, problem)),
      shape_(code_),
      problem_(&problem),
      rereading_(kFreeRereading + kMostRereadings * code_.size()) {
  for (size_t at = 0; at < code_.size();) {
    if (searched_in_vain_ > kMostSearchesInVain * code_.size()) {
      keep_first(problem, file_ + ": too many of its strings or comments never end; close them");
      code_.clear();
      shape_.clear();
      return;
    }
    const char letter = code_[at];
    if (letter == '"' || letter == '\'') {
      at = mask_string(at);
    } else if (letter == '/') {
      at = blank_comment(at);
    } else {
      // Outside strings, a backslash belongs to one of Groovy's /patterns/.
      if (letter == '\\' && at + 1 < code_.size() && code_[at + 1] != '(') shape_[++at] = ' ';
      ++at;
    }
  }
  const auto count = [&](char bracket) {
    return std::count(shape_.begin(), shape_.end(), bracket);
  };
  if (count('{') != count('}')) keep_first(problem, file_ + ": its braces do not pair up");
  for (size_t at = 0; (at = code_.find('\n', at)) != kNone; ++at) line_ends_.push_back(at);
  // What is asked of a call costs as much as the text that it encloses, or as its line.
  if (const auto excess = excess_in(shape_)) {
    keep_first(problem, origin(std::string_view(code_).substr(excess->at)).describe() + ": " +
                            excess->cause);
    code_.clear();
    shape_.clear();
    line_ends_.clear();
  }
}

size_t BracedScript::blank_comment(size_t start) {
  size_t end = start + 1;
  if (code_.compare(start, 2, "//") == 0) {
    end = std::min(code_.find('\n', start), code_.size());
  } else if (code_.compare(start, 2, "/*") == 0) {
    const bool nests = !text::is_one_of(path::extension(file_), {".gradle", ".groovy", ".java"});
    end = start + 2;
    for (int depth = 1; depth > 0;) {
      if (end >= code_.size()) return note_unclosed(start + 1, end);
      const auto ahead = std::string_view(code_).substr(end, 2);
      const int step = ahead == "*/" ? -1 : (nests && ahead == "/*" ? 1 : 0);
      depth += step;
      end += step == 0 ? 1 : 2;
    }
  } else {
    return end;
  }
  for (size_t at = start; at < end; ++at) {
    if (code_[at] != '\n') code_[at] = shape_[at] = ' ';
  }
  return end;
}

size_t BracedScript::mask_string(size_t start) {
  const std::string triple(3, code_[start]);
  const std::string quote = code_.compare(start, 3, triple) == 0 ? triple : triple.substr(2);
  const bool escapes = quote != triple || !path::extension(file_).starts_with(".kt");
  const size_t first = start + quote.size();
  int interpolations = 0;
  for (size_t at = first; at < code_.size(); ++at) {
    if (code_[at] == '\n' && quote != triple && interpolations == 0)
      return note_unclosed(first, at);
    if (code_[at] == '\\' && escapes) {
      ++at;
    } else if (code_[at] == '{' && quote == "\"" && (interpolations > 0 || code_[at - 1] == '$')) {
      ++interpolations;
    } else if (code_[at] == '}' && interpolations > 0) {
      --interpolations;
    } else if (interpolations == 0 && code_.compare(at, quote.size(), quote) == 0) {
      shape_.replace(first, at - first, at - first, kMask);
      return at + quote.size();
    }
  }
  return note_unclosed(first, code_.size());
}

size_t BracedScript::note_unclosed(size_t next, size_t searched_to) {
  searched_in_vain_ += searched_to - next;
  return next;
}

std::vector<Pattern::Match> BracedScript::find(const Pattern& pattern) const {
  auto matches = pattern.all(code_);
  std::erase_if(matches,
                [&](const Pattern::Match& match) { return shape_[offset(match[0])] == kMask; });
  return matches;
}

std::vector<std::string_view> BracedScript::strings_in(std::string_view part) const {
  const auto shape = std::string_view(shape_).substr(offset(part), part.size());
  std::vector<std::string_view> strings;
  for (size_t start = shape.find(kMask); start != kNone;) {
    const size_t end = std::min(shape.find_first_not_of(kMask, start), shape.size());
    strings.push_back(part.substr(start, end - start));
    start = shape.find(kMask, end);
  }
  return strings;
}

bool BracedScript::is_literal(std::string_view part) const {
  const auto shape = std::string_view(shape_).substr(offset(part), part.size());
  return shape.find_first_not_of(std::string("\"', \t\r\n()[]") + kMask) == kNone &&
         !text::has(part, "$") && !text::has(part, "\\(");
}

size_t BracedScript::partner_of(size_t open) const {
  const char closing = shape_[open] == '(' ? ')' : (shape_[open] == '[' ? ']' : '}');
  int depth = 0;
  for (size_t at = open; at < shape_.size(); ++at) {
    if (shape_[at] == shape_[open]) ++depth;
    if (shape_[at] == closing && --depth == 0) return at;
  }
  return shape_.size();
}

std::string_view BracedScript::reread(std::string_view part) const {
  if (rereading_.spend(part.size())) return part;
  keep_first(*problem_, origin(part).describe() +
                            ": more strings and calls on long lines than the limit of rereading "
                            "allows; break the lines");
  return part.substr(0, 0);
}

std::string_view BracedScript::enclosed_after(std::string_view head) const {
  if (rereading_.is_spent()) return head.substr(head.size());
  const size_t first = offset(head) + head.size();
  return reread(std::string_view(code_).substr(first, partner_of(first - 1) - first));
}

std::string_view BracedScript::arguments_after(std::string_view name) const {
  if (rereading_.is_spent()) return name.substr(name.size());
  const std::string_view code = code_;
  const size_t first =
      std::min(shape_.find_first_not_of(" \t", offset(name) + name.size()), shape_.size());
  if (shape_[first] == '(') return enclosed_after(code.substr(first, 1));
  // Without parentheses, a comma carries the list on to the next line.
  size_t end = first;
  for (char last = ' '; end < shape_.size(); ++end) {
    const char letter = shape_[end];
    if (letter == ';' || letter == '}' || letter == '{' || (letter == '\n' && last != ',')) break;
    if (!text::has(" \t\r\n", {&letter, 1})) last = letter;
  }
  return reread(code.substr(first, end - first));
}

std::string_view BracedScript::before(std::string_view part) const {
  const auto end = std::lower_bound(line_ends_.begin(), line_ends_.end(), offset(part));
  const size_t start = end == line_ends_.begin() ? 0 : *std::prev(end) + 1;
  return reread(std::string_view(code_).substr(start, offset(part) - start));
}

std::string_view BracedScript::after(std::string_view part) const {
  const size_t start = offset(part) + part.size();
  const auto end = std::lower_bound(line_ends_.begin(), line_ends_.end(), start);
  return reread(
      std::string_view(code_).substr(start, end == line_ends_.end() ? kNone : *end - start));
}

Origin BracedScript::origin(std::string_view part) const {
  const auto end = std::lower_bound(line_ends_.begin(), line_ends_.end(), offset(part));
  return {file_, 1 + static_cast<int>(end - line_ends_.begin())};
}

Regions::Regions(std::vector<std::string_view> parts) {
  std::sort(parts.begin(), parts.end(), [](std::string_view left, std::string_view right) {
    return left.begin() < right.begin();
  });
  for (const auto part : parts) {
    if (parts_.empty() || parts_.back().end() < part.begin()) {
      parts_.push_back(part);
    } else if (parts_.back().end() < part.end()) {
      parts_.back() = {parts_.back().begin(), part.end()};
    }
  }
}

bool Regions::hold(std::string_view part) const {
  const auto region =
      std::partition_point(parts_.begin(), parts_.end(),
                           [&](std::string_view each) { return each.end() <= part.begin(); });
  return region != parts_.end() && region->begin() <= part.begin();
}

std::string with_wildcards(std::string_view content) {
  static const Pattern interpolation(R"(\$\{[^}]*\}?|\$\w+(?:\.\w+)*|\\\([^)]*\)*)");
  return interpolation.replace(std::string(content), "*");
}

}  // namespace testwake::tools
