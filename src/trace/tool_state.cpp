#include "testwake/trace/tool_state.hpp"

#include "testwake/base/files.hpp"

namespace testwake::trace {
namespace {

bool has_state_name(std::string_view name) {
  return text::is_one_of(
             name, {".git",        "node_modules", "__pycache__",  ".pytest_cache", ".mypy_cache",
                    ".ruff_cache", ".hypothesis",  ".tox",         ".nox",          ".venv",
                    ".gradle",     ".dart_tool",   ".build",       ".turbo",        ".nx",
                    ".yarn",       ".nyc_output",  ".eslintcache", ".coverage",     "Cargo.lock",
                    "uv.lock",     "pubspec.lock", "go.work.sum"}) ||
         name.starts_with(".coverage.") || name.starts_with(".pnp.") ||
         name.ends_with(".egg-info") || name.ends_with(".tsbuildinfo");
}

// `build` and `target` may as well hold generated inputs, so the folder has to show whose it is.
bool is_build_folder(std::string_view name, const std::string& on_disk) {
  const auto has = [&](std::string_view file) { return files::is_file(path::join(on_disk, file)); };
  if (name == "target" && (has("../Cargo.toml") || has("../pom.xml"))) return true;
  if (name == "build" &&
      (has("../CMakeLists.txt") || has("../build.gradle") || has("../build.gradle.kts"))) {
    return true;
  }
  if (text::is_one_of(name, {"bin", "obj"}) && has("../obj/project.assets.json")) return true;
  // A command may remove CMake's cache to configure afresh, and keep the rest.
  return files::is_folder(on_disk) &&
         (has("CACHEDIR.TAG") || has("pyvenv.cfg") || has("CMakeCache.txt") ||
          has("CMakeFiles/cmake.check_cache"));
}

}  // namespace

bool is_tool_state(const FileTree& tree, std::string_view path, const std::string& on_disk) {
  if (tree.has_file(path) || tree.has_folder(path)) return false;
  return has_state_name(path::name(path)) || is_build_folder(path::name(path), on_disk);
}

bool is_toolchain_file(std::string_view name) {
  for (const auto* start :
       {"tsconfig", "jsconfig", "vitest.", "vite.config.", "jest.config.", "requirements"}) {
    if (name.starts_with(start)) return true;
  }
  return name.ends_with(".lock") || name.ends_with("proj") ||
         text::is_one_of(
             name, {"package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml",
                    "pnpm-workspace.yaml", ".npmrc", "Cargo.toml", "go.mod", "go.sum", "go.work",
                    "go.work.sum", "pyproject.toml", "setup.py", "setup.cfg", "uv.toml", "pom.xml",
                    "pubspec.yaml", "Package.swift", ".gitignore"});
}

}  // namespace testwake::trace
