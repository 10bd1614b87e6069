#include "testwake/config/registry_reader.hpp"

#include <fmt/format.h>

#include "testwake/base/error.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/base/units.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/model/task.hpp"
#include "values.hpp"

namespace testwake::config {
namespace {

constexpr std::string_view kFormatVersion = "1";

TraceSettings read_tracing(const Node& value, TraceSettings tracing) {
  tracing.trace = boolean(value["trace"], tracing.trace);
  if (const auto reuse = string(value["reuse"])) {
    if (!text::is_one_of(reuse->text, {"auto", "off", "observe", "on"}))
      expected(value["reuse"], R"("auto", "off", "observe" or "on")");
    tracing.reuse = reuse->text == "on"     ? Reuse::On
                    : reuse->text == "auto" ? Reuse::Auto
                    : reuse->text == "off"  ? Reuse::Off
                                            : Reuse::Observe;
  }
  if (const auto unit = string(value["unit"])) {
    if (!text::is_one_of(unit->text, {"project", "file", "test"}))
      expected(value["unit"], R"("project", "file" or "test")");
    tracing.unit = unit->text == "file"   ? Unit::File
                   : unit->text == "test" ? Unit::Test
                                          : Unit::Project;
  }
  if (const Node& audit = value["audit"]; !audit.is_null()) {
    tracing.audit =
        audit.kind() == Node::Kind::Number ? std::strtod(audit.text().c_str(), nullptr) : -1;
    if (!(tracing.audit >= 0 && tracing.audit <= 1))
      expected(audit, "a share from 0 to 1, such as 0.02");
  }
  return tracing;
}

std::optional<std::vector<Written>> outputs(const Node& value) {
  return value.is_null() ? std::nullopt : std::optional(globs(value, true));
}

// `more_keys` are those that only this kind of table takes.
RegistryEntry read_entry(const Node& value, const TraceSettings& usual, Strings more_keys) {
  more_keys.insert(more_keys.end(), {"test", "build", "outputs", "depends_on", "not_depends_on",
                                     "inputs", "always", "cache", "locks", "timeout", "retries",
                                     "quarantine", "trace", "reuse", "unit", "audit"});
  table(value, more_keys);
  RegistryEntry entry{.name = {value.key(), value.line()},
                      .type = string(value["type"]),
                      .test = command(value["test"]),
                      .build = command(value["build"]),
                      .outputs = outputs(value["outputs"]),
                      .depends_on = list(value["depends_on"]),
                      .not_depends_on = list(value["not_depends_on"]),
                      .inputs = globs(value["inputs"], false),
                      .always = boolean(value["always"], false),
                      .cacheable = boolean(value["cache"], true),
                      .locks = texts(list(value["locks"])),
                      .timeout = duration(value["timeout"]),
                      .retries = count(value["retries"]),
                      .tracing = read_tracing(value, usual),
                      .quarantined = boolean(value["quarantine"], false)};
  for (const auto& item : value.items()) entry.keys.push_back(item.key());
  if (const auto folder = string(value["path"])) entry.path = as_path(*folder);
  if (value.has("replace")) entry.replaces = boolean(value["replace"], true);
  if (entry.timeout == 0.0) expected(value["timeout"], "longer than zero");
  return entry;
}

void read_packages(const Node& packages, Registry& registry) {
  if (!packages.is_null() && !packages.is_map()) expected(packages, "tables, as [packages.NAME]");
  for (const auto& value : packages.items()) {
    if (value.key().empty()) fail_in_registry(value.line(), "a package needs a name");
    if (value.has("path") || !Glob::has_wildcard(value.key())) {
      registry.entries.push_back(read_entry(value, registry.tracing, {"path", "type", "replace"}));
      continue;
    }
    RegistryEntry glob = read_entry(value, registry.tracing, {"type"});
    glob.name = as_glob(glob.name);
    registry.globs.push_back(std::move(glob));
  }
}

void read_defaults(const Node& defaults, Registry& registry) {
  if (defaults.is_null()) return;
  if (!defaults.is_map()) expected(defaults, "a table, as [defaults]");
  Node for_all = Node::map();
  for (const auto& value : defaults.items()) {
    if (!value.is_map()) for_all.set(value.key(), value);
  }
  registry.defaults.push_back(read_entry(for_all, registry.tracing, {}));
  for (const auto& value : defaults.items()) {
    if (value.is_map()) registry.defaults.push_back(read_entry(value, registry.tracing, {}));
  }
}

RegistryTask read_task(const Node& value) {
  if (value.key() == kTestTask) {
    fail_in_registry(value.line(),
                     "tests are not set in [tasks.test]. Give the command as `test` in [defaults] "
                     "or [packages.NAME], and what comes first as `build` or in [tasks.build]");
  }
  if (value.key().empty()) fail_in_registry(value.line(), "a task needs a name");
  table(value, {"command", "projects", "after", "outputs", "cache"});
  RegistryTask task{.name = {value.key(), value.line()},
                    .command = string(value["command"]),
                    .outputs = outputs(value["outputs"])};
  if (task.command && text::trim(task.command->text).empty())
    expected(value["command"], "a command in quotes");
  for (const auto& pattern : list(value["projects"])) {
    const bool negated = pattern.text.starts_with('!');
    const std::string plain = pattern.text.substr(negated ? 1 : 0);
    task.projects.push_back(
        {(negated ? "!" : "") + path::display(as_glob({plain, pattern.line}).text), pattern.line});
  }
  if (value.has("projects") && (task.projects.empty() || task.projects[0].text.starts_with('!')))
    expected(value["projects"],
             R"(a list that starts by taking projects, such as ["**", "!docs"])");
  if (value.has("after")) task.after = list(value["after"]);
  if (value.has("cache")) task.cacheable = boolean(value["cache"], true);
  return task;
}

bool ends_inside_quotes(std::string_view line) {
  char quote = 0;
  for (size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '\\' && quote != '\'') {
      ++at;
    } else if (line[at] == quote) {
      quote = 0;
    } else if (quote == 0 && (line[at] == '\'' || line[at] == '"')) {
      quote = line[at];
    }
  }
  return quote != 0;
}

void read_run_command(const Node& value, RegistryRun& run) {
  const std::string line = string(value)->text;
  run.takes_names = text::has(line, "{names}");
  if (run.takes_names == text::has(line, "{paths}") || text::has(line, "{members}")) {
    expected(value, "a command with either {paths} or {names}, for the projects to test");
  }
  const std::string_view placeholder = run.takes_names ? "{names}" : "{paths}";
  for (size_t at = line.find(placeholder); at != std::string::npos;
       at = line.find(placeholder, at + 1)) {
    if (!ends_inside_quotes(std::string_view(line).substr(0, at))) continue;
    fail_in_registry(value.line(),
                     fmt::format("{} is quoted for you; move it out of the quotes", placeholder));
  }
  run.command = {text::replace_all(line, placeholder, "{members}"), value.line()};
}

RegistryRun read_run(const Node& value) {
  table(value, {"command", "projects", "folder", "separator"});
  RegistryRun run{.name = {value.key(), value.line()}, .projects = globs(value["projects"], true)};
  if (!value.has("command") || run.projects.empty()) {
    fail_in_registry(value.line(),
                     fmt::format("the run '{}' needs a `command` and `projects`", value.key()));
  }
  read_run_command(value["command"], run);
  if (const auto folder = string(value["folder"])) run.folder = as_path(*folder);
  if (const auto separator = string(value["separator"])) run.separator = separator->text;
  // The shell would take what follows for another command, or for a comment.
  const bool splits = shell::commands("a" + run.separator + "b").size() != 1 ||
                      text::has(run.separator, "#") || ends_inside_quotes(run.separator);
  if (run.separator.empty() || splits) {
    expected(value["separator"], R"(shell text between two projects, such as "," or "'|'")");
  }
  return run;
}

EnvSettings read_env(const Node& value) {
  table(value, {"ignore", "only"});
  EnvSettings env{.ignore = texts(list(value["ignore"]))};
  if (value.has("only")) env.only = texts(list(value["only"]));
  return env;
}

CacheSettings read_cache(const Node& value) {
  table(value, {"namespace", "max_size", "failures", "remote", "remote_timeout", "share_logs",
                "share_outputs", "trusted_keys"});
  CacheSettings cache;
  cache.name_space = string(value["namespace"]).value_or(Written{}).text;
  cache.failure_seconds = duration(value["failures"]).value_or(cache.failure_seconds);
  cache.remote = string(value["remote"]).value_or(Written{});
  cache.remote_timeout_seconds =
      duration(value["remote_timeout"]).value_or(cache.remote_timeout_seconds);
  if (cache.remote_timeout_seconds == 0) expected(value["remote_timeout"], "longer than zero");
  cache.share_logs = boolean(value["share_logs"], false);
  cache.share_outputs = boolean(value["share_outputs"], false);
  cache.trusted_keys = list(value["trusted_keys"]);
  // It reads as "trust nobody", and would trust everybody.
  if (value.has("trusted_keys") && cache.trusted_keys.empty()) {
    expected(value["trusted_keys"], "a list of at least one key, or be left out");
  }
  if (value.has("max_size")) {
    const auto size = units::parse_size(value["max_size"].text());
    if (!size) expected(value["max_size"], R"(a size, such as "500MB" or "2GiB")");
    cache.max_size = *size;
  }
  return cache;
}

}  // namespace

