#include "settings.hpp"

#include <fmt/format.h>

#include "testwake/base/glob.hpp"

namespace testwake::graph {
namespace {

void overlay(RegistryEntry& settings, const RegistryEntry& layer) {
  const auto take = [&](std::string_view key, auto& to, const auto& from) {
    if (contains(layer.keys, key)) to = from;
  };
  const auto add = [](auto& to, const auto& from) {
    to.insert(to.end(), from.begin(), from.end());
  };
  take("type", settings.type, layer.type);
  take("test", settings.test, layer.test);
  take("build", settings.build, layer.build);
  take("outputs", settings.outputs, layer.outputs);
  take("always", settings.always, layer.always);
  take("cache", settings.cacheable, layer.cacheable);
  take("timeout", settings.timeout, layer.timeout);
  take("retries", settings.retries, layer.retries);
  take("quarantine", settings.quarantined, layer.quarantined);
  take("trace", settings.tracing.trace, layer.tracing.trace);
  take("reuse", settings.tracing.reuse, layer.tracing.reuse);
  take("unit", settings.tracing.unit, layer.tracing.unit);
  take("audit", settings.tracing.audit, layer.tracing.audit);
  add(settings.depends_on, layer.depends_on);
  add(settings.not_depends_on, layer.not_depends_on);
  add(settings.inputs, layer.inputs);
  add(settings.locks, layer.locks);
}

// A glob that matches just this path.
std::string as_glob(std::string_view folder) {
  std::string glob;
  for (const char letter : folder) {
    const bool is_special = text::has("*?[{", {&letter, 1});
    glob += is_special ? fmt::format("[{}]", letter) : std::string(1, letter);
  }
  return glob;
}

}  // namespace

bool is_matched(const std::string& pattern, const Project& project) {
  if (project.name == pattern || path::display(project.path) == pattern) return true;
  if (!Glob::has_wildcard(pattern)) return false;
  const Glob glob(pattern);
  return glob.matches(project.name) || glob.matches(project.path);
}

std::vector<bool> matched_by(const std::vector<Written>& patterns,
                             const std::vector<const Project*>& projects) {
  std::vector<bool> listed(projects.size());
  for (const auto& written : patterns) {
    const bool negated = written.text.starts_with('!');
    const std::string pattern = written.text.substr(negated ? 1 : 0);
    bool found = false;
    for (size_t at = 0; at < projects.size(); ++at) {
      if (!is_matched(pattern, *projects[at])) continue;
      listed[at] = !negated;
      found = true;
    }
    if (found) continue;
    Strings known;
    for (const Project* each : projects) known.insert(known.end(), {each->name, each->path});
    fail_in_registry(written.line, fmt::format("'{}' matches no project's path or name.{}", pattern,
                                               text::suggestion(pattern, known)));
  }
  return listed;
}

RegistryEntry settings_of(const Registry& registry, const Project& project,
                          const RegistryEntry* own) {
  RegistryEntry settings{.tracing = registry.tracing};
  for (const auto& defaults : registry.defaults) {
    const std::string& type = defaults.name.text;
    if (type.empty() || contains(project.types, type)) overlay(settings, defaults);
  }
  for (const auto& glob : registry.globs) {
    if (is_matched(glob.name.text, project)) overlay(settings, glob);
  }
  if (own != nullptr) overlay(settings, *own);
  return settings;
}

const RegistryEntry* table_of(const Registry& registry, const Project& project) {
  for (const auto& entry : registry.entries) {
    if (entry.name.text == project.name) return &entry;
  }
  return nullptr;
}

bool is_set_for(const Registry& registry, const Project& project, std::string_view key) {
  const RegistryEntry* own = table_of(registry, project);
  return (own != nullptr && contains(own->keys, key)) ||
         std::ranges::any_of(registry.globs, [&](const RegistryEntry& glob) {
           return contains(glob.keys, key) && is_matched(glob.name.text, project);
         });
}

Strings outputs_in(const RepoPath& folder, const std::vector<Written>& outputs) {
  Strings globs;
  for (const auto& output : outputs) {
    const bool negated = output.text.starts_with('!');
    const std::string glob = path::join(as_glob(folder), output.text.substr(negated ? 1 : 0));
    if (glob.empty() || path::leaves_root(glob)) {
      fail_in_registry(output.line,
                       fmt::format("from {}, the output '{}' is not inside the workspace. Write it "
                                   "from the project's folder",
                                   path::display(folder), output.text));
    }
    globs.push_back((negated ? "!" : "") + glob);
  }
  return globs;
}

}  // namespace testwake::graph
