#include "testwake/model/plan.hpp"

namespace testwake {

const UnitResult* UnitPlan::find(std::string_view name) const {
  const auto found = std::partition_point(known.begin(), known.end(),
                                          [&](const UnitResult& unit) { return unit.name < name; });
  return found != known.end() && found->name == name ? &*found : nullptr;
}

bool Outputs::is_transparent() const {
  return !trace.empty() && std::all_of(state.begin(), state.end(),
                                       [](const StateFile& each) { return each.is_cache; });
}

const Project& Plan::project_of(size_t action) const {
  return workspace->projects[actions[action].project];
}

std::string Plan::name_of(size_t action) const {
  const bool has_several_tasks =
      action < goals && (is_suite ? action + 1 : goals) > workspace->projects.size();
  return project_of(action).name + (has_several_tasks ? '#' + actions[action].task : "");
}

std::string Plan::title_of(size_t action) const {
  const Action& own = actions[action];
  const std::string& name = project_of(action).name;
  if (!own.builds_members) return own.task + " of " + (name == "." ? "the root" : name);
  const RepoPath& folder = own.commands.front().folder;
  return own.task + " of the workspace" + (folder.empty() ? "" : " in " + folder);
}

std::optional<double> SpentBudget::caught_share() const {
  if (past_failures < kFewestFailures) return std::nullopt;
  return static_cast<double>(caught_failures) / static_cast<double>(past_failures);
}

bool Outcome::has_written(std::string_view file) const {
  auto places = path::ancestors(file);
  places.push_back(file);
  return std::any_of(places.begin(), places.end(), [&](std::string_view place) {
    return !place.empty() && std::binary_search(written.begin(), written.end(), place);
  });
}

// The adapters' plug-ins work this out too: the first six hex digits of the SHA-256.
unsigned UnitShare::owner_of(std::string_view file_or_name) const {
  if (const auto found = owners.find(file_or_name); found != owners.end()) return found->second;
  return std::stoul(Digest::of(file_or_name).hex().substr(0, 6), nullptr, 16) % shard.count + 1;
}

}  // namespace testwake