Registry read_registry(std::string_view content) {
  const Node document = formats::read_toml(content, kRegistryFile);
  if (const Node& version = document["version"];
      !version.is_null() && version.text() != kFormatVersion) {
    fail_in_registry(version.line(),
                     fmt::format("this testwake reads version {} of the format; upgrade testwake",
                                 kFormatVersion));
  }
  table(document, {"version", "base", "ignore", "shared", "discover", "env", "cache", "packages",
                   "defaults", "runs", "tasks", "quarantine", "trace", "reuse", "unit", "audit"});
  Registry registry{.base = string(document["base"]).value_or(Written{}).text,
                    .ignore = texts(globs(document["ignore"], true)),
                    .shared = texts(globs(document["shared"], true)),
                    .shared_line = document["shared"].line(),
                    .quarantine = list(document["quarantine"]),
                    .env = read_env(document["env"]),
                    .cache = read_cache(document["cache"]),
                    .tracing = read_tracing(document, {})};
  read_packages(document["packages"], registry);
  read_defaults(document["defaults"], registry);
  const Node& runs = document["runs"];
  if (!runs.is_null() && !runs.is_map()) expected(runs, "tables, as [runs.NAME]");
  for (const auto& run : runs.items()) registry.runs.push_back(read_run(run));
  const Node& tasks = document["tasks"];
  if (!tasks.is_null() && !tasks.is_map()) expected(tasks, "tables, as [tasks.NAME]");
  for (const auto& task : tasks.items()) registry.tasks.push_back(read_task(task));
  // A glob, and a table without a path, speak of discovered projects.
  const bool lists_projects =
      !registry.entries.empty() && registry.globs.empty() &&
      std::ranges::all_of(registry.entries, [](const auto& each) { return each.path.has_value(); });
  registry.discover = boolean(document["discover"], !lists_projects);
  return registry;
}

}  // namespace testwake::config
