#include <unistd.h>

#include "adapter.hpp"
#include "job_file.hpp"
#include "shim.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/platform.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools {
namespace {

void put_in_place_of(std::string_view program, const std::string& folder) {
  const std::string link = path::join(folder, program);
  files::make_folders(folder);
  if (platform::own_program().empty() ||
      symlink(platform::own_program().c_str(), link.c_str()) != 0)
    throw Error("testwake cannot act as a shim for " + std::string(program));
}

}  // namespace

const std::vector<Adapter>& adapters() {
  static const std::vector<Adapter> rows = [] {
    std::vector<Adapter> all;
    for (const Tool& tool : all_tools())
      all.insert(all.end(), tool.adapters.begin(), tool.adapters.end());
    return all;
  }();
  return rows;
}

void unpack_plugins(std::span<const Plugin> plugins, const std::string& folder) {
  for (const auto& [name, content] : plugins)
    files::write_atomically(path::join(folder, name), content);
}

void lead_search_path(const std::string& variable, const std::string& folder,
                      process::ShellRun& run) {
  const std::string& rest = run.environment.get(variable);
  run.environment.set(variable, rest.empty() ? folder : folder + ':' + rest);
  // With other characters, it would depend on the quotes around the assignment.
  if (shell::quote(folder) != folder) return;
  run.line =
      Pattern("((?:^|[\\s;&(])" + variable + "=)(\\S)").replace(run.line, "\\1" + folder + ":\\2");
}

void hand_over(const UnitJob& job, const Strings& chosen, const std::string& folder,
               process::ShellRun& run) {
  write_job(job, folder);
  run.environment.set(std::string(kJobVariable), folder);
  const std::string programs = path::join(folder, "bin");
  for (const auto& adapter : adapters()) {
    if (!contains(chosen, adapter.name)) continue;
    if (adapter.join != nullptr) adapter.join(folder, run);
    if (!adapter.program.empty()) put_in_place_of(adapter.program, programs);
  }
  if (files::is_folder(programs)) lead_search_path("PATH", programs, run);
}

Strings outliner_for(const std::string& reader, const std::string& folder) {
  try {
    for (const auto& adapter : adapters()) {
      if (adapter.outliner == nullptr) continue;
      Strings command = adapter.outliner(reader, path::join(folder, adapter.name));
      if (!command.empty()) return command;
    }
  } catch (const Error& error) {
    log::debug(error.what());
  }
  return {};
}

std::optional<int> run_as_shim(const Strings& arguments, const Environment& environment) {
  for (const auto& adapter : adapters()) {
    if (adapter.program.empty() || adapter.program != path::name(arguments.front())) continue;
    ShimContext shim(environment);
    return shim.has_job() ? adapter.run_as_shim(shim, arguments) : shim.exec_real(arguments);
  }
  return std::nullopt;
}

}  // namespace testwake::tools
