#include "build_variables.hpp"

namespace testwake::ecosystems {
namespace {

// No build file holds this byte.
constexpr std::string_view kAnchor = "\x01";
// Past these limits a text reads as a wildcard. They also end a variable that names itself.
constexpr size_t kMostReadings = 512;
constexpr int kMostLookups = 200;
constexpr size_t kLongestValue = 4096;

size_t closing_bracket(std::string_view text, size_t open) {
  const char closing = text[open] == '{' ? '}' : ')';
  int depth = 0;
  for (size_t at = open; at < text.size(); ++at) {
    if (text[at] == text[open]) ++depth;
    if (text[at] == closing && --depth == 0) return at;
  }
  return std::string_view::npos;
}

Strings product(const Strings& heads, std::string_view between, Strings tails) {
  if (tails.empty() || (heads.size() > 1 && heads.size() * tails.size() > kMostReadings)) {
    tails = {"*"};
  }
  Strings joined;
  for (const auto& head : heads) {
    for (const auto& tail : tails) {
      const bool fits = head.size() + tail.size() < kLongestValue;
      joined.push_back(head + std::string(between) + (fits ? tail : "*"));
    }
  }
  return joined;
}

}  // namespace

void BuildVariables::add(const std::string& name, const Strings& values) {
  Strings& known = values_[name];
  known.insert(known.end(), values.begin(), values.end());
  sort_unique(known);
  // `set(FLAGS "${FLAGS} -g")` doubles the values each time. Paths sort first, and so are kept.
  if (known.size() > kMostReadings) {
    known.resize(kMostReadings);
    known.back() = "*";
  }
}

Strings BuildVariables::expand(std::string_view written) const {
  int budget = kMostLookups;
  Strings readings = expand(written, budget);
  sort_unique(readings);
  return readings;
}

Strings BuildVariables::expand(std::string_view written, int& budget) const {
  Strings readings{""};
  for (size_t start = 0; (start = written.find(opening_)) != std::string_view::npos;) {
    const size_t end = closing_bracket(written, start + 1);
    if (end == std::string_view::npos) break;
    const auto name = written.substr(start + opening_.size(), end - start - opening_.size());
    readings = product(readings, written.substr(0, start), values_of(name, budget));
    written.remove_prefix(end + 1);
  }
  return product(readings, written, {""});
}

Strings BuildVariables::values_of(std::string_view name, int& budget) const {
  const auto found = values_.find(name);
  if (found == values_.end() || --budget < 0) return {"*"};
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

}  // namespace testwake::ecosystems
