// The outlines that records name, and those of the files as they are now.
#pragma once

#include <mutex>

#include "testwake/engine/session.hpp"
#include "testwake/model/code_use.hpp"
#include "testwake/model/outline.hpp"

namespace testwake::engine {

// The source of a file that git does not list. Its bytes count, and its outline is kept only for
// the names that it uses.
inline Digest unlisted_source() { return Digest::of("not listed"); }

// Safe to use from many threads, but for fetch() and publish().
class Outlines {
 public:
  explicit Outlines(const Session& session) : session_(session) {}
  Outlines(const Outlines&) = delete;
  Outlines& operator=(const Outlines&) = delete;
  ~Outlines();

  // Null if it is not in the cache. It lives as long as this does.
  const Outline* find(const Digest& name);
  // Gives its name, or an empty one if it could not be stored.
  Digest keep(const Outline& outline);
  // Brings those that this machine lacks from the shared cache, all at once.
  void fetch(std::vector<Digest> names);
  void publish(const std::vector<Digest>& names);

  bool is_for_a_run() const { return session_.purpose == Purpose::Run; }

  // The id of a regular file that git lists. Empty for any other.
  Digest source_of(const RepoPath& file) const;
  // The outline that was last made of the file's present bytes. Empty if there is none.
  Digest current(const std::string& project, const WantedOutline& wanted);
  void note_current(const std::string& project, const WantedOutline& wanted, const Digest& name);
  // Has an interpreter make the current outlines of these files, if that is safe and it can.
  void outline_ahead(const std::string& project, const Outline& like,
                     const std::vector<RepoPath>& files);

 private:
  Digest key_of(const std::string& project, const WantedOutline& wanted) const;
  bool is_as_scanned(const RepoPath& file) const;
  std::map<Digest, Digest>& remembered();

  const Session& session_;
  const std::int64_t started_ns_ = wall_clock_ns();
  std::mutex mutex_;
  std::map<Digest, std::optional<Outline>> known_;
  std::optional<std::map<Digest, Digest>> remembered_;
  bool has_news_ = false;
  std::set<Digest> tried_ahead_;
};

// A folder for what adapters keep between runs, cleared of what is old. Empty if there is none.
std::string adapters_memory(const Session& session);

}  // namespace testwake::engine
