// What keys need to know of toolchains: their programs, and the packages that they install.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>
#include "testwake/base/digest.hpp"
#include "testwake/base/environment.hpp"
#include "testwake/model/file_tree.hpp"
#include "testwake/model/workspace.hpp"
#include "testwake/tools/name_set.hpp"

namespace testwake::tools {

// A look at files that git does not list.
struct Disk {
  // Takes what is particular to one checkout out of a file's content.
  using Filter = std::function<std::string(std::string)>;
  using Look = Digest (*)(Disk&, const std::string& place);

  // The workspace's root and the repository's top. Absolute.
  std::string root;
  std::string top;
  FileTree tree;
  Environment environment;
  // Empty if there is no such file. One path always takes the same filter.
  std::function<Digest(const std::string& file, const Filter&)> read;
  std::map<std::string, Digest> seen;

  Digest digest_of(const std::string& file, const Filter& filter = {}) const {
    return read(file, filter);
  }
  // Many projects share a place, which is looked at only the first time.
  Digest once(const std::string& place, Look look);
};

// What a program says when it is asked for its version.
struct Answer {
  std::string version;
  // Where an interpreter finds its packages.
  Strings package_folders;
  Strings needs;
};

// For output whose first line is the version, and whose other lines are package folders.
Answer version_and_folders(const std::string& output);
// For KnownProgram::settings: the names in a distribution's lib/, which hold its version.
Digest library_names(Disk& disk, const std::string& home);

struct KnownProgram {
  Names names;
  // For names that cannot be listed.
  bool (*matches)(std::string_view name) = nullptr;
  // The arguments that make it say which version really runs.
  Strings version_arguments{"--version"};
  // Reads its output, if it passed and printed some. By default, all of it is the version.
  Answer (*read_answer)(const std::string& output) = nullptr;
  // The programs that it runs in turn, and those that it does behind a version manager's shim.
  Strings needs;
  Strings needs_behind_shim;
  // Its file says little about its version, as with a small launcher.
  bool always_ask = false;
  // A script of this name is the program itself and no shim, and is slow to start.
  bool is_script = false;
  // One that git ignores was installed there, and is no output of a build.
  bool is_never_built = false;
  // Whether a command with these words can run on a machine that lacks the program.
  bool (*is_optional_in)(const Strings& words) = nullptr;
  // If this variable is set, the program is in `bin` of the folder that it names.
  std::string_view home_variable;
  // What else decides how it works. `home` is the folder above that of its file.
  Digest (*settings)(Disk&, const std::string& home) = nullptr;
};

struct ProgramRules {
  std::vector<KnownProgram> known;
  // Programs that a version manager installs under many names.
  NameSet version_managers;
  // Those that make a shim of every known program in their folder.
  Names managers_of_their_folder;
  // Files that tell a version manager which version to run in and below their folder.
  NameSet version_files;
  // Files in the folder above bin/, in which distributions state their version.
  Names release_files;
  // Parts of a path. A script there is the program itself, and no shim.
  Names script_folders;
  // Parts of a path. A launcher makes such a folder in each run, with scripts that only start the
  // known programs that come later on PATH.
  Names forwarding_folders;
  // Parts of ":PATH" with which a name may mean another program in each folder.
  Names paths_by_folder;
  // Task runners, each with the file whose commands name more programs.
  std::vector<std::pair<std::string_view, std::string_view>> recipe_files;
  // Variables that keep a question for the version from starting a download.
  std::vector<std::pair<std::string, std::string>> offline;
};

// Those of all tools together.
const ProgramRules& program_rules();
// Null for any other program.
const KnownProgram* known_program(std::string_view name);
// The programs that a project of this type is taken to use, whatever its command says.
Strings toolchain_of_type(std::string_view type);

// What package managers have put on disk for a project. Empty if nothing.
Digest installed_packages(Disk& disk, const Project& project,
                          const std::function<bool(std::string_view program)>& runs,
                          const Strings& package_folders);

}  // namespace testwake::tools
