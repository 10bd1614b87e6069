// registry.toml as values. What the file leaves out is empty, or has its default.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "testwake/model/workspace.hpp"

namespace testwake {

inline constexpr std::string_view kRegistryFile = "registry.toml";

// A string, and the line that it stands on.
struct Written {
  std::string text;
  int line = 0;
};

// A table of keys for projects: `[packages.NAME]`, a glob's, or `[defaults]`.
struct RegistryEntry {
  Written name;
  // The keys that the table sets.
  Strings keys;
  std::optional<Written> path;
  std::optional<Written> type;
  // Empty text stands for `false`.
  std::optional<Written> test;
  std::optional<Written> build;
  // From the project's folder.
  std::optional<std::vector<Written>> outputs;
  std::vector<Written> depends_on;
  std::vector<Written> not_depends_on;
  std::vector<Written> inputs;
  bool always = false;
  bool cacheable = true;
  Strings locks;
  std::optional<double> timeout;
  std::optional<unsigned> retries;
  TraceSettings tracing;
  bool quarantined = false;
  // Whether it takes the place of the project that was discovered at its path.
  std::optional<bool> replaces;
};

// `[tasks.NAME]`.
struct RegistryTask {
  Written name;
  std::optional<Written> command;
  std::vector<Written> projects;
  std::optional<std::vector<Written>> after;
  // From each project's folder.
  std::optional<std::vector<Written>> outputs;
  std::optional<bool> cacheable;
};

// `[runs.NAME]`: one command that tests whichever of several projects need it.
struct RegistryRun {
  Written name;
  // With `{members}` where the file has `{paths}` or `{names}`.
  Written command;
  bool takes_names = false;
  std::vector<Written> projects;
  Written folder;
  std::string separator = " ";
};

struct EnvSettings {
  Strings ignore;
  std::optional<Strings> only;
};

struct CacheSettings {
  std::string name_space;
  std::uint64_t max_size = std::uint64_t{2} << 30U;
  double failure_seconds = 15 * 60;
  Written remote;
  double remote_timeout_seconds = 10;
  bool share_logs = false;
  bool share_outputs = false;
  std::vector<Written> trusted_keys;
};

struct Registry {
  // The file's text.
  std::string source;
  std::string base;
  Strings ignore;
  Strings shared;
  int shared_line = 0;
  bool discover = true;
  std::vector<Written> quarantine;
  EnvSettings env;
  CacheSettings cache;
  TraceSettings tracing;
  std::vector<RegistryEntry> entries;
  // The `[packages]` tables whose names are globs.
  std::vector<RegistryEntry> globs;
  // `[defaults]`, which has no name, and then each `[defaults.TYPE]`.
  std::vector<RegistryEntry> defaults;
  std::vector<RegistryRun> runs;
  std::vector<RegistryTask> tasks;
  // From the command line: more than tests are asked for, so what has only tasks is a project too.
  bool for_tasks = false;
};

// Throws Error as "registry.toml:LINE: message".
[[noreturn]] void fail_in_registry(int line, std::string_view message);

}  // namespace testwake
