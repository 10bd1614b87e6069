// What `go list` says of packages, and the claims that follow from it.
#pragma once

#include <map>
#include <set>

#include "testwake/base/text.hpp"

namespace testwake::tools::go {

struct ListedPackage {
  // Absolute.
  std::string folder;
  // A pattern matches it.
  bool is_named = false;
  bool has_tests = false;
  bool is_standard = false;
  // It is part of Go or in the module cache.
  bool is_installed = false;
  bool is_vendored = false;
  bool has_c_or_assembly = false;
  bool fails_to_load = false;
  bool tests_fail_to_load = false;
  Strings imports;
  Strings test_imports;
  Strings embeds;
  Strings test_embeds;
  Strings c_flags;
};

class Packages {
 public:
  // What `go list` is to be given, before build flags and patterns.
  static Strings listing_flags();
  // Throws Error.
  Packages(std::string_view listing, const std::string& root);

  // Import paths, in the order in which go would test them.
  const Strings& named() const { return named_; }
  const ListedPackage& at(const std::string& import_path) const { return by_path_.at(import_path); }
  // Whether it, its tests or anything that they import cannot be loaded.
  bool is_broken(const std::string& import_path) const;
  // Makes `context` depend on all that the package's test binary is built from.
  void claim_tests(const std::string& import_path, const std::string& context);

 private:
  void add(std::string_view record, const std::string& root);
  void find_broken();
  void claim_imports(const std::string& context, Strings imports);

  std::map<std::string, ListedPackage> by_path_;
  Strings named_;
  std::set<std::string> broken_;
  std::set<std::string> claimed_;
};

}  // namespace testwake::tools::go
