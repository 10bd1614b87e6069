// Maven loads an extension, which narrows Surefire and gives its forks an agent.
#include <fmt/format.h>

#include "../common/jvm/adapter_jar.hpp"
#include "../common/units/job_file.hpp"
#include "parts.hpp"
#include "testwake/base/error.hpp"

namespace testwake::tools::maven {
namespace {

constexpr Plugin kPlugins[] = {
#include "maven_plugins.inc"
};

constexpr std::string_view kExtensions = "-Dmaven.ext.class.path=";

// MAVEN_OPTS comes after these, and would take their place.
bool has_own_extensions(const process::ShellRun& run) {
  std::string options = run.environment.get("MAVEN_OPTS");
  const std::string inside = path::any_file_in(run.folder);
  for (const auto above : path::ancestors(inside))
    options += files::read(fmt::format("{}/.mvn/jvm.config", above)).value_or("");
  return text::has(options, kExtensions);
}

void join_maven(const std::string& folder, process::ShellRun& run) {
  const UnitJob job = read_job(folder);
  if (job.memory.empty() && !job.skips_any())
    throw Error("Maven is narrowed only where its records are kept");
  if (has_own_extensions(run)) throw Error("Maven has an extension path of its own");
  const std::string plugins = path::join(folder, "maven");
  jvm::provide_adapter("Maven", kPlugins, plugins, job.memory, run);
  const std::string& options = run.environment.get("MAVEN_OPTS");
  run.environment.set("MAVEN_OPTS",
                      fmt::format("{}{}{}{}/{}:{}/extension", options, options.empty() ? "" : " ",
                                  kExtensions, plugins, jvm::kJar, plugins));
}

}  // namespace

Adapter maven_adapter() { return {.name = "maven", .signs = R"(\bmvnw?\b)", .join = join_maven}; }

}  // namespace testwake::tools::maven
