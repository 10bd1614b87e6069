#include "adapter_jar.hpp"

#include <fmt/format.h>

#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/process/capture.hpp"

namespace testwake::tools::jvm {
namespace {

constexpr Plugin kSharedPlugins[] = {
#include "common_jvm_plugins.inc"
};

void run_jdk_tool(std::string_view tool, const std::string& name, Strings arguments,
                  const std::string& folder, const process::ShellRun& run) {
  constexpr double kLongestSeconds = 120;
  const std::string& home = run.environment.get("JAVA_HOME");
  const auto program = process::find_program(
      name, home.empty() ? run.environment.get("PATH") : home + "/bin", run.folder);
  if (!program) throw Error(fmt::format("{}'s adapter needs {}, which was not found", tool, name));
  arguments.insert(arguments.begin(),
                   {*program, "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"});
  const auto result = process::capture(arguments, folder, run.environment, kLongestSeconds);
  if (result.code == 0) return;
  log::debug(result.err);
  throw Error(
      fmt::format("{} could not build {}'s adapter, which takes JDK 9 or later", name, tool));
}

}  // namespace

// The classes suit any JVM, so one jar serves whichever JDK comes later.
void provide_adapter(std::string_view tool, std::span<const Plugin> own, const std::string& folder,
                     const std::string& memory, const process::ShellRun& run) {
  Hasher sources;
  Strings compile{"--release", "8", "-nowarn", "-proc:none", "-d", "classes"};
  for (const auto plugins : {std::span<const Plugin>(kSharedPlugins), own}) {
    unpack_plugins(plugins, folder);
    for (const auto& [name, content] : plugins) {
      sources.field(name).field(content);
      if (name.ends_with(".java")) compile.emplace_back(name);
    }
  }
  const std::string jar = path::join(folder, kJar);
  const std::string kept = path::join(memory, sources.finish().hex() + ".jar");
  if (const auto bytes = memory.empty() ? std::nullopt : files::read(kept))
    return files::write_atomically(jar, *bytes);
  files::make_folders(path::join(folder, "classes"));
  run_jdk_tool(tool, "javac", std::move(compile), folder, run);
  run_jdk_tool(tool, "jar", {"cfm", jar, "manifest.txt", "-C", "classes", "testwake"}, folder, run);
  if (const auto bytes = memory.empty() ? std::nullopt : files::read(jar))
    files::write_atomically(kept, *bytes);
}

}  // namespace testwake::tools::jvm
