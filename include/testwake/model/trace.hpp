// What traced commands were seen to do.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "testwake/base/files.hpp"
#include "testwake/model/marks.hpp"
#include "testwake/model/reads.hpp"

namespace testwake {

// An index into Trace::contexts.
using Context = std::uint32_t;
inline constexpr Context kSharedContext = 0;
inline constexpr Context kSearchContext = 1;
inline constexpr Context kServingContext = 2;
inline constexpr Context kFirstNamedContext = 3;

struct Use {
  enum class Way : std::uint8_t { Probe, Read, List };
  enum class By : std::uint8_t {
    Tests,
    // A package manager or a build driver.
    Toolchain,
    // An adapter's look for itself, which says nothing of what tests need.
    Crawl,
    // A compiler or a build script working on `owner`.
    Compiler,
  };

  Way way = Way::Probe;
  By by = By::Tests;
  // The folder of the package that the process worked for, from the top, where the runner says.
  std::optional<std::string> owner;
  // The process goes by a file's time, and does not read one that it has built from before.
  bool incremental = false;
  Context context = kSharedContext;
  // The context's adapter has said so, and so claimed the path.
  bool claimed = false;
  // A tool has read it for its own purpose, so it counts by its meaning, where that is known.
  bool by_meaning = false;
  // Its process has an adapter in it.
  bool in_runner = false;
  // Its process only starts scripts, so a look of its own is for a file's type and not its time.
  bool only_starts_scripts = false;

  auto operator<=>(const Use&) const = default;
};

struct TracedPath {
  // As it was when first touched; nothing if it was missing.
  std::optional<FileStamp> first_seen;
  // When first listed.
  Strings names;
  // Those that came before the run wrote it. Later ones only see the run's own output.
  std::set<Use> uses;
  bool written = false;
  // Its first write kept what it held, or moved here what the run did not make.
  bool appended = false;
  // A rename put it here, so all that is below it is the run's own too.
  bool moved_in = false;
};

// Files that a tool keeps for itself. They are no outputs, and select nothing by a diff.
enum class ToolState : std::uint8_t {
  None,
  Installed,
  // The tool gives the same result without it.
  Cache,
  // It describes the outputs or the run, and is kept with the outputs.
  Product,
  // Anything else: a tool's own build folder, git's data, a file outside the repository.
  Other,
};

struct TracedState {
  ToolState kind = ToolState::None;
  // As it was when first touched; nothing if it was missing.
  std::optional<FileStamp> first_seen;
  // What it held before the run was read.
  bool read = false;
  bool written = false;
};

// An installed file, or one outside the repository. It counts for every unit of the run.
struct OutsidePath {
  // As it was when first touched; nothing if it was missing.
  std::optional<FileStamp> first_seen;
  // How it counts, for a read or a look and for a listing.
  std::optional<Read::Kind> use;
  std::optional<Read::Kind> listing;
  // The command would download or make it again if it were missing.
  bool is_replaceable = false;
  // If it changes during the run, it is taken for a tool's own notes and does not count.
  bool may_be_bookkeeping = true;
  // The run has put something in this folder.
  bool is_written_to = false;
};

struct Trace {
  // From the repository's top, with symlinks resolved, and without tool state.
  std::map<std::string, TracedPath, std::less<>> paths;
  // By absolute path: files in tools' build folders, git's own data, and all the rest.
  std::map<std::string, TracedPath, std::less<>> derived;
  std::map<std::string, TracedPath, std::less<>> git_data;
  std::unordered_map<std::string, OutsidePath> outside;
  // What `outside` has become once the run has ended, and the first of it that was modified.
  std::vector<SeenRead> lists;
  std::string modified_outside;
  // The servers that it used and did not start, by address, and the absolute paths that they run
  // from.
  std::map<std::string, TracedPath, std::less<>> servers;
  std::set<std::string> server_paths;
  // Something that it read and that cannot be read again, such as a named pipe.
  std::string unrepeatable;
  // Local addresses that it tried, and at which nothing listened.
  std::set<std::string> refused;
  // It read a tool's cache from before the run, which may stand for files that it only looked at.
  bool uses_warm_cache = false;
  // Every file that the runner's search can find has a name that matches one of these.
  std::set<std::string> search_patterns;
  // Programs that were run or sought: a name on PATH, or an absolute path outside the repository.
  std::set<std::string> programs;
  // By absolute path. Only products are here, unless `follows_state` is set before the run.
  std::map<std::string, TracedState, std::less<>> state;
  bool follows_state = false;
  // Absolute paths in temporary and cache folders, where a build may also leave its product. Writes
  // are here with `follows_state`, and other uses with `has_producers`.
  std::set<std::string> scratch_writes;
  std::set<std::string> scratch_uses;
  bool has_producers = false;
  // It connected to a server, which may read files for it. Noted with either flag above.
  bool uses_server = false;
  // The command is a workspace root's build of all its members.
  bool builds_members = false;
  // Why reads may be missing; empty if none are.
  std::string incomplete;
  // Why this command should not be traced again.
  std::string untraceable;
  // What a runner's adapter has named, and which of them needs which.
  Strings contexts{std::string(marks::kShared), std::string(marks::kSearch),
                   std::string(marks::kServing)};
  std::set<std::pair<Context, Context>> needs;
};

}  // namespace testwake
