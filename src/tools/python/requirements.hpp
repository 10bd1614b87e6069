// What a Python package asks for, in PEP 508 strings and requirements files.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "../common/discovery/manifest.hpp"

namespace testwake::tools::python {

struct Requirement {
  // Normalised. Empty for a bare path.
  std::string name;
  // The folders that a path may mean; none for a requirement by name.
  std::vector<RepoPath> places;
  Origin origin;
  bool test_only = false;
  // The option that has uv install it, such as "--extra test"; empty if it does so unasked.
  std::string option;
  // An install of a path points at it, and is no copy.
  bool is_editable = false;
  // As pip would be given it. Empty if it is not written in that form.
  std::string written;
};

class Requirements {
 public:
  struct Context {
    Origin origin;
    bool test_only = false;
    std::string option;
  };

  // Paths are relative to `folder`, the package's.
  Requirements(const FileTree& tree, RepoPath folder) : tree_(&tree), folder_(std::move(folder)) {}

  // "name[extra]>=1", "name @ file:../path", "-e ../path" or "../path".
  void add(std::string_view written, const Context& context);
  void add_path(std::string_view name, std::string_view written, const Context& context);
  // One line of a requirements file, whose paths start from the folder of `context.origin`.
  void add_line(std::string_view line, const Context& context, std::string& problem,
                size_t depth = 0);
  // A requirements file, and those that it includes.
  void add_file(const RepoPath& file, std::string& problem, size_t depth = 0);

  const std::vector<Requirement>& all() const { return all_; }
  const std::vector<RepoPath>& files() const { return files_; }
  const Requirement* find(std::string_view name) const;
  // From a requirements file, which uv does not install.
  bool is_from_a_file(const Requirement& requirement) const;

 private:
  void keep(Requirement requirement);

  const FileTree* tree_;
  RepoPath folder_;
  std::vector<Requirement> all_;
  // By name: the position of one that needs no option, else of the first.
  std::map<std::string, size_t, std::less<>> best_;
  std::vector<RepoPath> files_;
  std::set<RepoPath> known_files_;
};

}  // namespace testwake::tools::python
