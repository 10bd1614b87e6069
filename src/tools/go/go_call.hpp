// The arguments of a `go` command, read as go reads them.
#pragma once

#include "testwake/base/text.hpp"

namespace testwake::tools::go {

struct Call {
  // As given, from the program's name on.
  Strings arguments;
  // "test", "list" and so on.
  std::string verb;
  // What -C names.
  std::string folder = ".";
  // Where in `arguments` a flag may be added, and where the patterns start.
  size_t flags_at = 0;
  size_t patterns_at = 0;
  Strings patterns;
  // Those that bear on which files make a package.
  Strings build_flags;
  // All that may bear on a verdict: the arguments without patterns and places for reports.
  Strings test_flags;
  bool has_unknown_flag = false;
  // It has a flag with which go does not take results from its own cache.
  bool is_never_cached = false;
  bool has_coverage = false;
  // With -coverpkg, each package's profile also has the blocks of others.
  bool covers_others = false;
  // As -coverprofile and -outputdir have them.
  std::string profile;
  std::string output_folder;
  bool detects_races = false;
  // It has -run or -skip.
  bool filters_tests = false;
  // It has another compiler, another sanitizer, or checks of vet's that see more than the usual.
  bool forbids_probes = false;
  bool prints_json = false;
  bool fails_fast = false;
  // Why it cannot be split.
  std::string unsupported_reason;

  explicit Call(Strings words);
  void add_defaults(std::string_view goflags);
  // Without patterns, go tests the folder that it is in and prints more, so none are added then.
  Strings narrowed_to(const Strings& packages, const Strings& added_flags) const;

 private:
  void take_folder();
  void read_test_arguments();
  void note_flag(std::string_view name, std::string_view value);
};

}  // namespace testwake::tools::go
