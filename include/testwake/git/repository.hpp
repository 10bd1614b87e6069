// History and the index: through libgit2, and through the git program where libgit2 cannot read
// the repository. Both honour `safe.directory`.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "testwake/base/environment.hpp"
#include "testwake/base/state_folder.hpp"
#include "testwake/base/text.hpp"
#include "testwake/git/listing.hpp"

namespace testwake::git {

struct Location {
  std::string top;
  // The checkout's own git folder, and the one that its worktrees share.
  std::string git_folder;
  std::string common_folder;

  // The checkout whose top is `folder`.
  static std::optional<Location> at(const std::string& folder);
  static std::optional<Location> enclosing(const std::string& folder);
};

// Without the variables that git exports to hooks, which would aim any git at this repository.
Environment without_hook_variables(Environment environment);

struct Commit {
  Digest id;
  // The first parent. Nothing for a root commit, and at a shallow clone's boundary.
  std::optional<Digest> parent;
  std::string subject;
};

class Backend;

// Its functions throw Error when git cannot answer, and are safe to call from many threads.
class Repository {
 public:
  Repository(Location location, const Environment& environment);
  Repository(const Repository&) = delete;
  Repository& operator=(const Repository&) = delete;
  ~Repository();

  const Location& location() const { return location_; }
  const Environment& environment() const { return environment_; }
  const StateFolder& state() const { return state_; }
  HashKind hash_kind() const;
  bool is_shallow() const;

  std::optional<std::string> setting(const std::string& name) const;
  bool flag(const std::string& name, bool otherwise) const;
  // The file that a setting names, else the `usual` one in the user's git folder.
  std::string user_file(const std::string& name, std::string_view usual) const;

  // Their names, sorted.
  Strings remotes() const;
  // The full name of the ref that a symbolic one, such as HEAD, points to.
  std::optional<std::string> symbolic_target(const std::string& ref) const;
  std::optional<Digest> commit_of(const std::string& revision) const;
  std::optional<Digest> merge_base(const Digest& one, const Digest& other) const;
  Commit commit(const Digest& id) const;
  Listing files_of(const Digest& commit) const;
  // The same, remembered for the next run, which is likely to have the same base.
  Listing files_of_base(const Digest& commit) const;
  const Listing& index() const;
  std::string blob(const Digest& id) const;
  // The ids that `git add` would give these files, after line endings and filters.
  std::vector<Digest> filtered_ids(const Strings& paths) const;

 private:
  struct Backends;

  Location location_;
  Environment environment_;
  StateFolder state_;
  std::unique_ptr<Backends> backends_;
};

}  // namespace testwake::git
