// What the names of functions say about the paths that they take, in all languages at once.
#pragma once

#include "testwake/base/text.hpp"

namespace testwake::sources {

inline bool is_path_library(std::string_view name) {
  return text::is_one_of(name, {"path", "filepath", "Path", "Paths", "PathBuf", "File", "Pathname",
                                "posix", "pathlib", "p"});
}

inline bool joins(std::string_view name) {
  return text::is_one_of(name, {"join", "Join", "joinpath", "resolve", "Combine", "Path",
                                "PurePath", "File", "push", "appendingPathComponent"});
}

inline bool keeps_path(std::string_view name) {
  return text::is_one_of(
      name, {"abspath",  "realpath",    "normpath",  "normalize",       "absolute",     "Abs",
             "Clean",    "str",         "FromSlash", "fileURLToPath",   "canonicalize", "unwrap",
             "expect",   "to_path_buf", "as_posix",  "toAbsolutePath",  "GetFullPath",  "clone",
             "pathname", "path",        "ancestors", "getAbsoluteFile", "toString",     "toPath"});
}

inline bool steps_up(std::string_view name) {
  return text::is_one_of(
      name, {"parent", "dirname", "Dir", "getParent", "parent_path", "GetDirectoryName",
             "deletingLastPathComponent", "getParentFile", "pop"});
}

inline bool starts_shell(std::string_view name) {
  return text::is_one_of(
      name, {"exec", "execSync", "execaCommand", "system", "run", "call", "Popen", "popen",
             "check_call", "check_output", "spawn", "spawnSync", "sh", "execa", "execaSync",
             "execFile", "execFileSync", "Command"});
}

inline bool gives_working_folder(std::string_view name) {
  return text::is_one_of(name, {"cwd", "getcwd", "current_dir", "Getwd", "pwd", "current_path",
                                "GetCurrentDirectory"});
}

// It takes a folder's path as text, and opens nothing below it.
inline bool only_compares(std::string_view name) {
  return text::is_one_of(
      name,
      {"relative",     "relative_to", "is_relative_to", "relpath",     "Rel",       "relativize",
       "strip_prefix", "startsWith",  "startswith",     "starts_with", "HasPrefix", "TrimPrefix",
       "replace",      "replaceAll",  "includes",       "length",      "len",       "name",
       "basename",     "exists",      "existsSync",     "is_dir",      "isdir",     "print",
       "log",          "toBe",        "toEqual",        "equal"});
}

// A bare ".." is mostly text. Given to a function or a variable of such a name, it is a folder.
inline bool suggests_folder(std::string_view name) {
  const std::string lower = text::lower(name);
  const auto has = [&](std::string_view part) { return text::has(lower, part); };
  return has("dir") || has("walk") || has("glob") || has("cwd") || has("root") || has("repo") ||
         has("folder") || has("tree") || lower == "base";
}

}  // namespace testwake::sources
