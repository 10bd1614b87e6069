// Maven loads an extension, which narrows Surefire and gives its forks an agent. Both are compiled
// on first use, from the plugins folder.
#include <fmt/format.h>

#include "../common/units/adapter.hpp"
#include "../common/units/job_file.hpp"
#include "parts.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/process/capture.hpp"

namespace testwake::tools::maven {
namespace {

constexpr Plugin kPlugins[] = {
#include "maven_plugins.inc"
};

constexpr std::string_view kExtensions = "-Dmaven.ext.class.path=";

void run_jdk_tool(const std::string& name, Strings arguments, const std::string& folder,
                  const process::ShellRun& run) {
  constexpr double kLongestSeconds = 120;
  const std::string& home = run.environment.get("JAVA_HOME");
  const auto program = process::find_program(
      name, home.empty() ? run.environment.get("PATH") : home + "/bin", run.folder);
  if (!program) throw Error(fmt::format("Maven's adapter needs {}, which was not found", name));
  arguments.insert(arguments.begin(),
                   {*program, "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"});
  const auto result = process::capture(arguments, folder, run.environment, kLongestSeconds);
  if (result.code == 0) return;
  log::debug(result.err);
  throw Error(fmt::format("{} could not build Maven's adapter, which takes JDK 9 or later", name));
}

// The classes suit any JVM, so one jar serves whichever JDK comes later.
void provide_jar(const std::string& plugins, const std::string& memory,
                 const process::ShellRun& run) {
  Hasher sources;
  Strings compile{"--release", "8", "-nowarn", "-proc:none", "-d", "classes"};
  for (const auto& [name, content] : kPlugins) {
    sources.field(name).field(content);
    if (name.ends_with(".java")) compile.emplace_back(name);
  }
  const std::string jar = path::join(plugins, "testwake.jar");
  const std::string kept = path::join(memory, sources.finish().hex() + ".jar");
  if (const auto bytes = memory.empty() ? std::nullopt : files::read(kept))
    return files::write_atomically(jar, *bytes);
  files::make_folders(path::join(plugins, "classes"));
  run_jdk_tool("javac", std::move(compile), plugins, run);
  run_jdk_tool("jar", {"cfm", jar, "manifest.txt", "-C", "classes", "testwake"}, plugins, run);
  if (const auto bytes = memory.empty() ? std::nullopt : files::read(jar))
    files::write_atomically(kept, *bytes);
}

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
  unpack_plugins(kPlugins, plugins);
  provide_jar(plugins, job.memory, run);
  const std::string& options = run.environment.get("MAVEN_OPTS");
  run.environment.set("MAVEN_OPTS",
                      fmt::format("{}{}{}{}/testwake.jar:{}/extension", options,
                                  options.empty() ? "" : " ", kExtensions, plugins, plugins));
}

}  // namespace

Adapter maven_adapter() { return {.name = "maven", .signs = R"(\bmvnw?\b)", .join = join_maven}; }

}  // namespace testwake::tools::maven
