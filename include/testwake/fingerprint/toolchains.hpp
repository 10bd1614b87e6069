// The programs that commands name, as they would really run, and the packages installed for them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "testwake/base/environment.hpp"
#include "testwake/fingerprint/disk_digests.hpp"
#include "testwake/model/file_tree.hpp"
#include "testwake/model/plan.hpp"
#include "testwake/tools/programs.hpp"

namespace testwake::fingerprint {

struct Program {
  // Empty if it is not to be found.
  std::string file;
  Digest digest;
  // Its interpreter, or the runtime that it drives.
  Strings needs;
  // Where an interpreter finds its packages.
  Strings package_folders;
};

struct Tools {
  NamedDigests programs;
  Strings package_folders;
};

class Toolchains {
 public:
  Toolchains(std::string root, std::string top, FileTree tree, Environment environment,
             DiskDigests& digests);

  // With `built`, programs that git ignores are taken for build outputs and left out.
  Tools of(const std::vector<Command>& commands, const Strings& types, bool built);
  // Empty if there is no such program.
  Digest digest_of(const std::string& name, const RepoPath& folder) {
    return program(name, folder).digest;
  }
  // The programs that a command needs and that are not to be found.
  Strings missing_for(const Command& command);
  // A program that has been written since it was looked at.
  std::optional<std::string> modified_program() const;

 private:
  const Program& program(const std::string& name, const RepoPath& folder,
                         bool skips_environments = false);
  Program inspect(const std::string& name, const std::string& file, const RepoPath& folder);
  const RepoPath& version_folder(const RepoPath& folder);

  tools::Disk disk_;
  std::map<std::tuple<std::string, RepoPath, bool>, Program> programs_;
  std::map<RepoPath, RepoPath> version_folders_;
  std::map<std::string, std::optional<FileStamp>> stamps_;
};

}  // namespace testwake::fingerprint
