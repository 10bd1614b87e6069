// A Makefile's rules and variables, read without running make.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "testwake/base/text.hpp"

namespace testwake::tools::make {

struct Rule {
  Strings prerequisites;
  // As written, without their tabs.
  Strings recipe;
  // It has a condition, variables of its own or a second recipe, or names what is not known.
  bool is_uncertain = false;
};

class Rules {
 public:
  // `makefile` has its lines joined. Unless `is_whole`, something that it includes is missing.
  Rules(std::string_view makefile, bool is_whole);

  const Rule* find(const std::string& target) const;
  // Those whose targets are patterns, or are not known.
  const std::vector<Rule>& unnamed() const { return unnamed_; }
  // A recipe's line may be run apart, with `exported` as its variables.
  bool runs_lines_plainly() const { return runs_lines_plainly_; }
  // Each as shell text. Nothing if one has a value that is not known.
  std::optional<Strings> exported() const;

  // With each variable replaced. Nothing if one may have another value when make runs.
  std::optional<std::string> expanded(std::string_view text, std::string_view target = "") const;
  // The same by each variable's first value, and with what is unknown left as it is.
  std::string likely(std::string_view text, std::string_view target = "") const;

 private:
  struct Variable {
    std::string value;
    bool is_certain = false;
  };
  struct Expansion {
    std::string_view target;
    std::string text;
    bool is_certain = true;
    size_t lookups = 0;
  };

  bool read_variable(std::string_view line, bool is_conditional);
  void add_rule(std::string_view targets, Rule rule);
  void expand(std::string_view text, size_t depth, Expansion& into) const;

  std::map<std::string, Rule, std::less<>> rules_;
  std::vector<Rule> unnamed_;
  std::map<std::string, Variable, std::less<>> variables_;
  Strings exported_;
  bool runs_lines_plainly_;
};

}  // namespace testwake::tools::make
