#include "testwake/config/registry_reader.hpp"

#include <fmt/core.h>

#include "testwake/base/error.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/base/units.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::config {
namespace {

using formats::Node;

constexpr std::string_view kFormatVersion = "1";

[[noreturn]] void expected(const Node& value, std::string_view what) {
  fail_in_registry(value.line(), fmt::format("`{}` must be {}", value.key(), what));
}

// A table whose keys are all known.
const Node& table(const Node& value, const Strings& keys) {
  if (!value.is_null() && !value.is_map()) expected(value, "a table");
  for (const auto& item : value.items()) {
    if (contains(keys, item.key())) continue;
    const std::string hint = text::suggestion(item.key(), keys);
    fail_in_registry(
        item.line(),
        fmt::format("unknown key '{}'.{}", item.key(),
                    hint.empty() ? " The keys here are " + text::join(keys, ", ") : hint));
  }
  return value;
}

Written written(const Node& value) {
  if (value.text().find('\0') != std::string::npos) {
    fail_in_registry(value.line(), "a string holds a NUL character; remove it");
  }
  return {value.text(), value.line()};
}

std::optional<Written> string(const Node& value) {
  if (value.is_null()) return std::nullopt;
  if (!value.is_string()) expected(value, "a string in quotes");
  return written(value);
}

bool boolean(const Node& value, bool otherwise) {
  if (value.is_null()) return otherwise;
  if (value.kind() != Node::Kind::Bool) expected(value, "true or false, without quotes");
  return value.is_true();
}

std::vector<Written> list(const Node& value) {
  constexpr std::string_view kShape = R"(a list of strings, such as ["a", "b"])";
  if (!value.is_null() && !value.is_list()) expected(value, kShape);
  std::vector<Written> found;
  for (const auto& item : value.items()) {
    if (!item.is_string() || item.text().empty()) expected(value, kShape);
    found.push_back(written(item));
  }
  return found;
}

Strings texts(const std::vector<Written>& items) {
  Strings found;
  for (const auto& item : items) found.push_back(item.text);
  return found;
}

Written as_path(Written path) {
  const std::string slashed = text::replace_all(path.text, "\\", "/");
  if (slashed.starts_with('/') || slashed.find(":/") == 1) {
    fail_in_registry(path.line, fmt::format("'{}' is absolute; write it from the folder of {}",
                                            path.text, kRegistryFile));
  }
  path.text = path::join("", slashed);
  return path;
}

std::vector<Written> globs(const Node& value, bool may_negate) {
  std::vector<Written> found;
  for (const auto& item : list(value)) {
    const bool negated = item.text.starts_with('!');
    if (negated && !may_negate) {
      fail_in_registry(item.line, fmt::format("`{}` only adds files; remove the '!'", value.key()));
    }
    Written glob = as_path({item.text.substr(negated ? 1 : 0), item.line});
    if (glob.text.empty()) glob.text = "**";
    try {
      Glob{glob.text};
    } catch (const Error& error) {
      fail_in_registry(item.line, error.what());
    }
    found.push_back({(negated ? "!" : "") + glob.text, glob.line});
  }
  return found;
}

std::optional<double> duration(const Node& value) {
  if (value.is_null()) return std::nullopt;
  const auto seconds = units::parse_seconds(value.text());
  if (!seconds) expected(value, R"(a duration, such as "90s" or "10m")");
  return seconds;
}

std::optional<unsigned> count(const Node& value) {
  if (value.is_null()) return std::nullopt;
  if (value.kind() != Node::Kind::Number || value.text().size() > 3 ||
      value.text().find_first_not_of("0123456789") != std::string::npos) {
    expected(value, "a whole number from 0 to 999");
  }
  return std::stoi(value.text());
}

std::optional<Written> command(const Node& value) {
  if (value.is_null()) return std::nullopt;
  if (value.is_false()) return Written{"", value.line()};
  // A blank command would pass without testing anything.
  if (!value.is_string() || text::trim(value.text()).empty()) {
    expected(value, "a command in quotes, or false");
  }
  return written(value);
}

TraceSettings read_tracing(const Node& value, TraceSettings tracing) {
  tracing.trace = boolean(value["trace"], tracing.trace);
  if (const auto reuse = string(value["reuse"])) {
    if (!text::is_one_of(reuse->text, {"off", "observe", "on"}))
      expected(value["reuse"], R"("off", "observe" or "on")");
    tracing.reuse = reuse->text == "on"    ? Reuse::On
                    : reuse->text == "off" ? Reuse::Off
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

RegistryEntry read_entry(const Node& value, const TraceSettings& usual) {
  table(value, {"path", "type", "test", "build", "depends_on", "inputs", "always", "cache", "locks",
                "timeout", "retries", "quarantine", "trace", "reuse", "unit", "audit"});
  if (value.key().empty()) fail_in_registry(value.line(), "a package needs a name");
  RegistryEntry entry{.name = {value.key(), value.line()},
                      .type = string(value["type"]),
                      .test = command(value["test"]),
                      .build = command(value["build"]),
                      .depends_on = list(value["depends_on"]),
                      .inputs = globs(value["inputs"], false),
                      .always = boolean(value["always"], false),
                      .cacheable = boolean(value["cache"], true),
                      .locks = texts(list(value["locks"])),
                      .timeout = duration(value["timeout"]),
                      .retries = count(value["retries"]),
                      .tracing = read_tracing(value, usual)};
  if (const auto folder = string(value["path"])) entry.path = as_path(*folder);
  if (entry.timeout == 0.0) expected(value["timeout"], "longer than zero");
  return entry;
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
                   "runs", "quarantine", "trace", "reuse", "unit", "audit"});
  Registry registry{.base = string(document["base"]).value_or(Written{}).text,
                    .ignore = texts(globs(document["ignore"], true)),
                    .shared = texts(globs(document["shared"], true)),
                    .shared_line = document["shared"].line(),
                    .quarantine = list(document["quarantine"]),
                    .env = read_env(document["env"]),
                    .cache = read_cache(document["cache"]),
                    .tracing = read_tracing(document, {})};
  const Node& packages = document["packages"];
  if (!packages.is_null() && !packages.is_map()) expected(packages, "tables, as [packages.NAME]");
  for (const auto& entry : packages.items()) {
    registry.entries.push_back(read_entry(entry, registry.tracing));
    if (boolean(entry["quarantine"], false))
      registry.quarantine.push_back(registry.entries.back().name);
  }
  const Node& runs = document["runs"];
  if (!runs.is_null() && !runs.is_map()) expected(runs, "tables, as [runs.NAME]");
  for (const auto& run : runs.items()) registry.runs.push_back(read_run(run));
  registry.discover = boolean(document["discover"], registry.entries.empty());
  return registry;
}

}  // namespace testwake::config
