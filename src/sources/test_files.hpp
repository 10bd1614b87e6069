// Each ecosystem's conventions for files that only tests use.
#pragma once

#include <string_view>

#include "testwake/model/workspace.hpp"

namespace testwake::sources {

class TestConventions {
 public:
  // A project of no known type has none.
  explicit TestConventions(const Project& project);

  // `place` is a file of the project, or what an import calls one.
  bool covers(std::string_view place) const;
  // It is a folder of fixtures, or lies in one.
  bool is_among_fixtures(std::string_view place) const;
  bool may_serve_only_tests(std::string_view place) const {
    return covers(place) || is_among_fixtures(place);
  }

 private:
  size_t prefix_size_;
  bool node_;
  bool python_;
  bool go_;
  bool rust_;
  bool dart_;
  bool jvm_;
};

// False if an import from an ordinary file cannot lead to a test file, whatever it resolves to.
bool may_name_test_file(std::string_view specifier);

// A configuration file of Vitest or Jest.
bool configures_js_runner(std::string_view name);

}  // namespace testwake::sources
