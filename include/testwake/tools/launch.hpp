// What tools need done to a command before it starts.
#pragma once

#include <functional>
#include <string>
#include <vector>
#include "testwake/base/files.hpp"
#include "testwake/model/file_tree.hpp"
#include "testwake/process/shell_run.hpp"

namespace testwake::tools {

struct Tool;

// Gives a name's path in a private folder that outlives the command; empty if there is no folder.
using ScratchPaths = std::function<std::string(std::string_view name)>;

// Keeps tools' own caches from answering in a test's place.
class LaunchRules {
 public:
  explicit LaunchRules(const FileTree& tree);

  // Once, for the environment that all commands start from.
  void prepare(Environment& environment) const;
  void prepare(process::ShellRun& run, const RepoPath& folder, const ScratchPaths& scratch) const;

 private:
  FileTree tree_;
  std::vector<const Tool*> used_;
};

// The line, with arguments that reach the runner which it ends in.
std::string with_arguments(const std::string& line, const Strings& arguments);
// The arguments, after a `--` if the simple command would otherwise keep them for itself.
Strings with_dashes_for(const Strings& command, Strings arguments);

// Says why the output of a command that passed does not show that it ran tests; empty if it does.
// With `is_filtered`, the user's arguments may have left it none to run.
using PassCheck = std::string (*)(const ChunkSource& log, bool is_filtered);
// Null for a command whose exit code can be believed.
PassCheck pass_check(const std::string& line);

// Why tracing the line would show nothing; empty for most.
std::string why_untraceable(const std::string& line);

}  // namespace testwake::tools
