// A Makefile's rules, read without running make.
#pragma once

#include "variables.hpp"

namespace testwake::tools::make {

struct Rule {
  Strings prerequisites;
  // As written, without their tabs.
  Strings recipe;
  Locals locals;
  // It has a condition, variables of its own or a second recipe, or names what is not known.
  bool is_uncertain = false;
};

class Rules {
 public:
  // `makefile` has its lines joined. Unless `is_whole`, something that it includes is missing.
  Rules(const FileTree& tree, const RepoPath& folder, std::string_view makefile, bool is_whole);

  // The target's own rule, else that of the one pattern that it fits. Its locals are filled in.
  std::optional<Rule> find(const std::string& target) const;
  const std::map<std::string, Rule, std::less<>>& named() const { return rules_; }
  // By their targets, which are patterns or are not known.
  const std::map<std::string, Rule, std::less<>>& unnamed() const { return unnamed_; }
  const Variables& variables() const { return variables_; }
  // A recipe's line may be run apart, with only the exported variables.
  bool runs_lines_plainly() const { return runs_lines_plainly_; }

 private:
  void add_rule(std::string_view targets, std::string_view rest, Rule rule);

  Variables variables_;
  std::map<std::string, Rule, std::less<>> rules_;
  std::map<std::string, Rule, std::less<>> unnamed_;
  bool runs_lines_plainly_;
};

// Without the marks that only keep make from printing it, or have it run in a dry run.
std::string_view without_marks(std::string_view line);

}  // namespace testwake::tools::make
