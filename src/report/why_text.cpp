#include "testwake/report/why_text.hpp"

#include <fmt/format.h>

#include "testwake/report/plan_text.hpp"

namespace testwake::report {

void show_why(Terminal& terminal, const Plan& plan, size_t project, const Strings& about_cache) {
  const Decision& decision = plan.decisions[project];
  std::string subject = plan.name_of(project);
  terminal.say(headline(plan));
  terminal.say(fmt::format("The project {} is {}: {}.", subject,
                           decision.selected ? "selected" : "not selected",
                           decision.reason.describe()));
  for (const Step* step = decision.reason.steps.get(); step != nullptr; step = step->next.get()) {
    terminal.say(fmt::format("  - {} {}", subject, step->describe()));
    if (step->kind == Step::Kind::DependsOn || step->kind == Step::Kind::Contains) {
      subject = step->subject;
    } else if (step->kind == Step::Kind::Unreadable) {
      subject = "another project";
    }
  }
  if (decision.reason.steps) terminal.say(fmt::format("  - {} changed", decision.reason.subject));
  for (const auto& line : about_cache) terminal.say(line);
}

void show_trails(Terminal& terminal, const std::vector<UnitTrail>& trails) {
  for (const auto& [name, reason, chain, ends_in_code] : trails) {
    terminal.say(
        reason.empty()
            ? fmt::format("The unit {} has passed on the files that it reads, as they are now.",
                          name)
            : fmt::format("The unit {} has to run: {}.", name, reason));
    for (size_t at = 0; at < chain.size(); ++at) {
      const char* verb = at + 1 < chain.size() ? "needs" : ends_in_code ? "is in" : "reads";
      terminal.say(fmt::format("  - {} {} {}", at == 0 ? "it" : "which", verb, chain[at]));
    }
  }
}

}  // namespace testwake::report
