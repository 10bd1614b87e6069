// Notes how each path that a call names was used, in the part of the trace that its place goes to.
#pragma once

#include "outside_log.hpp"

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
  // A file that git lists then counts as written back with the same bytes.
  void touch(const std::string& written);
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
  void finish();

 private:
  struct TextHash {
    using is_transparent = void;
    size_t operator()(std::string_view text) const { return std::hash<std::string_view>()(text); }
  };
  using PathSet = std::unordered_set<std::string, TextHash, std::equal_to<>>;

  bool is_own_output(std::string_view real) const;
  TracedPath& traced(const std::string& real);
  // These three are true if no later use of that way can add anything.
  bool note(const Place& place, Use::Way way, const Describe& describe);
  bool note_own_file(const std::string& real, Use::Way way, const Describe& describe);
  bool note_derived(const Place& place, Use::Way way, const Describe& describe);
  void note_compiled(const std::string& compiled, const std::string& source,
                     const Describe& describe);
  void note_bytes_before(const Place& place);
  std::optional<FileStamp> first_stamp_of(const std::string& real) const;
  void note_pipe(const Place& place);
  bool is_lasting_program(const std::string& real) const;
  bool is_scratch(const Place& place) const;
  bool is_in_cache(const std::string& real) const;
  TracedState* traced_state(const Place& place, bool writes);
  bool note_search(const std::string& written);

  const Scope& scope_;
  Trace& trace_;
  Places places_;
  OutsideLog outside_;
  PathSet search_folders_;
  // For each way, with and without following a symlink: the paths, as written, that need no more
  // work. Most calls repeat an earlier one.
  std::array<PathSet, 6> settled_;
  PathSet settled_links_;
  // Of the outside files and git's files that the run read and then wrote.
  std::map<std::string, Digest> bytes_before_;
  // Everything that the run has made or replaced, in the repository or not.
  PathSet made_;
  // Those of them that hold what was there before the run, under another name.
  PathSet only_moved_;
};

}  // namespace testwake::trace
