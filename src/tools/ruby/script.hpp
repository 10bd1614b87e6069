// Gemfiles and gemspecs are Ruby programs, which are read here without being run.
#pragma once

#include "testwake/base/pattern.hpp"
#include "testwake/model/file_tree.hpp"
#include "testwake/model/workspace.hpp"

namespace testwake::tools::ruby {

// A name or a path, in which `*` stands for each part that is computed.
struct Value {
  std::string text;
  Origin origin;

  bool is_computed() const { return text::has(text, "*"); }
};

// Conditions are not evaluated, so every call counts.
class Script {
 public:
  // If the file cannot be read, that goes into `problem`.
  Script(const FileTree& tree, RepoPath file, std::string& problem);

  bool has(const Pattern& pattern) const { return pattern.found_in(code_); }
  // The expression that follows each match.
  std::vector<Value> values_after(const Pattern& pattern) const;
  // Those that have no computed part.
  std::vector<Value> strings() const;

 private:
  Origin origin_of(size_t offset) const;

  RepoPath file_;
  // Without comments.
  std::string code_;
  std::vector<size_t> line_ends_;
};

// The expression that `code` starts with, as Value::text.
std::string value_at(std::string_view code);

}  // namespace testwake::tools::ruby
