// The conditions that a crate's sources put on tests, and those under which it does not build.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cfg.hpp"
#include "testwake/base/path.hpp"

namespace testwake::tools::cargo {

class Conditions {
 public:
  std::set<Features> gates;
  std::vector<Cfg> failures;

  void scan(std::string_view file, std::string_view source, bool is_test_target);
  // A gated `mod name;` gates the tests in that module's files.
  void add_gated_modules();

 private:
  // What a run of attributes stands before. It is worked out once for them all.
  struct Item {
    const char* attributes_end = nullptr;
    // The attributes before this place are a test's.
    const char* test_end = nullptr;
    std::string_view module;
  };

  // `rest` starts at the bracket that closes an attribute.
  const Item& item_after(std::string_view rest);
  void take_attribute(std::string_view file, const Cfg& attribute, std::string_view rest,
                      bool covers_tests);
  void take_conditional_attribute(const Cfg& attribute);

  Item item_;
  std::set<std::string, std::less<>> files_with_tests_;
  std::vector<std::pair<RepoPath, Features>> modules_;
};

}  // namespace testwake::tools::cargo
