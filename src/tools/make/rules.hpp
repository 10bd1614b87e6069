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
  // All that it includes was found, and every line is understood.
  bool is_understood() const { return is_understood_; }
  // The recipe's lines, each for a shell of its own. Nothing unless they do the same without make,
  // given the exported variables.
  std::optional<Strings> plain_lines(const std::string& target) const;
  // Whether make would come to some target twice on the way to this one, and make it only once.
  bool has_shared_prerequisite(const std::string& target) const;

 private:
  void add_rule(std::string_view targets, std::string_view rest, Rule rule);

  Variables variables_;
  std::map<std::string, Rule, std::less<>> rules_;
  std::map<std::string, Rule, std::less<>> unnamed_;
  bool is_understood_;
  // It sets a shell or its options.
  bool has_own_shell_ = false;
  // It sets a variable that only a command can have a use for.
  bool may_change_environment_ = false;
};

}  // namespace testwake::tools::make
