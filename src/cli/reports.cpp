#include "reports.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstring>

#include "testwake/base/log.hpp"
#include "testwake/report/github.hpp"
#include "testwake/report/junit.hpp"

namespace testwake::cli {

void tell_github(const Environment& environment, std::string_view variable,
                 std::string_view content) {
  const std::string& file = environment.get(variable);
  if (!environment.is_on("GITHUB_ACTIONS") || file.empty()) return;
  const Descriptor opened(
      open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, DEFFILEMODE));
  if (opened && files::write_all(opened.get(), content)) return;
  log::warn(
      fmt::format("cannot write {}, which {} names: {}", file, variable, std::strerror(errno)));
}

bool wants_reports(const Arguments& arguments, const Environment& environment) {
  return !arguments.junit.empty() || !arguments.html.empty() || environment.is_on("GITHUB_ACTIONS");
}

report::Masker masker_of(const fingerprint::SecretMask& secrets) {
  // Colours go first, since one may stand in the middle of a secret.
  return [&secrets](std::string words) {
    return secrets.hide(text::without_colours(std::move(words)));
  };
}

void publish(const Summary& summary, const fingerprint::SecretMask& secrets,
             const Arguments& arguments, const Environment& environment,
             report::Terminal& terminal) {
  const report::Masker mask = masker_of(secrets);
  if (!arguments.junit.empty())
    write_report_file(arguments.junit, report::junit_xml(summary, mask));
  if (!environment.is_on("GITHUB_ACTIONS")) return;
  report::annotate(terminal, summary, mask);
  terminal.flush();
  tell_github(environment, "GITHUB_STEP_SUMMARY", report::step_summary(summary, mask));
  tell_github(environment, "GITHUB_OUTPUT", report::run_outputs(summary));
}

}  // namespace testwake::cli
