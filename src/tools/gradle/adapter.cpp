// Gradle starts without its daemon, and loads an init script that narrows its Test tasks.
#include <fmt/format.h>

#include "../common/jvm/adapter_jar.hpp"
#include "../common/units/job_file.hpp"
#include "parts.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::gradle {
namespace {

constexpr Plugin kPlugins[] = {
#include "gradle_plugins.inc"
};

// These win over gradle.properties, and a Gradle that does not know one ignores it. A cached
// configuration would skip the init script, and Kotlin's compiler has a daemon of its own.
constexpr std::string_view kOptions =
    "--no-daemon -Dorg.gradle.configuration-cache=false"
    " -Dorg.gradle.unsafe.configuration-cache=false -Dorg.gradle.unsafe.isolated-projects=false"
    " -Dorg.gradle.isolated-projects=false"
    " -Pkotlin.compiler.execution.strategy=in-process";

std::string reason_to_stand_aside(const UnitJob& job, const std::string& line) {
  static const Pattern asks_for_daemon(R"(\s--daemon(?:\s|$))");
  if (gradle_words(line).empty()) return "its command does not start Gradle itself";
  if (!job.records_code && !job.share) return "Gradle is narrowed only where its records are kept";
  return asks_for_daemon.found_in(line) ? "its command asks for Gradle's daemon" : "";
}

void join_gradle(const std::string& folder, process::ShellRun& run) {
  const UnitJob job = read_job(folder);
  const bool is_alone = recognise(run.line, run.folder, job.root).adapters.size() == 1;
  if (const std::string reason = reason_to_stand_aside(job, run.line); !reason.empty()) {
    if (is_alone) throw Error(reason);
    return;
  }
  const std::string script = folder + std::string(kAdapterScript);
  jvm::provide_adapter("Gradle", kPlugins, std::string(path::parent(script)), job.memory, run);
  add_options(fmt::format(" {} --init-script {}", kOptions, shell::quote(script)), run.line);
  // The script finds the job by its own place, so tests need not inherit this.
  if (is_alone) run.environment.unset(std::string(kJobVariable));
}

}  // namespace

Adapter gradle_adapter() {
  return {.name = "gradle", .signs = R"(\bgradlew?(?:\s|$))", .join = join_gradle};
}

}  // namespace testwake::tools::gradle
