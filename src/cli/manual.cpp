// The man page, in roff.
#include <fmt/format.h>

#include "commands.hpp"
#include "description.hpp"
#include "output.hpp"

namespace testwake::cli {
namespace {

constexpr std::string_view kManualEnd = R"(.SH ENVIRONMENT
.TP
.B TESTWAKE_BASE
The base, where \-\-base is not given.
.TP
.B TESTWAKE_CACHE_DIR
The local cache's folder.
.TP
.B TESTWAKE_NO_AUDIT
Draw no test for the audit.
.TP
.BR TESTWAKE_REMOTE ", " TESTWAKE_REMOTE_*
The shared cache's URL and settings.
.TP
.B CI
On the base branch itself, run everything and replay nothing.
.TP
.BR NO_COLOR ", " CLICOLOR_FORCE
Colour off, or on in a pipe.
.SH FILES
.TP
.I registry.toml
Optional settings. The nearest one upward marks the workspace root.
.TP
.I share/doc/testwake/docs/
The full documentation, under the prefix that testwake is installed in.
.TP
.I share/testwake/schemas/
JSON Schemas for registry.toml and the reports, under the same prefix.
.SH SEE ALSO
.BR git (1))";

// One line, in which dashes and quotes come out as they must be typed.
std::string roff(std::string_view words) {
  std::string out = text::replace_all(words, "\\", "\\e");
  for (const auto& [plain, escaped] :
       {std::pair{"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"~", "\\(ti"}}) {
    out = text::replace_all(out, plain, escaped);
  }
  return "\\&" + out;
}

std::string roff_item(std::string_view term, std::string_view meaning) {
  return fmt::format(".TP\n\\fB{}\\fR\n{}.\n", roff(term), roff(meaning));
}

std::string roff_examples(const CommandUsage& usage) {
  std::string out;
  for (const auto& example : usage.examples)
    out += roff_item("$ " + example.line(), example.meaning);
  return out;
}

std::string roff_command(const CommandUsage& usage) {
  std::string out = fmt::format(".SS {}\n{}.\n", roff(usage.synopsis()), roff(usage.summary));
  for (const auto& each : usage.arguments) out += roff_item(each.value, each.summary);
  for (const auto& each : usage.own_options) out += roff_item(each.synopsis(), each.summary);
  Strings shared;
  for (const auto& each : usage.shared_options) shared.push_back(each.names.back());
  return out + fmt::format(".PP\nIt takes {}.\n", roff(text::join(shared, ", "))) +
         roff_examples(usage);
}

std::string roff_options(const std::vector<Parameter>& options) {
  Strings groups;
  for (const auto& option : options) {
    if (!contains(groups, option.group)) groups.push_back(option.group);
  }
  std::string out;
  for (const auto& group : groups) {
    if (group != groups.front()) out += fmt::format(".SS {}\n", roff(group));
    for (const auto& option : options) {
      if (option.group == group) out += roff_item(option.synopsis(), option.summary);
    }
  }
  return out;
}

}  // namespace

int run_manual(const Arguments& /*arguments*/, const Environment& /*environment*/) {
  const Description description = describe_command_line();
  const CommandUsage& program = description.commands.front();
  // No date, so that two builds give one page.
  std::string page = fmt::format(
      ".TH TESTWAKE 1 \"\" \"testwake {}\" \"User Commands\"\n.nh\n.ad l\n"
      ".SH NAME\ntestwake \\- run the tests that a change can affect\n"
      ".SH SYNOPSIS\n{}\n.SH DESCRIPTION\n{}.\n"
      "Projects and their dependencies come from manifests and sources.\n"
      "When testwake is unsure, it runs more and says why.\n.SH COMMANDS\n",
      description.version, roff(program.synopsis()), roff(program.summary));
  for (const auto* command : description.below("")) page += roff_command(*command);
  page += fmt::format(".SH OPTIONS\n{}.SH EXAMPLES\n{}.SH EXIT STATUS\n{}\n{}",
                      roff_options(description.options), roff_examples(program), roff(kExitCodes),
                      kManualEnd);
  print_document(page);
  return kPassed;
}

}  // namespace testwake::cli
