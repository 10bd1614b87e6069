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
                  .test_files = R"((?:^|/)test_[^/]*\.py$|_test\.py$)"},
      .reads = python::reads(),
      .programs = python::programs(),
      .installation = python::install_rules(),
  };
}

}  // namespace testwake::tools
