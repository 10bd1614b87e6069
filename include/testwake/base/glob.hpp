#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "testwake/base/text.hpp"

namespace testwake {

// A path pattern with `*`, `?`, `[a-z]`, `**` and `{a,b}`. Wildcards match dotfiles.
class Glob {
 public:
  enum class Braces { Expand, Literal };

  // Throws Error if the braces give more than 1,024 alternatives.
  explicit Glob(std::string_view pattern, Braces braces = Braces::Expand);

  bool matches(std::string_view path) const;
  // Matches the path or a folder above it.
  bool covers(std::string_view path) const;
  // Whether something below `folder` could be covered.
  bool may_cover_below(std::string_view folder) const;

  static bool has_wildcard(std::string_view pattern);
  // The leading segments that hold no wildcard.
  static std::string_view fixed_prefix(std::string_view pattern);

 private:
  struct Alternative {
    Strings segments;
    // Its longest run of plain characters, which rules out most paths at a glance.
    std::string required;
  };

  bool matches(std::string_view path, bool or_above) const;

  std::vector<Alternative> alternatives_;
};

// Patterns in order. A leading `!` takes back what earlier ones matched, and a pattern with no
// wildcard stands for a folder's whole content too.
class GlobSet {
 public:
  GlobSet() = default;
  explicit GlobSet(const Strings& patterns);

  bool matches(std::string_view path) const;
  bool empty() const { return rules_.empty(); }

 private:
  struct Rule {
    Glob glob;
    bool negated;
    bool covers_content;
  };
  std::vector<Rule> rules_;
};

// For names that are not paths: `*` also matches `/`.
bool wildcard_matches(const std::string& pattern, const std::string& name);

}  // namespace testwake
