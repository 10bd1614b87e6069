// What the tracer needs to know of toolchains, to tell their own work from what tests read.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "testwake/model/trace.hpp"
#include "testwake/tools/name_set.hpp"

namespace testwake::tools {

// A traced process. The functions read from the system, so ask them last.
struct Process {
  std::string program;
  // Its words, each ended by a NUL.
  std::string command_line;
  std::function<std::optional<std::string>(std::string_view name)> variable;
  std::function<std::optional<std::string>()> working_folder;

  // The name of the script that an interpreter was given, without its extension.
  std::string_view script() const;
};

// The package that a process works for.
struct Work {
  // Absolute.
  std::string folder;
  bool compiles = false;
};

// How a process's reads count, of files that have a Meaning.
struct Runtime {
  enum class Kind : std::uint8_t {
    // A package manager that only starts a script: by meaning, unless a test has started it.
    StartsScripts,
    // One that installs, or does anything else.
    ReadsInFull,
    // As if it had sent the mark `runtime` before its first read.
    Claims,
    // As those of the process that started it.
    ServesParent,
  };

  Kind kind = Kind::ReadsInFull;
  // For the last two: the paths, as it writes them, for which that holds.
  bool (*covers)(std::string_view path) = nullptr;
};

// `build` and `target` may as well hold generated inputs, so a folder has to show whose it is.
struct MarkedFolder {
  // Empty for a folder of any name.
  std::string_view name;
  // A file, from the folder.
  std::string_view marker;
  ToolState state = ToolState::Other;
};

// What a file or a folder's names mean to the tools that read them for their own purpose. A
// lockfile that discovery understands needs none: it means what it resolves for the project.
struct Meaning {
  // Both take an absolute path. The first must not touch the disk.
  bool (*covers)(std::string_view path);
  // Of what is there now; empty if nothing is. What it does not understand has to count. `top` is
  // the checkout's place, which must not show in the digest.
  Digest (*of)(const std::string& path, const std::string& top);
};

// Hooks are lists, so that the rules of all tools can be one value of this type too.
struct ReadRules {
  // Tool state that git does not list, by name: one set for each kind of ToolState.
  NameSet installed;
  NameSet caches;
  NameSet products;
  NameSet other_state;
  std::vector<MarkedFolder> marked_folders;
  // The hidden folders that a package manager keeps among those.
  NameSet managers_folders;
  // Folders for caches in a folder of installed packages.
  NameSet caches_among_packages;
  // Folders that hold only what their tool would make again. Reads there are left out if the name
  // starts with `.` or `_`, or if the folder lies at most two levels below one for caches or
  // settings.
  NameSet named_caches;
  // Folders of programs that a toolchain has built or unpacked for itself.
  NameSet program_caches;
  // Parts of a path. Whoever finds a file there has also read the source that it was made from.
  Names compile_caches;
  // Folders that a declared input takes in only if it names them, and files that mark such folders.
  NameSet left_out_of_inputs;
  NameSet marks_of_left_out;
  // Manifests, lockfiles and settings, which a toolchain reads in every project that it knows of.
  NameSet toolchain_files;

  // Programs. A driver is a package manager or a build driver.
  NameSet drivers;
  NameSet compilers;
  // These do nothing but start the commands that they are given, as a shell does.
  NameSet launchers;
  // These go by a file's time, and do not read one that they have built from before.
  NameSet incremental;
  // These may work through a daemon, which the tracer cannot see.
  NameSet daemon_clients;
  // These fall back to plain calls when io_uring is refused.
  NameSet work_without_io_uring;

  // For the compilers and drivers that no set of names can hold.
  std::vector<bool (*)(std::string_view program)> is_compiler;
  std::vector<std::optional<Use> (*)(const Process&)> as_driver;
  // Why a process may answer for tests without running them; empty for any other.
  std::vector<std::string_view (*)(const Process&)> hides_reads;
  std::vector<std::optional<Work> (*)(const Process&)> work_of;
  std::vector<std::optional<Runtime> (*)(const Process&)> as_runtime;
  // For a program below a package manager's script: the absolute file whose content it has been
  // given in its variables, and so is taken to read.
  std::vector<std::optional<std::string> (*)(const Process&)> source_of_variables;
  // Whether a process that touches this path is incremental from then on.
  std::vector<bool (*)(std::string_view path)> shows_incremental;
  // Whether a driver that touches this path runs tests in its own process from then on.
  std::vector<bool (*)(std::string_view path)> shows_tests;
  // The source that a compiled file is read in place of. All paths are absolute.
  std::vector<std::optional<std::string> (*)(std::string_view file, std::string_view top)>
      source_of;
  // Whether an absolute folder is a store that its tool fills from a lockfile as it goes. A file
  // there may be missing when a record is looked up, but not different.
  std::vector<bool (*)(const std::string& folder)> downloads;
  // Whether an absolute path, with all below it, is a tool's own notes or is named by its content,
  // so that no result depends on it. It must be quick. Never asked about the repository's own
  // files.
  std::vector<bool (*)(std::string_view path)> is_bookkeeping;
  std::vector<Meaning> meanings;
};

// Those of all tools together.
const ReadRules& read_rules();
// Null if no tool gives the absolute path a meaning.
const Meaning* meaning_of(std::string_view path);

}  // namespace testwake::tools
