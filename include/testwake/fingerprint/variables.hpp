#pragma once

#include <unordered_set>

#include "testwake/base/environment.hpp"
#include "testwake/model/plan.hpp"
#include "testwake/model/registry.hpp"

namespace testwake::fingerprint {

// With marks for the checkout's top and the home folder, so that clones and users agree.
std::string without_places(std::string_view text, const Environment& environment,
                           std::string_view top);

// Digests of variables. Values are taken without_places().
struct KeyVariables {
  // In every key.
  NamedDigests always;
  // Those that only tell one shell, launcher, machine or CI job from another. Each is in the key of
  // an action that names it.
  NamedDigests if_named;
};

KeyVariables variables_in_key(const Environment& environment, const EnvSettings& settings,
                              std::string_view top,
                              const std::vector<std::string_view>& job_variables);

// The variables that a command's programs read by themselves to choose what they run, parted by
// spaces. `folder` and `top` are absolute.
std::string_view variables_read_by(const NamedDigests& programs, const Environment& environment,
                                   const std::string& folder, std::string_view top);

// Finds the words of a text that may name one of KeyVariables::if_named, in any environment. A word
// that ends in `_` stands for all names that start so. Words are parted by spaces.
class VariableFinder {
 public:
  // The lists must outlive it.
  explicit VariableFinder(std::vector<std::string_view> job_lists);

  // False for prose, media and CI pipelines, whose words no test looks up in its environment.
  static bool may_name_variables(std::string_view path);
  std::string in_file(std::string_view content) const;
  // To assign to a variable is not to name it.
  std::string in_command(std::string_view line) const;

 private:
  std::string find(std::string_view text, bool is_command) const;

  std::unordered_set<std::string_view> first_words_;
};

// Adds those of `variables` that the words name.
void add_named(std::string_view words, const NamedDigests& variables, NamedDigests& named);

}  // namespace testwake::fingerprint
