#include "testwake/ci/systems.hpp"

#include "system_table.hpp"
#include "testwake/base/text.hpp"
#include "testwake/base/variable_list.hpp"

namespace testwake::ci {
namespace {

std::string first_set(const Environment& environment, std::string_view names) {
  for (const auto name : text::words(names)) {
    if (!environment.get(name).empty()) return environment.get(name);
  }
  return "";
}

bool is_running(const System& system, const Environment& environment) {
  const auto markers = text::words(system.marker);
  return std::any_of(markers.begin(), markers.end(),
                     [&](std::string_view name) { return environment.is_on(name); });
}

std::string without_prefix(const std::string& name, std::string_view prefix) {
  return name.starts_with(prefix) ? name.substr(prefix.size()) : name;
}

}  // namespace

Event event_of(const Environment& environment) {
  Event event{.in_ci = environment.is_on("CI")};
  for (const System& system : systems()) {
    if (!system.is_ci || !is_running(system, environment)) continue;
    event = {true, first_set(environment, system.target), first_set(environment, system.branch),
             first_set(environment, system.default_branch)};
    if (system.read_more != nullptr) system.read_more(environment, event);
    event.target = without_prefix(event.target, "refs/heads/");
    event.branch = without_prefix(without_prefix(event.branch, "refs/heads/"), "origin/");
    if (!event.target.empty()) event.branch.clear();
    break;
  }
  return event;
}

std::vector<std::string_view> job_variables(const Environment& environment) {
  std::vector<std::string_view> names;
  for (const System& system : systems()) {
    if (is_running(system, environment)) {
      add_listed_variables(system.own, environment, Families::Match, names);
      add_listed_variables(system.of_image, environment, Families::Match, names);
    } else if (!system.has_common_names) {
      add_listed_variables(system.own, environment, Families::Skip, names);
    }
  }
  sort_unique(names);
  return names;
}

std::vector<std::string_view> shard_variables(const Environment& environment) {
  std::vector<std::string_view> names;
  for (const System& system : systems()) {
    const ShardVariables& shard = system.shard;
    if (environment.get(shard.index).empty() || environment.get(shard.count) == "1") continue;
    names.insert(names.end(), {shard.index, shard.count});
  }
  return names;
}

std::vector<std::string_view> variable_lists() {
  std::vector<std::string_view> lists;
  for (const System& system : systems()) lists.insert(lists.end(), {system.own, system.of_image});
  return lists;
}

}  // namespace testwake::ci
