#include "testwake/trace/tool_state.hpp"

#include "testwake/base/files.hpp"

namespace testwake::trace {
namespace {

ToolState state_by_name(std::string_view name) {
  if (text::is_one_of(name, {"node_modules", ".tox", ".nox", ".venv", ".yarn", "Cargo.lock",
                             "uv.lock", "pubspec.lock", "go.work.sum"}) ||
      name.starts_with(".pnp.") || name.ends_with(".egg-info")) {
    return ToolState::Installed;
  }
  if (text::is_one_of(name, {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache",
                             ".hypothesis", ".turbo", ".nx", ".eslintcache"})) {
    return ToolState::Cache;
  }
  if (text::is_one_of(name, {".nyc_output", ".coverage"}) || name.starts_with(".coverage.") ||
      name.ends_with(".tsbuildinfo")) {
    return ToolState::Product;
  }
  return text::is_one_of(name, {".git", ".gradle", ".dart_tool", ".build"}) ? ToolState::Other
                                                                            : ToolState::None;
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

ToolState tool_state_of(const FileTree& tree, std::string_view path, const std::string& on_disk) {
  if (tree.has_file(path) || tree.has_folder(path)) return ToolState::None;
  const ToolState named = state_by_name(path::name(path));
  if (named != ToolState::None || !is_build_folder(path::name(path), on_disk)) return named;
  return files::is_file(path::join(on_disk, "pyvenv.cfg")) ? ToolState::Installed
                                                           : ToolState::Other;
}

bool is_cache_among_packages(std::string_view name) {
  return text::is_one_of(name, {".cache", ".tmp", ".vite", ".vite-temp", "__pycache__"});
}

bool is_in_outside_cache(std::string_view file) {
  const auto folders = path::ancestors(file);
  const auto is_named = [](std::string_view folder) {
    return text::is_one_of(path::name(folder),
                           {".cache", ".npm", "go-build", "telemetry", "__pycache__"});
  };
  return std::any_of(folders.begin(), folders.end(), is_named);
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
