// Where a path that a call names really leads, and what kind of place that is.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "testwake/trace/tracer.hpp"

namespace testwake::trace {

// How the use of a file counts. docs/concepts/tracing.md has the same table, with the reasons.
enum class Area : std::uint8_t {
  // The repository's own files, whether git lists or ignores them.
  Repository,
  Git,
  // A tool's build folder. What was there before the run counts for whoever uses it.
  Build,
  // These four count for every unit.
  Installed,
  Download,
  Cache,
  Outside,
  // These three are left out.
  Temporary,
  Bookkeeping,
  System,
};

struct Place {
  struct Link {
    std::string real;
    Area area;
  };

  // With no symlinks.
  std::string real;
  Area area = Area::Outside;
  // Only in the repository.
  ToolState state = ToolState::None;
  // How far it lies below the folder that gives it its area.
  unsigned depth = 0;
  // The symlinks on the way.
  std::vector<Link> links;
  // Of what is there, without following a symlink, as of the call that gave this place.
  std::optional<FileStamp> stamp;
};

class Places {
 public:
  explicit Places(const Scope& scope);

  // `written` is absolute, as the process wrote it.
  Place at(const std::string& written, bool follow);
  // A folder or a symlink there may come to lead elsewhere. True if that made it forget anything.
  bool note_replaced(const std::string& real);
  bool is_in_temporary_folder(std::string_view real) const;

 private:
  const Place& folder_at(const std::string& written, int& hops);
  Place step(Place from, std::string_view name, bool follow, bool is_folder, int& hops);
  Place through_link(Place link, const std::string& target, bool is_folder, int& hops);
  void set_state(Place& place, std::string_view name) const;
  Area area_below(const Place& place, ToolState state_above, bool is_folder) const;
  Area area_outside(const Place& place, bool is_folder) const;

  const Scope& scope_;
  // With no symlinks, like the paths that they are compared with.
  std::string home_;
  std::string temporary_;
  Strings git_folders_;
  Strings cache_roots_;
  std::string settings_root_;
  std::unordered_map<std::string, Place> folders_;
  // The real paths of the folders and symlinks that those were reached through.
  std::unordered_set<std::string> passed_;
  // Places in the temporary folder that a symlink from elsewhere leads to.
  std::unordered_set<std::string> linked_;
};

// State of the running system, on which no record can rest.
bool is_system_state(std::string_view path);

}  // namespace testwake::trace
