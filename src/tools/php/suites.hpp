// The commands that run a PHP package's tests.
#pragma once

#include "../common/discovery/survey.hpp"
#include "composer.hpp"
#include "phpunit_config.hpp"

namespace testwake::tools::php {

// A pattern for a command that runs PHP tests.
inline constexpr std::string_view kTestSigns =
    R"(\b(?:phpunit|pest|paratest|codecept|behat|phpspec|artisan test|composer (?:run\S* )?tests?)\b)";

struct Folder {
  Composer composer;
  PhpunitConfig config;
  // Named as PHPUnit's tests are, or run by its settings. Those of nested packages are left out.
  Files tests;
  // It has some other PHP file in a folder of tests.
  bool has_other_tests = false;
};

// `vendor/bin/phpunit`, or what the package uses in its place.
std::string runner_of(const FileTree& tree, const Composer& composer);
// Whether the line starts PHPUnit or Pest, and nothing else, with no arguments.
bool is_bare_runner(std::string_view line);

// `outer` are the packages above it, nearest first, whose tools it may use.
void add_tests(const FileTree& tree, const Folder& folder, const std::vector<const Folder*>& outer,
               Package& package);
void set_tests(Package& package, std::vector<Command> tests);

}  // namespace testwake::tools::php
