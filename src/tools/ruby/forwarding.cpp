#include "../common/arguments/forwarding.hpp"

#include "parts.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::ruby {

// Rake takes options as its own. Its test tasks take theirs from a variable.
std::optional<Forwarding> forwarding(const Call& call) {
  if (call.program() != "rake") return std::nullopt;
  if (are_assignments(call.arguments)) return Forwarding{.pass = unchanged_words};
  const std::string rakefile = call.text_of({"Rakefile", "rakefile", "Rakefile.rb"});
  Strings variables;
  if (text::has(rakefile, "Minitest::TestTask")) variables.emplace_back("A=");
  if (text::has(rakefile, "Rake::TestTask") || text::has(rakefile, "load_tasks"))
    variables.emplace_back("TESTOPTS=");
  if (text::has(rakefile, "RSpec::Core::RakeTask")) variables.emplace_back("SPEC_OPTS=");
  if (variables.empty())
    return Forwarding{.obstacle = "the Rakefile has no known kind of test task"};
  return Forwarding{.pass = [variables](Strings words) {
    for (auto& word : words) word = shell::quote(word);
    Strings assignments = variables;
    for (auto& assignment : assignments) assignment += text::join(words, " ");
    return assignments;
  }};
}

}  // namespace testwake::tools::ruby
