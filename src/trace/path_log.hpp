// Turns the paths that calls name into paths of the repository, and notes how each was used.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "testwake/trace/tracer.hpp"

namespace testwake::trace {

class PathLog {
 public:
  // Asked only for a path that is recorded, since finding out who is calling takes time.
  using Describe = std::function<std::vector<Use>(Use::Way)>;

  PathLog(const Scope& scope, Trace& trace);

  // Paths are absolute, as the process wrote them.
  void use(const std::string& written, Use::Way way, bool follow, const Describe& describe);
  void execute(const std::string& written, const Describe& describe);
  // `replaces` if a folder or a symlink there may come to lead elsewhere.
  // `is_log` if it is opened only to be added to.
  void write(const std::string& written, bool replaces, bool is_log = false);
  // The target of a rename.
  void move_in(const std::string& written, bool is_own_work);
  // Whether the run has made what is there, and not only moved it.
  bool is_own_work(const std::string& written);
  // Only if nothing is there yet.
  void make(const std::string& written);
  // A write that keeps what the file held, for a later read to see.
  void add_to(const std::string& written);
  // The files that git lists in a folder, at any depth.
  Strings listed_below(const std::string& written);

 private:
  struct Place {
    // With no symlinks.
    std::string real;
    ToolState state = ToolState::None;
    // The repository's symlinks on the way.
    Strings links;
  };

  const Place& folder_at(const std::string& written, int& hops);
  Place place_at(const std::string& written, bool follow, int& hops);
  Place step(Place from, std::string_view name, bool follow, int& hops);
  bool is_recorded(const Place& place) const;
  bool is_own_output(const std::string& real) const;
  TracedPath& traced(const std::string& real);
  void note(const std::string& real, Use::Way way, const Describe& describe);
  bool is_scratch(const Place& place) const;
  bool is_in_cache(const std::string& real) const;
  TracedState* traced_state(const Place& place, bool writes);
  bool note_search(const std::string& written);

  const Scope& scope_;
  Trace& trace_;
  std::unordered_set<std::string> search_folders_;
  std::unordered_map<std::string, Place> folders_;
  // Everything that the run has made or replaced, in the repository or not.
  std::unordered_set<std::string> made_;
  // Those of them that hold what was there before the run, under another name.
  std::unordered_set<std::string> only_moved_;
};

}  // namespace testwake::trace
