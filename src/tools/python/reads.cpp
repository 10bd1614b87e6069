#include "../common/units/job_file.hpp"
#include "parts.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::python {
namespace {

// With fresh bytecode, Python only probes the source that it stands for.
std::optional<std::string> source_of_bytecode(std::string_view file, std::string_view top) {
  if (!file.ends_with(".pyc")) return std::nullopt;
  auto folder = path::parent(file);
  if (path::name(folder) == "__pycache__") {
    folder = path::parent(folder);
  } else {
    // PYTHONPYCACHEPREFIX holds a copy of the source's whole path.
    const size_t start = folder.rfind(top);
    if (start == 0 || start == std::string_view::npos || !text::has(file, ".cpython-"))
      return std::nullopt;
    folder.remove_prefix(start);
  }
  const auto name = path::name(file);
  return path::join(folder, name.substr(0, name.find('.'))) + ".py";
}

std::optional<Use> as_package_manager(const Process& process) {
  if (process.program.starts_with("python") &&
      text::is_one_of(process.script(), {"poetry", "pdm", "hatch", "pipenv"}))
    return Use{.by = Use::By::Toolchain};
  return std::nullopt;
}

// Python lists its packages before it loads the adapter, which could only then send the mark
// `runtime`. So a process that is sure to load it counts as having sent that from its start.
std::optional<Use> as_runtime_with_adapter(const Process& process) {
  static const Pattern loads_adapter(R"(^(?:python|pypy)3\.(?:[89]|\d\d))");
  // Any option before the script or module, such as -I, may keep it from that.
  static const Pattern plain_start(R"(^[^\x00]*\x00(?:-[BbOqu]+\x00)*(?:[^-]|-[mc]))");
  if (!process.program.starts_with("py") || !loads_adapter.found_in(process.program) ||
      !plain_start.found_in(process.command_line))
    return std::nullopt;
  const auto job = process.variable(kJobVariable);
  const std::string folders = process.variable("PYTHONPATH").value_or("") + ':';
  if (!job || !folders.starts_with(path::join(*job, "python:"))) return std::nullopt;
  return Use{.by_meaning = true};
}

// tox lists and empties this folder whenever it starts.
bool is_tox_log(std::string_view folder) {
  return path::name(folder) == "log" &&
         files::is_file(path::join(path::parent(folder), ".tox-info.json"));
}

}  // namespace

ReadRules reads() {
  return {
      .installed = {".tox", ".nox", ".venv", "uv.lock", "*.egg-info"},
      .caches = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"},
      .products = {".coverage", ".coverage.*"},
      .marked_folders = {{"", "pyvenv.cfg", ToolState::Installed}},
      .caches_among_packages = {"__pycache__", ".pytest_cache"},
      .named_caches = {"__pycache__", "pip", "uv"},
      .compile_caches = {"/__pycache__/"},
      .left_out_of_inputs = {"__pycache__"},
      .marks_of_left_out = {"pyvenv.cfg"},
      .toolchain_files = {"requirements*", "pyproject.toml", "setup.py", "setup.cfg", "uv.toml"},
      .drivers = {"uv"},
      .as_driver = {as_package_manager, as_runtime_with_adapter},
      .source_of = {source_of_bytecode},
      .is_bookkeeping = {is_tox_log},
      .meanings = meanings()};
}

}  // namespace testwake::tools::python
