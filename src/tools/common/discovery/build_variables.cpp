#include "build_variables.hpp"

#include <fmt/format.h>

#include <utility>

namespace testwake::tools {
namespace {

// No build file holds this byte.
constexpr std::string_view kAnchor = "\x01";
// Past these limits a text reads as a wildcard. They also end a variable that names itself.
constexpr size_t kMostReadings = 512;
constexpr int kMostLookups = 200;
constexpr size_t kLongestValue = 4096;
constexpr size_t kMostText = size_t{1} << 30U;
// What handling a reading costs beside its bytes, and what callers spend on each word in it.
constexpr size_t kCostOfReading = 128;
constexpr size_t kCostOfWord = 32;

bool may_end_word(char letter) {
  return letter == ' ' || letter == '\n' || letter == ';' || letter == ',' || letter == ':';
}

size_t closing_bracket(std::string_view text, size_t open) {
  const char closing = text[open] == '{' ? '}' : ')';
  int depth = 0;
  for (size_t at = open; at < text.size(); ++at) {
    if (text[at] == text[open]) ++depth;
    if (text[at] == closing && --depth == 0) return at;
  }
  return std::string_view::npos;
}

}  // namespace

BuildVariables::BuildVariables(std::string_view opening) : opening_(opening), text_(kMostText) {}

void BuildVariables::set(const std::string& name, Strings values) {
  sort_unique(values);
  values_[name] = std::move(values);
}

void BuildVariables::add(const std::string& name, const Strings& values) {
  Strings& known = values_[name];
  for (const auto& value : values) {
    const auto place = std::lower_bound(known.begin(), known.end(), value);
    if (place == known.end() || *place != value) known.insert(place, value);
    if (known.size() > kMostReadings) known.resize(kMostReadings + 1);
  }
  // `set(FLAGS "${FLAGS} -g")` doubles the values each time. Paths sort first, and so are kept.
  if (known.size() > kMostReadings) {
    known.resize(kMostReadings - 1);
    known.insert(std::lower_bound(known.begin(), known.end(), "*"), "*");
    known.erase(std::unique(known.begin(), known.end()), known.end());
  }
}

Strings BuildVariables::expand(std::string_view written) const {
  if (!text::has(written, opening_)) return {std::string(written)};
  int budget = kMostLookups;
  Strings readings = expand(written, budget);
  sort_unique(readings);
  for (const auto& reading : readings) {
    text_.spend(kCostOfWord *
                static_cast<size_t>(std::count_if(reading.begin(), reading.end(), may_end_word)));
  }
  return readings;
}

Strings BuildVariables::expand(std::string_view written, int& budget) const {
  Strings readings{""};
  for (size_t start = 0; (start = written.find(opening_)) != std::string_view::npos;) {
    const size_t end = closing_bracket(written, start + 1);
    if (end == std::string_view::npos) break;
    const auto name = written.substr(start + opening_.size(), end - start - opening_.size());
    extend(readings, written.substr(0, start), values_of(name, budget));
    written.remove_prefix(end + 1);
  }
  extend(readings, written, {""});
  return readings;
}

void BuildVariables::extend(Strings& heads, std::string_view between, Strings tails) const {
  if (tails.empty() || (heads.size() > 1 && heads.size() * tails.size() > kMostReadings)) {
    tails = {"*"};
  }
  const auto append = [&](std::string& head, const std::string& tail) {
    const bool fits = head.size() + tail.size() < kLongestValue;
    head.append(between).append(fits ? tail : "*");
  };
  size_t cost = 0;
  for (const auto& tail : tails)
    cost += heads.size() * (kCostOfReading + between.size() + tail.size());
  if (tails.size() > 1) {
    for (const auto& head : heads) cost += tails.size() * head.size();
  }
  if (!text_.spend(cost)) {
    heads = {"*"};
  } else if (tails.size() == 1) {
    for (auto& head : heads) append(head, tails.front());
  } else {
    for (const auto& head : std::exchange(heads, {})) {
      for (const auto& tail : tails) append(heads.emplace_back(head), tail);
    }
  }
}

std::string BuildVariables::problem(std::string_view file) const {
  if (!text_.is_spent()) return "";
  return fmt::format("{}: its variables expand to more than the limit of {} GiB; use fewer", file,
                     kMostText >> 30U);
}

Strings BuildVariables::values_of(std::string_view name, int& budget) const {
  const auto found = values_.find(name);
  if (found == values_.end() || --budget < 0 || text_.is_spent()) return {"*"};
  Strings readings;
  for (const auto& value : found->second) {
    for (auto& reading : expand(value, budget)) readings.push_back(std::move(reading));
  }
  return readings;
}

std::string anchored(std::string_view folder) {
  return std::string(kAnchor) + "/" + std::string(folder);
}

bool is_anchored(std::string_view expanded) { return text::has(expanded, kAnchor); }

std::optional<RepoPath> locate(const FileTree& tree, std::string_view folder,
                               std::string_view expanded) {
  const std::string written = text::replace_all(expanded, "\\", "/");
  // An absolute path may follow a flag, as in `-I${ROOT}/include`.
  if (const size_t anchor = written.rfind(kAnchor); anchor != std::string::npos) {
    return tree.resolve("", "." + written.substr(anchor + kAnchor.size()));
  }
  if (written.empty() || written.starts_with('*')) return std::nullopt;
  return tree.resolve(folder, written);
}

}  // namespace testwake::tools
