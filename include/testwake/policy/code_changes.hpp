// Which recorded uses of code an edit to a file reaches. docs/development/outlines.md has the
// rules.
#pragma once

#include <functional>
#include <map>
#include <unordered_map>

#include "testwake/model/code_use.hpp"
#include "testwake/model/outline.hpp"

namespace testwake::policy {

// Who uses each name, in all the outlines of some records. A version is an index into those.
class NameUsers {
 public:
  struct Place {
    std::uint32_t version;
    std::uint32_t part;

    auto operator<=>(const Place&) const = default;
  };

  // Null for an outline that is lost. They must outlive this.
  explicit NameUsers(std::vector<const Outline*> outlines);

  const std::vector<const Outline*>& outlines() const { return outlines_; }
  // Each list holds users of a name that is defined in that version.
  std::vector<const std::vector<Place>*> of(const std::string& name, size_t version) const;

 private:
  // The second is the version, for a private name.
  using Key = std::pair<std::uint32_t, size_t>;

  std::vector<const Outline*> outlines_;
  std::vector<std::pair<std::uint32_t, Place>> by_hash_;
  mutable std::map<Key, std::vector<Place>> by_name_;
  std::map<std::pair<std::string, size_t>, std::vector<Place>> by_prefix_;
};

struct CodeCause {
  // Such as "the constant RATE was edited".
  std::string change;
  // That part alone. Empty if every byte counts.
  std::string part;
  // The part that the change reaches through a name. Empty if it is the one that changed.
  std::string user;
};

// What one file's edit does to the users of one version of any file.
struct CodeImpact {
  std::optional<CodeCause> load;
  // Loading may fail now, and otherwise has the same effects.
  std::optional<CodeCause> evaluated;
  std::map<std::uint32_t, CodeCause> bodies;
  // These two count only for those that may have seen positions.
  std::optional<CodeCause> moved_top;
  std::map<std::uint32_t, CodeCause> moved_bodies;

  // Null if the use is not reached.
  const CodeCause* on(const CodeUse& use) const;
};

// By version. They count only for a unit that has also loaded the edited file.
using CodeImpacts = std::map<size_t, CodeImpact>;

// `users` is called only if a name has changed.
CodeImpacts impacts_of_edit(size_t version, const Outline& before, const Outline& now,
                            const std::function<const NameUsers&()>& users);
// For an edit of which nothing is known.
CodeImpacts impacts_on_all_loaders(size_t version, std::string why);

}  // namespace testwake::policy
