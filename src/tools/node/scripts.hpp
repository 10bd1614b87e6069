// What the scripts of a package.json do.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "../common/discovery/manifest.hpp"

namespace testwake::tools::node {

struct ScriptTraits {
  // It starts a test runner, which at a workspace's root finds the members' tests too.
  bool runs_tests = false;
  // It runs the members' scripts, as `pnpm -r test` does.
  bool delegates = false;
};

// Records a problem if the scripts have the wrong shape. Past their limit, they are dropped too.
void check_scripts(Manifest& manifest);
// The scripts that make up the package's tests: `test`, else every `test:*` that needs no person.
Strings test_scripts(const Node& scripts);
// The other test scripts, where they do something that those in `run` do not.
Strings unrun_test_scripts(const Node& scripts, const Strings& run);
ScriptTraits traits_of(const Node& scripts, const Strings& names);
// Every command that they come down to starts a test runner, or does nothing.
bool only_runs_tests(const Node& scripts, const Strings& names);

// The commands that the scripts come down to, with calls of other scripts followed.
Strings commands_of(const Node& scripts, const Strings& names);
// Those of the distinct `names` that come down to such a command.
std::set<std::string> scripts_leading_to(const Node& scripts, const Strings& names,
                                         bool (*is_wanted)(const std::string& command));

bool is_manager(std::string_view word);
bool starts_runner(const std::string& command);
// Whether the command runs other packages' scripts.
bool is_delegation(const std::string& command);
// The scripts that a command such as `npm run a` or `run-s a b:*` starts.
Strings called_scripts(const Node& scripts, const Strings& command);

}  // namespace testwake::tools::node
