#include "hidden_builds.hpp"

#include <fmt/core.h>

#include "../recording/member_reads.hpp"
#include "read_selection.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::engine {
namespace {

bool has_build(const Project& project) { return project.build.has_value(); }

bool loads_ignored_code(const FileTree& tree, const SeenRead& seen) {
  const RepoPath& file = seen.read.path;
  return seen.read.kind == Read::Kind::Content && seen.age <= kOldestRead && !seen.state.empty() &&
         is_code(file) && !tree.has_file(file) && tree.is_git_ignored(file);
}

}  // namespace

HiddenBuilds hidden_builds(const Session& session) {
  const auto& projects = session.workspace->projects;
  if (std::none_of(projects.begin(), projects.end(), has_build)) return {};
  const auto reads = local_trigger_reads(
      cache::store_folder(session.environment, session.request.working_folder), *session.workspace);
  const ProjectIndex index(projects);
  HiddenBuilds hidden;
  for (size_t at = 0; at < projects.size(); ++at) {
    if (!projects[at].tracing.trace || projects[at].tests.empty()) continue;
    std::vector<size_t> built;
    for (const auto& seen : reads[at]) {
      if (!loads_ignored_code(session.tree(), seen)) continue;
      const auto holders = index.around(seen.read.path);
      if (!holders.empty() && holders.front() != at && has_build(projects[holders.front()]))
        built.push_back(holders.front());
    }
    if (built.empty()) continue;
    sort_unique(built);
    const auto reached = session.graph.reached_from(std::vector{at});
    std::erase_if(built, [&](size_t other) {
      return session.graph.reaches(reached, path::any_file_in(projects[other].path),
                                   graph::InputGraph::Lockfiles::Narrowed);
    });
    if (!built.empty()) hidden[at] = std::move(built);
  }
  return hidden;
}

void select_by_hidden_builds(const HiddenBuilds& hidden, Plan& plan) {
  for (const auto& [project, built] : hidden) {
    for (const size_t other : built) {
      if (plan.decisions[project].selected || !plan.decisions[other].selected) continue;
      plan.decisions[project] = {
          .selected = true,
          .reason = Reason::stated(fmt::format("its tests were seen to load the build of {}",
                                               plan.workspace->projects[other].name))};
    }
  }
}

std::vector<Project> with_edges_to(const HiddenBuilds& hidden, std::vector<Project> projects) {
  for (const auto& [project, built] : hidden) {
    for (const size_t other : built)
      projects[project].edges.push_back({.project = other, .test_only = true, .declared = false});
  }
  return projects;
}

std::string hidden_builds_advice(const Workspace& workspace, size_t project,
                                 const std::vector<size_t>& built) {
  Strings names;
  for (const size_t other : built)
    names.push_back(formats::toml_string(workspace.projects[other].name));
  return fmt::format(
      "the tests of {} load what another project builds. They run every time, and other machines "
      "may miss them, until its table in {} has (`testwake init` writes a first one):\n"
      "  depends_on = [{}]",
      workspace.projects[project].name, kRegistryFile, text::join(names, ", "));
}

}  // namespace testwake::engine
