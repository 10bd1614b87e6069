#include "callers.hpp"

#include <fmt/core.h>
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

bool is_main_thread(pid_t thread) {
  return text::has(proc_file(thread, "status"), fmt::format("\nTgid:\t{}\n", thread));
}

tools::Process process_at(pid_t thread) {
  return {program_of(thread), proc_file(thread, "cmdline"),
          [thread](std::string_view name) { return variable_of(thread, std::string(name) + '='); },
          [thread] { return files::link_target(fmt::format("/proc/{}/cwd", thread)); },
          [thread] { return is_main_thread(thread); }};
}

bool only_starts_others(std::string_view program) {
  return text::is_one_of(program, {"sh", "dash", "bash", "busybox", "zsh", "make", "gmake", "xargs",
                                   "timeout", "time", "flock"}) ||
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
    if (!only_starts_others(process.program) && use_by(process).by != Use::By::Toolchain)
      return false;
  }
  return true;
}

Callers::Caller Callers::identify(pid_t thread) {
  const tools::Process process = process_at(thread);
  Caller caller{use_by(process)};
  if (caller.use.by == Use::By::Toolchain) {
    caller.use.by_meaning = true;
    if (!drives_the_command(thread)) caller.use.by = Use::By::Tests;
  }
  for (const auto hides_reads : rules_.hides_reads) {
    if (hidden_reads_.empty()) hidden_reads_ = hides_reads(process);
  }
  for (const auto role_of : rules_.role_of) {
    if (caller.role == Role::Other) caller.role = role_of(process);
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
  } else if (caller.role == Role::Transformer ||
             (caller.role == Role::Pool && way == Use::Way::List)) {
    use.by = Use::By::Toolchain;
  } else {
    use.by = Use::By::StartUp;
  }
  return use;
}

void Callers::observe(pid_t thread, std::string_view path) {
  for (const auto shows_incremental : rules_.shows_incremental) {
    if (shows_incremental(path)) caller_of(thread).use.incremental = true;
  }
  for (const auto phase_after : rules_.phase_after) phase_ = phase_after(phase_, path);
}

}  // namespace testwake::trace
