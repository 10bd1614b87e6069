// Dividing a root's `mvn test` or `mvn verify` among the modules of its reactor.
#include <fmt/format.h>

#include "../common/discovery/literal_call.hpp"
#include "parts.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::maven {
namespace {

// No word chooses modules or skips tests, and no goal leaves anything for a later step.
bool tests_whole_reactor(const Strings& words) {
  static const Pattern program(R"(^(?:mvn|\./mvnw)$)");
  static const Pattern plain(
      R"(^(?:clean|test|verify|-[BqeUVo]|-ntp|-fae|-D.+|--(?:batch-mode|quiet|errors|offline|)"
      R"(update-snapshots|show-version|no-transfer-progress|fail-at-end))$)");
  static const Pattern chooses_tests(
      R"(^-D(?:skip(?:Tests|ITs)|maven\.test\.skip|(?:it\.)?test=))");
  return program.found_in(words.front()) &&
         (contains(words, "test") || contains(words, "verify")) &&
         std::all_of(words.begin() + 1, words.end(), [](const std::string& word) {
           return plain.found_in(word) && !chooses_tests.found_in(word);
         });
}

}  // namespace

std::optional<RunParts> split_run(const FileTree& tree, const Command& command,
                                  std::vector<Package>& packages) {
  auto call = LiteralCall::read(command.line);
  if (!call || !tests_whole_reactor(call->words)) return std::nullopt;
  std::erase_if(call->words,
                [](const std::string& word) { return word == "-fae" || word == "--fail-at-end"; });
  const std::string line =
      fmt::format("{}{}{}", call->variables, text::trim(as_arguments(call->words)),
                  cache_switches(tree, command.folder));
  const Batch run{"maven", command.folder, line + " -fae -pl {members} -am", ","};
  const auto modules = modules_of_reactor(tree, command.folder);
  RunParts parts;
  for (size_t at = 0; at < packages.size(); ++at) {
    const auto module = modules.find(packages[at].manifest);
    if (module == modules.end()) continue;
    std::optional<Membership> member = module->second.membership;
    if (!member) return RunParts{{at, {{line, command.folder}}}};
    // Only Maven can tell whether the profile that lists a module is active.
    if (text::has(member->run.line, " -P ")) return std::nullopt;
    member->run = run;
    parts[at] = {{run.line_for({member->words}), run.folder, member}};
  }
  return parts.empty() ? std::nullopt : std::optional(std::move(parts));
}

}  // namespace testwake::tools::maven
