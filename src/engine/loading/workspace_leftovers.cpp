#include "workspace_leftovers.hpp"

#include "testwake/base/glob.hpp"
#include "testwake/graph/assemble.hpp"
#include "testwake/model/project_index.hpp"
#include "testwake/tools/gaps.hpp"
#include "testwake/tools/test_files.hpp"
#include "testwake/tools/unknown_suites.hpp"

namespace testwake::engine {
namespace {

std::vector<RepoPath> manifests_without_a_project(const Workspace& workspace,
                                                  const Registry& registry, const FileTree& tree) {
  const ProjectIndex index(workspace.projects);
  const GlobSet ignore(workspace.ignore);
  std::vector<RepoPath> manifests = tools::unknown_suites(tree);
  std::erase_if(manifests, [&](const RepoPath& manifest) {
    // Deeper inside a project, it is that project's own business.
    const auto is_seen_to = [&](size_t holder) {
      const Project& project = workspace.projects[holder];
      return graph::has_test_setting(registry, project) ||
             (!project.path.empty() && project.path != path::parent(manifest));
    };
    return ignore.matches(manifest) || std::ranges::any_of(index.around(manifest), is_seen_to);
  });
  return manifests;
}

// A project's settings may name tests outside its folder.
bool is_named_by_a_project(const Workspace& workspace, std::string_view file) {
  const auto names_it = [&](const Reference& reference) {
    if (reference.is_computed) return false;
    return reference.is_glob ? Glob(reference.path).covers(file)
                             : !reference.path.empty() && path::within(file, reference.path);
  };
  return std::ranges::any_of(workspace.projects, [&](const Project& project) {
    return !project.tests.empty() && std::ranges::any_of(project.references, names_it);
  });
}

std::vector<RepoPath> files_without_a_project(const Workspace& workspace, const Registry& registry,
                                              const FileTree& tree,
                                              const std::vector<RepoPath>& manifests) {
  const ProjectIndex index(workspace.projects);
  const GlobSet ignore(workspace.ignore);
  const auto speaks_for_it = [&](size_t holder) {
    const Project& project = workspace.projects[holder];
    return !project.path.empty() || !project.tests.empty() || project.lacks_command ||
           graph::has_test_setting(registry, project);
  };
  if (std::ranges::any_of(index.at(""), speaks_for_it)) return {};
  return tools::loose_tests(tree, [&](std::string_view file) {
    const auto lies_under = [&](const RepoPath& manifest) {
      return path::within(file, path::parent(manifest));
    };
    return std::ranges::none_of(index.around(file), speaks_for_it) &&
           tools::kind_of_test_file(file) && !ignore.matches(file) &&
           std::ranges::none_of(manifests, lies_under) && !is_named_by_a_project(workspace, file);
  });
}

// A root's runner starts no tests of another language.
std::vector<RepoPath> files_beside_the_root(const Workspace& workspace, const Registry& registry,
                                            const FileTree& tree) {
  const ProjectIndex index(workspace.projects);
  const auto is_plain = [&](const Command& test) {
    return tools::starts_only_known_runners(tree, test);
  };
  Strings types;
  for (const size_t at : index.at("")) {
    const Project& root = workspace.projects[at];
    if (graph::has_test_setting(registry, root) || !std::ranges::all_of(root.tests, is_plain))
      return {};
    if (!root.tests.empty()) types.insert(types.end(), root.types.begin(), root.types.end());
  }
  if (types.empty() || !workspace.suites.empty()) return {};
  const GlobSet ignore(workspace.ignore);
  return tools::loose_tests(tree, [&](std::string_view file) {
    const auto kind = tools::kind_of_test_file(file);
    if (!kind || !kind->is_interpreted || contains(types, kind->type)) return false;
    const auto is_member = [&](size_t holder) { return !workspace.projects[holder].path.empty(); };
    const auto lies_under = [&](const RepoPath& manifest) {
      return path::within(file, path::parent(manifest));
    };
    return std::ranges::none_of(index.around(file), is_member) && !ignore.matches(file) &&
           std::ranges::none_of(workspace.unknown_suites, lies_under) &&
           !is_named_by_a_project(workspace, file);
  });
}

// A second table may run what a project's own suite leaves out.
void forget_what_tables_run(const Registry& registry, Workspace& workspace) {
  const auto has_a_table = [&](const UnrunTests& unrun) {
    return !unrun.command.line.empty() &&
           std::ranges::any_of(registry.entries, [&](const RegistryEntry& table) {
             return table.test && table.test->text == unrun.command.line && table.path &&
                    table.path->text == unrun.command.folder;
           });
  };
  std::erase_if(workspace.unrun, has_a_table);
  for (auto& project : workspace.projects) std::erase_if(project.unrun, has_a_table);
}

}  // namespace

void adopt_loose_tests(const FileTree& tree, const Registry& registry,
                       std::vector<Package>& packages) {
  if (!registry.discover) return;
  const GlobSet ignore(registry.ignore);
  const auto is_settled = [&](std::string_view file) {
    return ignore.matches(file) || std::ranges::any_of(registry.entries, [&](const auto& entry) {
             return entry.path && entry.test && path::within(file, entry.path->text);
           });
  };
  tools::add_packages_for_loose_tests(tree, is_settled, packages);
}

void note_leftover_tests(const FileTree& tree, const Registry& registry, Workspace& workspace) {
  if (!registry.discover) return;
  forget_what_tables_run(registry, workspace);
  std::vector<RepoPath> suites = manifests_without_a_project(workspace, registry, tree);
  for (auto& suite : files_without_a_project(workspace, registry, tree, suites))
    suites.push_back(std::move(suite));
  for (auto& suite : suites) {
    const auto covers = [&](const Suite& each) { return path::within(suite, each.root); };
    if (std::ranges::any_of(workspace.suites, covers)) {
      workspace.unrun.push_back(
          {{tools::usual_test_for(suite), RepoPath(path::parent(suite))}, {suite}});
    } else {
      workspace.unknown_suites.push_back(std::move(suite));
    }
  }
  for (const auto& suite : files_beside_the_root(workspace, registry, tree)) {
    const bool is_file = tree.has_file(suite);
    workspace.unrun.push_back({{"", is_file ? RepoPath(path::parent(suite)) : suite}, {suite}});
  }
}

}  // namespace testwake::engine
