#include "testwake/base/glob.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include "testwake/base/error.hpp"
#include "testwake/base/path.hpp"

namespace testwake {
namespace {

constexpr size_t kMostAlternatives = 1024;
constexpr size_t kLargestExpansion = 4U << 20U;
constexpr size_t kNone = std::string_view::npos;

// Innermost braces first, so that nesting needs no recursion.
Strings expand_braces(std::string_view pattern) {
  Strings pending{std::string(pattern)};
  Strings done;
  size_t made = 0;
  size_t bytes = 0;
  while (!pending.empty()) {
    const std::string current = std::move(pending.back());
    pending.pop_back();
    const size_t close = current.find('}', current.find('{'));
    const size_t open = close == kNone ? kNone : current.rfind('{', close);
    if (open == kNone) {
      done.push_back(current);
      continue;
    }
    for (size_t start = open + 1; start <= close;) {
      const size_t end = std::min(current.find(',', start), close);
      pending.push_back(current.substr(0, open) + current.substr(start, end - start) +
                        current.substr(close + 1));
      start = end + 1;
      if (++made > 2 * kMostAlternatives || (bytes += pending.back().size()) > kLargestExpansion) {
        throw Error(
            fmt::format("the glob '{:.60}' has more than {} alternatives, or more than {} MiB of "
                        "them; split it",
                        pattern, kMostAlternatives, kLargestExpansion >> 20U));
      }
    }
  }
  return done;
}

bool is_plain(std::string_view pattern) {
  return std::none_of(pattern.begin(), pattern.end(), [](char letter) {
    return letter == '*' || letter == '?' || letter == '[' || letter == '\\';
  });
}

bool segment_matches(const std::string& pattern, std::string_view name) {
  if (is_plain(pattern)) return pattern == name;
  const auto tail = std::string_view(pattern).substr(1);
  if (pattern.front() == '*' && is_plain(tail)) return name.ends_with(tail);
  return fnmatch(pattern.c_str(), std::string(name).c_str(), 0) == 0;
}

std::string_view take_segment(std::string_view& path) {
  const auto segment = path.substr(0, path.find('/'));
  path.remove_prefix(std::min(segment.size() + 1, path.size()));
  return segment;
}

// Only the latest `**` is ever retried, which keeps the time at segments times segments.
bool segments_match(const Strings& pattern, std::string_view path, bool or_above) {
  size_t at = 0;
  size_t retry_at = kNone;
  std::string_view retry_path;
  while (!path.empty()) {
    if (at < pattern.size() && pattern[at] == "**") {
      if (++at == pattern.size()) return true;
      retry_at = at;
      retry_path = path;
    } else if (at < pattern.size() && segment_matches(pattern[at], take_segment(path))) {
      if (++at == pattern.size() && or_above) return true;
    } else if (retry_at != kNone) {
      take_segment(retry_path);
      at = retry_at;
      path = retry_path;
    } else {
      return false;
    }
  }
  return at == pattern.size();
}

std::string longest_plain_run(const std::vector<std::string_view>& segments) {
  std::string_view longest;
  for (auto segment : segments) {
    // What follows a bracket or a backslash may not be plain, whatever it looks like.
    segment = segment.substr(0, segment.find_first_of("[\\"));
    for (const auto starred : text::split(segment, '*')) {
      for (const auto run : text::split(starred, '?')) {
        if (run.size() > longest.size()) longest = run;
      }
    }
  }
  return std::string(longest);
}

}  // namespace

Glob::Glob(std::string_view pattern, Braces braces) {
  for (const auto& alternative :
       braces == Braces::Expand ? expand_braces(pattern) : Strings{std::string(pattern)}) {
    const auto segments = text::split(alternative, '/');
    alternatives_.push_back({{segments.begin(), segments.end()}, longest_plain_run(segments)});
  }
}

bool Glob::matches(std::string_view path, bool or_above) const {
  return std::ranges::any_of(alternatives_, [&](const Alternative& alternative) {
    if (path.find(alternative.required) == kNone) return false;
    const Strings& pattern = alternative.segments;
    // A wildcard does not reach out of the workspace.
    if (path::leaves_root(path) && (pattern.empty() || pattern.front() != "..")) return false;
    return segments_match(pattern, path, or_above);
  });
}

bool Glob::matches(std::string_view path) const { return matches(path, false); }

bool Glob::covers(std::string_view path) const { return !path.empty() && matches(path, true); }

bool Glob::may_cover_below(std::string_view folder) const {
  return std::any_of(alternatives_.begin(), alternatives_.end(), [&](const Alternative& pattern) {
    std::string_view rest = folder;
    for (const auto& segment : pattern.segments) {
      if (rest.empty() || segment == "**") return true;
      if (!segment_matches(segment, take_segment(rest))) return false;
    }
    return true;
  });
}

bool Glob::has_wildcard(std::string_view pattern) { return pattern.find_first_of("*?[{") != kNone; }

std::string_view Glob::fixed_prefix(std::string_view pattern) {
  const size_t wildcard = pattern.find_first_of("*?[{");
  return wildcard == kNone ? pattern : path::parent(pattern.substr(0, wildcard));
}

GlobSet::GlobSet(const Strings& patterns) {
  for (std::string_view pattern : patterns) {
    const bool negated = pattern.starts_with('!');
    pattern.remove_prefix(negated ? 1 : 0);
    rules_.push_back({Glob(pattern), negated, !Glob::has_wildcard(pattern)});
  }
}

bool GlobSet::matches(std::string_view path) const {
  const auto last = std::find_if(rules_.rbegin(), rules_.rend(), [&](const Rule& rule) {
    return rule.covers_content ? rule.glob.covers(path) : rule.glob.matches(path);
  });
  return last != rules_.rend() && !last->negated;
}

bool wildcard_matches(const std::string& pattern, const std::string& name) {
  return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

}  // namespace testwake
