#include "../common/jvm/adapter_jar.hpp"
#include "parts.hpp"

namespace testwake::tools::gradle {
namespace {

// The start scripts of Gradle and of its wrapper set this property.
bool is_client(const Process& process) {
  return process.program == "java" && text::has(process.command_line, "-Dorg.gradle.appname=");
}

// The daemon that the adapter's options give is a child of the client, and ends with the build.
std::string_view hides_reads(const Process& process) {
  if (!is_client(process)) return "";
  const auto words = text::split(process.command_line, '\0');
  const bool has_adapter = std::ranges::any_of(
      words, [](std::string_view word) { return word.ends_with(kAdapterScript); });
  const bool is_seen =
      has_adapter && contains(words, "--no-daemon") && !contains(words, "--daemon");
  return is_seen ? "" : "gradle may work through a daemon";
}

// Gradle remembers each file's digest by its size and time.
std::optional<Use> as_gradle(const Process& process) {
  if (process.program != "java") return std::nullopt;
  const std::string& line = process.command_line;
  if (is_client(process) || text::has(line, "org.gradle.launcher.daemon.bootstrap.GradleDaemon"))
    return Use{.by = Use::By::Toolchain, .incremental = true, .context = kServingContext};
  if (!text::has(line, "worker.GradleWorkerMain")) return std::nullopt;
  // Compilers and linters are forked into these, and are as much the build as Gradle is.
  if (text::has(line, "Gradle Worker Daemon"))
    return Use{.by = Use::By::Toolchain, .incremental = true, .context = kSearchContext};
  // Until the agent starts, the JVM only looks at its class path, which the adapter answers for.
  if (text::has(line, "/gradle/" + std::string(jvm::kJar) + '='))
    return Use{.context = kSearchContext};
  return std::nullopt;
}

// Gradle fills the first from the versions that scripts name, its wrapper the second, and its
// toolchains the third.
bool is_store(const std::string& folder) {
  return folder.ends_with("/caches/modules-2/files-2.1") ||
         folder.ends_with("/.gradle/wrapper/dists") || folder.ends_with("/.gradle/jdks");
}

// Histories, locks, logs, and what Gradle makes from other files and names by their content. Both a
// project and the home folder have a `.gradle`.
bool is_own_note(std::string_view file) {
  const auto name = path::name(file);
  const auto folder = path::parent(file);
  if (folder.ends_with("/.gradle/caches")) return name != "modules-2";
  if (folder.ends_with("/.gradle/caches/modules-2")) return name != "files-2.1";
  if (!folder.ends_with("/.gradle") || name.empty()) return false;
  const bool is_version = name.front() >= '1' && name.front() <= '9';
  return is_version || text::is_one_of(name, {".tmp", "buildOutputCleanup", "daemon",
                                              "file-system.probe", "kotlin-profile", "native",
                                              "noVersion", "notifications", "workers"});
}

}  // namespace

ReadRules reads() {
  return {.other_state = {".gradle"},
          // A module need have no script of its own.
          .marked_folders = {{"build", "../build.gradle"},
                             {"build", "../build.gradle.kts"},
                             {"build", "tmp/compileJava/previous-compilation-data.bin"},
                             {"build", "tmp/compileTestJava/previous-compilation-data.bin"},
                             {"build", "tmp/jar/MANIFEST.MF"},
                             {"build", "reports/problems/problems-report.html"}},
          .left_out_of_inputs = {".gradle"},
          .as_driver = {as_gradle},
          .hides_reads = {hides_reads},
          .downloads = {is_store},
          .is_bookkeeping = {is_own_note}};
}

}  // namespace testwake::tools::gradle
