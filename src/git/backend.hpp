#pragma once

#include <memory>

#include "testwake/git/repository.hpp"

namespace testwake::git {

// A way to read a repository. Nothing means "there is none"; Error means "cannot tell".
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::optional<std::string> setting(const std::string& name) = 0;
  virtual Strings remotes() = 0;
  virtual std::optional<std::string> symbolic_target(const std::string& ref) = 0;
  virtual std::optional<Digest> commit_of(const std::string& revision) = 0;
  virtual std::optional<Digest> merge_base(const Digest& one, const Digest& other) = 0;
  virtual Commit commit(const Digest& id) = 0;
  virtual Listing files_of(const Digest& commit) = 0;
  virtual Listing index() = 0;
  virtual std::string blob(const Digest& id) = 0;
};

// "NAME" for the setting `remote.NAME.url`.
inline std::optional<std::string> remote_set_by(std::string_view setting) {
  constexpr std::string_view kSection = "remote.";
  if (!setting.starts_with(kSection)) return std::nullopt;
  setting.remove_prefix(kSection.size());
  if (!setting.ends_with(".url")) return std::nullopt;
  return std::string(setting.substr(0, setting.rfind('.')));
}

// Both throw Error if they cannot open the repository.
std::unique_ptr<Backend> open_with_library(const Location& location);
std::unique_ptr<Backend> open_with_program(const Location& location,
                                           const Environment& environment);

Listing index_by_program(const Location& location, const Environment& environment);
// Standard output of a git command that must succeed.
std::string ask_git(const Location& location, const Environment& environment, Strings arguments);

}  // namespace testwake::git
