// A Makefile's variables, and the text that make would put in place of each reference.
#pragma once

#include <map>
#include <optional>

#include "testwake/base/text.hpp"
#include "testwake/model/file_tree.hpp"

namespace testwake::tools::make {

// What holds for one recipe alone: `@`, `*`, and its target's own variables.
using Locals = std::map<std::string, std::string, std::less<>>;

struct Expanded {
  // By each variable's first value. What is unknown stands as a shell's variable.
  std::string text;
  // make is sure to give the same.
  bool is_certain = true;
};

class Variables {
 public:
  // make runs in `folder`.
  Variables(const FileTree& tree, RepoPath folder) : tree_(tree), folder_(std::move(folder)) {}

  // False if the line is no assignment and no `export`.
  bool read(std::string_view line, bool is_conditional);
  Expanded expand(std::string_view text, const Locals& locals = {}) const;
  // Each as shell text. Nothing if one has a value that is not known.
  std::optional<Strings> exported() const;
  // Whether one is set that the Makefile neither exports nor names. make hands such a value on to
  // its commands if the environment has that variable.
  bool has_unused(std::string_view makefile) const;

 private:
  Expanded expand(std::string_view text, const Locals& locals, size_t depth) const;
  Expanded reference(std::string_view inside, const Locals& locals, size_t depth) const;
  Expanded function(std::string_view name, std::string_view written, const Locals& locals,
                    size_t depth) const;

  const FileTree& tree_;
  RepoPath folder_;
  std::map<std::string, Expanded, std::less<>> values_;
  Strings exported_;
  bool exports_unknown_ = false;
  // By name and arguments, since a search of the tree may be named in every rule.
  mutable std::map<Strings, std::optional<std::string>> results_;
  mutable size_t work_ = 0;
};

// The first of the letters that stands outside all brackets.
size_t find_outside_brackets(std::string_view text, std::string_view letters);

}  // namespace testwake::tools::make
