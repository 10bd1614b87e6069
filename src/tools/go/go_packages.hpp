// What `go list` says of packages, and the claims that follow from it.
#pragma once

#include <map>
#include <set>

#include "testwake/base/digest.hpp"
#include "testwake/base/text.hpp"
#include "testwake/formats/node.hpp"

namespace testwake::tools::go {

struct ListedPackage {
  std::string name;
  std::string module;
  // Absolute.
  std::string folder;
  // What go.mod and go.work decide of it: its module's version, the language's, and GODEBUG.
  std::string resolution;
  // The version in its module's `go` line.
  std::string language;
  // A pattern matches it.
  bool is_named = false;
  bool has_tests = false;
  // go has generated it, to run another's tests.
  bool is_test_main = false;
  bool is_standard = false;
  // It is part of Go or in the module cache.
  bool is_installed = false;
  bool is_vendored = false;
  bool has_c_or_assembly = false;
  bool uses_pkg_config = false;
  bool fails_to_load = false;
  bool tests_fail_to_load = false;
  // The names of the Go files that are compiled, and of the files that they embed.
  Strings files;
  Strings test_files;
  Strings external_tests;
  Strings embedded;
  Strings imports;
  Strings test_imports;
  Strings embeds;
  Strings test_embeds;
  Strings c_flags;
};

// What the environment adds to each package's own settings for C.
struct CgoSettings {
  Strings flags;
  // pkg-config is told to look beyond the system's folders, and may name any for headers.
  bool has_own_pkg_config = false;
};

class Packages {
 public:
  // What `go list` is to be given, before build flags and patterns.
  static Strings listing_flags();
  // `run` tells this `go test` from the command's others. Throws Error.
  Packages(std::string_view listing, std::string root, std::string run);

  // Import paths, in the order in which go would test them.
  const Strings& named() const { return named_; }
  const std::map<std::string, ListedPackage>& all() const { return by_path_; }
  const ListedPackage& at(const std::string& import_path) const { return by_path_.at(import_path); }
  // Whether it, its tests or anything that they import cannot be loaded.
  bool is_broken(const std::string& import_path) const;
  // From now on, every package's tests depend on all the packages that were listed.
  void join_all();
  // Of all that decides its test binary, but for the bytes of the files that are claimed.
  Digest key_of_tests(const std::string& import_path);
  // Makes `sources` depend on the files that the package's test binary is built from, and `unit`
  // on what decides which files those are: the names in their folders, and the modules' files.
  void claim_tests(const std::string& import_path, const std::string& unit,
                   const std::string& sources, const CgoSettings& cgo);
  // Those that read a package's own files, and its test files. Each run has its own, since one may
  // have probes in a file and another not.
  std::string sources_context(const std::string& import_path) const;
  std::string tests_context(const std::string& import_path) const;
  // `of_workspace` are go.work and the go.mod of each of its members.
  void claim_module_files(const Strings& of_workspace);

 private:
  void add(std::string_view record);
  void note_module(const formats::Node& node, ListedPackage& package);
  void find_broken();
  Strings imports_of_tests(const std::string& import_path) const;
  Digest key_of(const std::string& import_path);
  void claim_imports(const std::string& folders, const std::string& sources, const Strings& imports,
                     const CgoSettings& cgo);

  std::string root_;
  std::string run_;
  std::map<std::string, ListedPackage> by_path_;
  Strings named_;
  Strings module_files_;
  std::set<std::string> broken_;
  std::map<std::string, Digest> keys_;
  // Of the packages with keys, those that are not installed or import one that is not.
  std::set<std::string> with_local_files_;
  std::set<std::string> claimed_;
};

}  // namespace testwake::tools::go
