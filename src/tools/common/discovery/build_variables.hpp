// The variables of a build file, read without running it, and the paths that they spell.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "allowance.hpp"
#include "testwake/base/text.hpp"
#include "testwake/model/file_tree.hpp"

namespace testwake::tools {

// Conditions are not evaluated, so a variable has every value that it may take.
class BuildVariables {
 public:
  // `opening` is "${" or "$(".
  explicit BuildVariables(std::string_view opening);

  void set(const std::string& name, Strings values);
  void add(const std::string& name, const Strings& values);
  // Every way to read the text. What cannot be known becomes `*`.
  Strings expand(std::string_view written) const;
  // Empty, unless so much was expanded that every variable now reads as `*`.
  std::string problem(std::string_view file) const;

 private:
  Strings expand(std::string_view written, int& budget) const;
  Strings values_of(std::string_view name, int& budget) const;
  void extend(Strings& heads, std::string_view between, Strings tails) const;

  std::string_view opening_;
  // Each list is sorted.
  std::map<std::string, Strings, std::less<>> values_;
  mutable Allowance text_;
};

// Stands for a folder's absolute path, as the value of a variable.
std::string anchored(std::string_view folder);
bool is_anchored(std::string_view expanded);

// Where an expanded path leads from `folder`, wildcards and all. Nothing if it starts from an
// unknown place or leaves the repository.
std::optional<RepoPath> locate(const FileTree& tree, std::string_view folder,
                               std::string_view expanded);

}  // namespace testwake::tools
