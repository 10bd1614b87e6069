#include "parts.hpp"

namespace testwake::tools::python {
namespace {

// Without scripts, bytecode and editable installs' pointers, which all hold absolute paths.
std::string portable_record(const std::string& record) {
  std::string kept;
  for (const auto line : text::lines(record)) {
    const auto file = line.substr(0, line.find(','));
    if (file.starts_with("../") || file.ends_with(".pyc") || file.ends_with(".pth") ||
        text::has(file, ".dist-info/") || text::has(file, "__editable__")) {
      continue;
    }
    kept.append(line).push_back('\n');
  }
  return kept;
}

Digest python_packages(Disk& disk, const std::string& folder) {
  Hasher hasher;
  for (const auto& name : files::names_in(folder)) {
    if (name == "__pycache__") continue;
    const std::string place = path::join(folder, name);
    hasher.field(name);
    if (name.ends_with(".dist-info")) {
      hasher.field(disk.digest_of(place + "/RECORD", portable_record).raw());
    } else if (name.ends_with(".py") || name.ends_with(".pth")) {
      const auto portable = [&](const std::string& text) {
        return text::replace_all(text, disk.top, "");
      };
      hasher.field(disk.digest_of(place, portable).raw());
    }
  }
  return hasher.finish();
}

Digest virtual_environment(Disk& disk, const std::string& folder) {
  const auto settings = files::read(folder + "/pyvenv.cfg");
  if (!settings) return {};
  Hasher hasher;
  for (const auto line : text::lines(*settings)) {
    if (line.starts_with("version")) hasher.field(line);
  }
  for (const auto& version : files::names_in(folder + "/lib")) {
    hasher.field(
        disk.once(path::join(folder + "/lib", version + "/site-packages"), python_packages).raw());
  }
  return hasher.finish();
}

bool is_python(std::string_view name) {
  const auto stem = name.substr(0, name.find_first_of("0123456789"));
  return text::is_one_of(stem, {"python", "pypy"}) && !text::has(name, "-");
}

Answer environment_of_manager(const std::string& output) {
  return {.needs = {std::string(text::trim(output)) + "/bin/python"}};
}

}  // namespace

ProgramRules programs() {
  return {
      .known = {{.matches = is_python,
                 .version_arguments =
                     {"-c", "import sys; print(repr(sys.version)); print('\\n'.join(sys.path))"},
                 .read_answer = version_and_folders,
                 .always_ask = true,
                 .is_never_built = true},
                {.names = {"poetry"},
                 .version_arguments = {"env", "info", "--path"},
                 .read_answer = environment_of_manager,
                 .always_ask = true},
                {.names = {"pipenv"},
                 .version_arguments = {"--venv"},
                 .read_answer = environment_of_manager,
                 .always_ask = true},
                {.names = {"tox"}, .is_script = true, .is_optional_in = tox::is_discovered_call},
                {.names = {"pytest"}, .needs_behind_shim = {"python3"}, .is_script = true},
                {.names = {"uv"}}},
      .version_files = {"poetry.lock", "Pipfile"}};
}

InstallRules install_rules() {
  return {.toolchain = {"python3"},
          .program = "uv",
          .packages_beside =
              [](Disk& disk, const std::string& folder) {
                return disk.once(folder + "/.venv", virtual_environment);
              },
          .packages_in =
              [](Disk& disk, const std::string& folder) {
                return folder.ends_with("-packages") ? disk.once(folder, python_packages)
                                                     : Digest();
              },
          .lockfiles = {"uv.lock"},
          .uninstalled = uninstalled};
}

}  // namespace testwake::tools::python
