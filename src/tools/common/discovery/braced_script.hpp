#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "allowance.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/model/file_tree.hpp"
#include "testwake/model/workspace.hpp"

namespace testwake::tools {

// A build script in Groovy, Kotlin or Swift, with its comments blanked out. Views that are passed
// in must point into code().
class BracedScript {
 public:
  // If the file cannot be read, is past a limit, or its brackets do not pair up, that goes into
  // `problem`. So does asking too much of it later, after which parts come back empty.
  BracedScript(const FileTree& tree, RepoPath file, std::string& problem);

  const std::string& code() const { return code_; }
  // The matches that do not start inside a string.
  std::vector<Pattern::Match> find(const Pattern& pattern) const;
  // The contents of the strings in a part of the code.
  std::vector<std::string_view> strings_in(std::string_view part) const;
  // Whether the part is nothing but strings, commas and brackets, with nothing interpolated.
  bool is_literal(std::string_view part) const;
  // What lies between the bracket that ends `head` and its partner.
  std::string_view enclosed_after(std::string_view head) const;
  // The arguments of the call whose name is `name`, with or without parentheses.
  std::string_view arguments_after(std::string_view name) const;
  // The text between the part and the line's start, or its end.
  std::string_view before(std::string_view part) const;
  std::string_view after(std::string_view part) const;
  Origin origin(std::string_view part) const;

 private:
  size_t offset(std::string_view part) const {
    return static_cast<size_t>(part.data() - code_.data());
  }
  size_t blank_comment(size_t start);
  size_t mask_string(size_t start);
  // Returns `next`.
  size_t note_unclosed(size_t next, size_t searched_to);
  size_t partner_of(size_t open) const;
  // Counts a part that is handed out to be read again.
  std::string_view reread(std::string_view part) const;

  RepoPath file_;
  std::string code_;
  // The code with the contents of its strings masked too.
  std::string shape_;
  std::vector<size_t> line_ends_;
  size_t searched_in_vain_ = 0;
  std::string* problem_;
  mutable Allowance rereading_;
};

// Parts of one script, which may overlap.
class Regions {
 public:
  Regions() = default;
  explicit Regions(std::vector<std::string_view> parts);

  // Whether `part` starts in one of them.
  bool hold(std::string_view part) const;
  // In order, with those that overlap joined.
  const std::vector<std::string_view>& all() const { return parts_; }

 private:
  std::vector<std::string_view> parts_;
};

// A string's content with `*` for each interpolation.
std::string with_wildcards(std::string_view content);

}  // namespace testwake::tools
