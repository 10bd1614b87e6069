#include "parts.hpp"

namespace testwake::tools {

Tool python_tool() {
  return {
      .ecosystem = python::ecosystem(),
      .lockfiles = python::lockfiles(),
      .runners = {python::pytest_runner()},
      .adapters = {python::pytest_adapter()},
      .scripts = {.extensions = {".py"},
                  .task_files = {{{"nox"}, {"noxfile.py"}},
                                 {{"tox"}, {"tox.ini", "tox.toml", "pyproject.toml"}},
                                 {{"hatch", "pdm", "poe", "pixi"}, {"pyproject.toml"}}}},
  };
}

}  // namespace testwake::tools
