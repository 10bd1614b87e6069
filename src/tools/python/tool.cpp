#include "parts.hpp"

namespace testwake::tools {

Tool python_tool() {
  return {
      .ecosystem = python::ecosystem(),
      .tasks = {python::open_tasks},
      .lockfiles = python::lockfiles(),
      .runners = {python::pytest_runner()},
      .adapters = {python::pytest_adapter()},
      .scripts = {.extensions = {".py"},
                  .task_files = {{{"nox"}, {"noxfile.py"}},
                                 {{"tox"}, {"tox.ini", "tox.toml", "pyproject.toml", "setup.cfg"}},
                                 {{"pipenv"}, {"Pipfile"}},
                                 {{"hatch", "pdm", "poe", "pixi"}, {"pyproject.toml"}}}},
      .launching = python::launching(),
      .sources = {.extensions = {".py", ".pyi"},
                  .settings = {"pyvenv.cfg", "pytest.ini", ".pytest.ini", "pytest.toml",
                               ".pytest.toml", "tox.ini"},
                  .test_files = R"((?:^|/)test_[^/]*\.py$|_test\.py$)",
                  .computed_import =
                      R"(\b(?:import_module|__import__|run_path|run_module))"
                      R"(\(\s*(?:[^'"\s)]|['"][^'"\n]*['"]\s*[+%.])|\bspec_from_file_location\()"},
      .reads = python::reads(),
      .programs = python::programs(),
      .installation = python::install_rules(),
  };
}

}  // namespace testwake::tools
