// Which files pytest collects. A path that is given to it is collected whatever the settings say,
// so narrowing has to apply them beforehand.
#pragma once

#include <map>

#include "distribution.hpp"

namespace testwake::tools::python {

class Collection {
 public:
  // pytest starts in `folder`. `starts` are `testpaths` or the command's paths, and `options` are
  // those of `addopts` and of the command.
  Collection(const FileTree& tree, const Distribution& settings, RepoPath folder,
             const Strings& starts, const Strings& options);

  // The entry of `testpaths`, or else the root, from which pytest comes to collect this file.
  std::optional<std::string_view> start_of(std::string_view file);
  // Whether code in a conftest.py may keep pytest from going from `start` down to `place`.
  bool is_in_doubt(std::string_view place, std::string_view start);
  // Whether it collects more than the Python files that have a test's name.
  bool collects_other_files();

 private:
  struct Conftest {
    // `collect_ignore` and `collect_ignore_glob`, from the workspace's root.
    std::optional<Strings> paths;
    std::optional<Strings> globs;
    bool is_computed = false;
    bool collects_files = false;
  };

  const Conftest& conftest_in(std::string_view folder);
  bool has_test_name(std::string_view file) const;
  bool is_skipped_folder(std::string_view folder) const;
  bool is_ignored(std::string_view place);

  const FileTree& tree_;
  const Distribution& settings_;
  RepoPath folder_;
  Strings written_starts_;
  std::vector<Glob> starts_;
  Strings ignored_paths_;
  Strings ignored_globs_;
  std::map<std::string, Conftest, std::less<>> conftests_;
};

}  // namespace testwake::tools::python
