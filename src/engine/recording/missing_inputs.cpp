#include "missing_inputs.hpp"

#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/model/project_index.hpp"
#include "testwake/tools/tasks.hpp"

namespace testwake::engine {
namespace {

// With more files than this of another project, a test uses that project.
constexpr size_t kMostFilesOfAProject = 8;

bool is_listed_with_ignored(const Project& project, const RepoPath& file) {
  return std::ranges::any_of(project.references, [&](const Reference& input) {
    return input.with_ignored &&
           (input.is_glob ? Glob(input.path).covers(file) : path::within(file, input.path));
  });
}

std::string own_build_of(const Session& session, const Project& project) {
  try {
    for (const auto& source : tools::task_sources(session.tree())) {
      if (const auto command = source->find(project.path, std::string(kBuildTask)).command)
        return one_line({*command}, project.path);
    }
  } catch (const Error& error) {
    log::debug(error.what());
  }
  return "";
}

// `build = false` says that it is not to be built.
bool has_build_setting(const Registry& registry, const Project& project) {
  return std::ranges::any_of(registry.entries, [&](const RegistryEntry& entry) {
    return entry.name.text == project.name && entry.build;
  });
}

}  // namespace

void note_missing_inputs(const Session& session, const Plan& plan, size_t action, Strings files,
                         Outcome& outcome) {
  const FileTree& tree = session.tree();
  const auto& projects = session.workspace->projects;
  const size_t own = plan.actions[action].project;
  std::vector<size_t> builds = plan.decisions[action].learned;
  std::erase_if(builds, [&](size_t build) { return plan.actions[build].project == own; });
  if (!builds.empty()) outcome.missing_edges[action] = std::move(builds);
  // Naming built files in `inputs` would not have them built.
  const bool has_producers = !plan.decisions[action].producers.empty();
  std::erase_if(files, [&](const RepoPath& file) {
    return !tree.has_file(file) && (has_producers || is_listed_with_ignored(projects[own], file));
  });
  if (files.empty()) return;

  const ProjectIndex index(projects);
  std::map<size_t, Strings> by_holder;
  Strings inputs;
  for (const auto& file : files) {
    const auto holders = index.around(file);
    const bool is_own = !holders.empty() && projects[holders.front()].path == projects[own].path;
    const bool is_held = is_own || (!holders.empty() && !projects[holders.front()].path.empty());
    (is_held ? by_holder[is_own ? own : holders.front()] : inputs).push_back(file);
  }
  const auto reached = session.graph.reached_from({own});
  for (const auto& [holder, held] : by_holder) {
    const Project& other = projects[holder];
    const auto made =
        std::ranges::find_if(held, [&](const RepoPath& file) { return !tree.has_file(file); });
    const bool may_build = made != held.end() && !other.build && plan.actions[action].is_test() &&
                           !path::name(*made).starts_with('.') &&
                           !has_build_setting(session.place.registry, other);
    const std::string build = may_build ? own_build_of(session, other) : "";
    if (!build.empty()) outcome.unbuilt.emplace(holder, UnbuiltFile{*made, build});
    const bool uses_project =
        holder != own && (made != held.end() || held.size() > kMostFilesOfAProject);
    if (uses_project && !reached[session.graph.exports_of(holder)])
      outcome.used_projects[action].push_back(holder);
    for (const auto& file : held) {
      const bool comes_with_edge = uses_project && !reached[session.graph.exports_of(holder)] &&
                                   !session.graph.is_ignored(file) &&
                                   !std::ranges::binary_search(other.test_only_files, file);
      if (tree.has_file(file) && !comes_with_edge) inputs.push_back(file);
    }
  }
  sort_unique(inputs);
  if (!inputs.empty()) outcome.undeclared_reads[action] = std::move(inputs);
}

}  // namespace testwake::engine
