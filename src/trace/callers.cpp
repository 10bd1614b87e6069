#include "callers.hpp"

#include <fmt/core.h>

#include <cstring>

#include "testwake/base/path.hpp"

namespace testwake::trace {
namespace {

std::string proc_file(pid_t thread, std::string_view name) {
  return files::read(fmt::format("/proc/{}/{}", thread, name)).value_or("");
}

std::optional<std::string> variable_of(pid_t thread, std::string_view start) {
  const std::string all = proc_file(thread, "environ");
  for (const auto entry : text::split(all, '\0')) {
    if (entry.starts_with(start)) return std::string(entry.substr(start.size()));
  }
  return std::nullopt;
}

// npm renames itself; the others are the script that Node or Python was given.
bool is_package_manager(std::string_view program, std::string_view command_line) {
  if (!program.starts_with("node") && !program.starts_with("python")) return false;
  const auto words = text::split(command_line, '\0');
  if (!words.empty() && (words[0] == "npm" || words[0].starts_with("npm "))) return true;
  if (words.size() < 2) return false;
  auto script = path::name(words[1]);
  script.remove_suffix(path::extension(script).size());
  const bool is_yarn_release =
      script.starts_with("yarn-") && text::has(words[1], ".yarn/releases/");
  return is_yarn_release || text::is_one_of(script, {"npm", "npm-cli", "npx", "npx-cli", "pnpm",
                                                     "yarn", "corepack", "poetry", "pdm", "hatch"});
}

// Not clang-tidy and the like.
bool is_clang(std::string_view program) {
  return program.starts_with("clang") &&
         program.find_first_not_of("+-.0123456789", std::strlen("clang")) == std::string_view::npos;
}

// A module may set another working folder, but its fork is always told of its own files.
std::optional<std::string> surefire_module(pid_t thread, std::string_view command_line) {
  constexpr std::string_view kFolder = "/target/surefire";
  for (auto word : text::split(command_line, '\0')) {
    if (!word.starts_with('/') || !word.ends_with(kFolder)) continue;
    word.remove_suffix(kFolder.size());
    return files::real_path(std::string(word));
  }
  return files::link_target(fmt::format("/proc/{}/cwd", thread));
}

bool is_main_thread(pid_t thread) {
  return text::has(proc_file(thread, "status"), fmt::format("\nTgid:\t{}\n", thread));
}

}  // namespace

std::string program_of(pid_t thread) {
  return std::string(
      path::name(files::link_target(fmt::format("/proc/{}/exe", thread)).value_or("")));
}

std::string hidden_work_of(std::string_view program) {
  const bool uses_daemon = text::is_one_of(
      program, {"gradle", "gradlew", "docker", "docker-compose", "podman", "sccache", "bazel",
                "bazelisk", "buck2", "mvnd", "sbt", "dotnet", "nx", "turbo", "watchman"});
  return uses_daemon ? fmt::format("{} may work through a daemon", program) : "";
}

Callers::Caller Callers::identify(pid_t thread) const {
  const std::string program = program_of(thread);
  Caller caller{use_by(thread, program)};
  if (program.starts_with("node") || program == "bun") {
    caller.role = is_main_thread(thread) ? Role::Script : Role::Pool;
  } else if (text::is_one_of(program, {"esbuild", "find"})) {
    caller.role = program == "find" ? Role::Find : Role::Bundler;
  }
  return caller;
}

Use Callers::use_by(pid_t thread, const std::string& program) const {
  const std::string command_line = proc_file(thread, "cmdline");
  if (program == "java" && text::has(command_line, "plexus.classworlds.launcher.Launcher"))
    return {.by = Use::By::Toolchain, .incremental = true};
  if (text::is_one_of(program, {"cargo", "rustup", "go", "uv", "pnpm"}) ||
      is_package_manager(program, command_line)) {
    return {.by = Use::By::Toolchain};
  }
  Use use{.incremental = text::is_one_of(
              program, {"make", "gmake", "bmake", "ninja", "samu", "cmake", "ccache"})};
  if (program.starts_with("cc1") || program == "ccache" || is_clang(program))
    use.by = Use::By::Compiler;
  // Cargo and Surefire say which package each process is for.
  auto owner = program == "java" && text::has(command_line, "surefire")
                   ? surefire_module(thread, command_line)
                   : variable_of(thread, "CARGO_MANIFEST_DIR=");
  if (!owner || !path::within(*owner, top_)) return use;
  const bool compiles = program == "rustc" || program.starts_with("build-script-") ||
                        program.starts_with("build_script_") || variable_of(thread, "OPT_LEVEL=");
  if (compiles) use.by = Use::By::Compiler;
  use.owner = path::relative(*owner, top_);
  return use;
}

Callers::Caller& Callers::caller_of(pid_t thread) {
  auto known = known_.find(thread);
  if (known == known_.end()) known = known_.emplace(thread, identify(thread)).first;
  return known->second;
}

// A phase covers only the runner and its helpers, not what a set-up or the same command starts.
Use Callers::describe(pid_t thread, Use::Way way) {
  const Caller& caller = caller_of(thread);
  Use use = caller.use;
  use.way = way;
  if (phase_ == Phase::Tests || caller.role == Role::Other || use.by == Use::By::Toolchain)
    return use;
  if (phase_ == Phase::Crawling) {
    use.by = Use::By::Crawl;
  } else if (caller.role == Role::Bundler || (caller.role == Role::Pool && way == Use::Way::List)) {
    use.by = Use::By::Toolchain;
  } else {
    use.by = Use::By::StartUp;
  }
  return use;
}

// Vitest looks for test files until it starts a worker. Jest indexes every file from when it
// opens its haste map until it orders the tests, transforms one or loads what runs them. Cargo
// looks at every member's targets first, and at times only once it has opened a fingerprint.
void Callers::observe(pid_t thread, std::string_view path) {
  const auto name = path::name(path);
  if (name.starts_with("dep-") && text::has(path, "fingerprint/")) {
    caller_of(thread).use.incremental = true;
  } else if (phase_ == Phase::Tests) {
    if (name == "vitest.mjs") phase_ = Phase::Finding;
    if (name.starts_with("haste-map-")) phase_ = Phase::Crawling;
  } else if (name.starts_with("perf-cache-") || name == "jestAdapterInit.js" ||
             text::has(path, "/jest-transform-cache-") ||
             text::has(path, "/vitest/dist/workers/") || text::has(path, "/tinypool/dist/entry/")) {
    phase_ = Phase::Tests;
  }
}

}  // namespace testwake::trace
