#include "callers.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "testwake/base/path.hpp"
#include "testwake/base/platform.hpp"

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

tools::Process process_at(pid_t thread) {
  return {program_of(thread), proc_file(thread, "cmdline"),
          [thread](std::string_view name) { return variable_of(thread, std::string(name) + '='); },
          [thread] { return files::link_target(fmt::format("/proc/{}/cwd", thread)); }};
}

bool is_launcher(std::string_view program) {
  return tools::read_rules().launchers.has(program) ||
         program == path::name(platform::own_program());
}

}  // namespace

Lineage lineage_of(pid_t thread) {
  const std::string status = files::read(fmt::format("/proc/{}/status", thread)).value_or("");
  const auto field = [&](std::string_view name) {
    const size_t start = status.find(name);
    if (start == std::string::npos) return 0;
    return static_cast<pid_t>(std::strtol(status.c_str() + start + name.size(), nullptr, 10));
  };
  return {field("\nTgid:"), field("\nPPid:")};
}

std::string program_of(pid_t thread) {
  return std::string(
      path::name(files::link_target(fmt::format("/proc/{}/exe", thread)).value_or("")));
}

std::string hidden_work_of(std::string_view program) {
  const bool uses_daemon = tools::read_rules().daemon_clients.has(program);
  return uses_daemon ? fmt::format("{} may work through a daemon", program) : "";
}

// A package manager that a test has started is part of that test, and all that it reads counts.
// So it is taken for the command's own only where nothing but shells and its like stand above it,
// and where it works in the command's folder, or above or below that.
bool Callers::drives_the_command(pid_t thread) const {
  const std::string folder = process_at(thread).working_folder().value_or("");
  if (path::within(folder, top_) && !path::within(folder, folder_) &&
      !path::within(folder_, folder))
    return false;
  for (pid_t above = lineage_of(thread).parent; above > 1 && above != getpid();
       above = lineage_of(above).parent) {
    const tools::Process process = process_at(above);
    if (!is_launcher(process.program) && use_by(process).by != Use::By::Toolchain) return false;
  }
  return true;
}

Callers::Caller Callers::identify(pid_t thread) {
  const tools::Process process = process_at(thread);
  Caller caller{use_by(process)};
  for (const auto as_runtime : rules_.as_runtime) {
    if (!caller.runtime) caller.runtime = as_runtime(process);
  }
  for (const auto hides_reads : rules_.hides_reads) {
    if (hidden_reads_.empty()) hidden_reads_ = hides_reads(process);
  }
  if (caller.use.by == Use::By::Toolchain) {
    const bool drives = drives_the_command(thread);
    const bool starts_scripts =
        caller.runtime && caller.runtime->kind == tools::Runtime::Kind::StartsScripts;
    caller.use.by_meaning = drives && (!caller.runtime || starts_scripts);
    caller.use.only_starts_scripts = drives && starts_scripts;
    if (!drives) {
      caller.use.by = Use::By::Tests;
      caller.use.context = kSharedContext;
    }
    has_started_scripts_ |= starts_scripts;
  }
  if (caller.runtime || !has_started_scripts_) return caller;
  for (const auto source_of : rules_.source_of_variables) {
    if (auto file = source_of(process)) caller.source_of_variables = std::move(*file);
  }
  return caller;
}

Use Callers::use_by(const tools::Process& process) const {
  if (rules_.drivers.has(process.program)) return {.by = Use::By::Toolchain};
  for (const auto as_driver : rules_.as_driver) {
    if (auto use = as_driver(process)) return std::move(*use);
  }
  Use use{.incremental = rules_.incremental.has(process.program)};
  const auto compiles = [&](const auto is_compiler) { return is_compiler(process.program); };
  if (rules_.compilers.has(process.program) || std::ranges::any_of(rules_.is_compiler, compiles))
    use.by = Use::By::Compiler;
  // Where one toolchain runs inside another, both may answer. The later in the table wins.
  std::optional<tools::Work> work;
  for (const auto work_of : rules_.work_of) {
    if (auto found = work_of(process)) work = std::move(found);
  }
  if (!work || !path::within(work->folder, top_)) return use;
  if (work->compiles) use.by = Use::By::Compiler;
  use.owner = path::relative(work->folder, top_);
  return use;
}

// A program may rename itself before it starts more threads, so these go by the first.
Callers::Caller& Callers::caller_of(pid_t thread) {
  if (const auto known = known_.find(thread); known != known_.end()) return known->second;
  const pid_t process = lineage_of(thread).process;
  Caller caller = process != thread && process != 0 ? caller_of(process) : identify(thread);
  return known_.emplace(thread, std::move(caller)).first->second;
}

void Callers::note_tests_in(pid_t process) {
  for (auto& [thread, caller] : known_) {
    if (lineage_of(thread).process != process) continue;
    caller.use = {.incremental = caller.use.incremental};
    caller.hosts_tests = true;
  }
}

Use Callers::describe(pid_t thread, Use::Way way) {
  Use use = caller_of(thread).use;
  use.way = way;
  return use;
}

std::string Callers::observe(pid_t thread, std::string_view path) {
  Caller& caller = caller_of(thread);
  for (const auto shows_incremental : rules_.shows_incremental) {
    if (shows_incremental(path)) caller.use.incremental = true;
  }
  // A driver that its tool has given a context forks all its tests.
  const bool may_host = caller.use.by == Use::By::Toolchain && caller.use.context == kSharedContext;
  for (const auto shows_tests : rules_.shows_tests) {
    if (may_host && shows_tests(path)) note_tests_in(lineage_of(thread).process);
  }
  return std::exchange(caller.source_of_variables, "");
}

}  // namespace testwake::trace
