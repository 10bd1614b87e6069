#include "testwake/graph/assemble.hpp"

#include <fmt/format.h>

#include <set>

#include "projects.hpp"
#include "settings.hpp"
#include "suites.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/model/project_index.hpp"

namespace testwake::graph {
namespace {

// Turns packages' links into edges. A package that is no project of its own is followed through,
// so that what it depends on still reaches whoever uses it.
class Linker {
 public:
  Linker(const PackagesByFolder& packages, std::vector<Project>& projects)
      : packages_(packages), projects_(projects), index_(projects) {}

  void link_all() {
    for (const auto& [folder, here] : packages_) {
      for (const size_t holder : index_.around(folder)) {
        for (const Package* package : here) {
          // A fixture's dependencies matter only to the tests around it.
          const bool own = package->is_project || projects_[holder].path == folder;
          if (package->is_project) inherit_problem(holder, *package);
          follow(holder, *package, !own);
        }
      }
    }
  }

 private:
  struct Pending {
    const Package* package;
    bool test_only;
    bool is_dependency;
  };

  void inherit_problem(size_t project, const Package& package) {
    if (projects_[project].problem.empty()) projects_[project].problem = package.problem;
  }

  void follow(size_t project, const Package& start, bool test_only) {
    std::vector<Pending> pending{{&start, test_only, false}};
    std::set<std::pair<const Package*, bool>> seen{{&start, test_only}};
    while (!pending.empty()) {
      const Pending next = pending.back();
      pending.pop_back();
      for (Reference reference : next.package->references) {
        if (next.is_dependency && reference.test_only) continue;
        reference.test_only |= next.test_only;
        projects_[project].references.push_back(std::move(reference));
      }
      for (Link link : next.package->links) {
        if (next.is_dependency && link.test_only) continue;
        link.test_only |= next.test_only;
        for (const Package* passed : add_link(project, link)) {
          if (!seen.emplace(passed, link.test_only).second) continue;
          inherit_problem(project, *passed);
          pending.push_back({passed, link.test_only, true});
        }
      }
    }
  }

  // Returns the packages at the link's target, if no project stands for them.
  std::vector<const Package*> add_link(size_t from, const Link& link) {
    Project& project = projects_[from];
    const bool exact = !index_.at(link.target).empty();
    for (const size_t target : index_.around(link.target)) {
      if (exact || !projects_[target].path.empty()) {
        project.edges.push_back({target, link.origin, link.test_only, link.uses_tests});
      }
    }
    if (exact) return {};
    // A linked root package's files are held by no project, and so are inputs already.
    if (!link.target.empty()) {
      project.references.push_back({link.target, link.origin, false, link.test_only});
    }
    const auto here = packages_.find(link.target);
    return here == packages_.end() ? std::vector<const Package*>() : here->second;
  }

  const PackagesByFolder& packages_;
  std::vector<Project>& projects_;
  ProjectIndex index_;
};

Origin in_registry(const Written& written) { return {RepoPath(kRegistryFile), written.line}; }

// The projects that the registry means by a name.
class ProjectNames {
 public:
  ProjectNames(const std::vector<Draft>& drafts, const Workspace& workspace)
      : workspace_(workspace) {
    // A later kind of name does not displace an earlier one.
    for (size_t at = 0; at < drafts.size(); ++at) known_.emplace(workspace.projects[at].name, at);
    for (size_t at = 0; at < drafts.size(); ++at) known_.emplace(drafts[at].discovered_name, at);
  }

  size_t find(const Written& name, const Project& from, std::string_view relation) const {
    const auto named = known_.find(name.text);
    const auto target = named != known_.end() ? named->second : workspace_.find(name.text);
    if (target) return *target;
    fail_in_registry(name.line,
                     fmt::format("'{}' {} '{}', which is no project.{}", from.name, relation,
                                 name.text, text::suggestion(name.text, workspace_.names())));
  }

 private:
  const Workspace& workspace_;
  std::map<std::string, size_t> known_;
};

// The project's edge to the other goes, and so does what its sources point at in the other's
// folder. What the registry declares stays.
void cut_edge(size_t from, size_t to, Workspace& workspace) {
  Project& project = workspace.projects[from];
  const ProjectIndex index(workspace.projects);
  std::erase_if(project.edges, [&](const Edge& edge) {
    return edge.project == to && !(edge.declared && edge.origin.file == kRegistryFile);
  });
  std::erase_if(project.references, [&](const Reference& reference) {
    return from != to && reference.origin.file != kRegistryFile &&
           !workspace.projects[to].path.empty() && contains(index.around(reference.path), to);
  });
}

void warn_of_idle_tables(const Registry& registry, Workspace& workspace) {
  for (const auto& glob : registry.globs) {
    const std::string& pattern = glob.name.text;
    Strings near;
    bool is_used = false;
    for (const auto& project : workspace.projects) {
      is_used = is_used || is_matched(pattern, project);
      near.push_back(path::join(path::parent(project.path), "*"));
    }
    if (is_used) continue;
    workspace.warnings.push_back(fmt::format("{}:{}: '{}' matches no project's path or name.{}",
                                             kRegistryFile, glob.name.line, pattern,
                                             text::suggestion(pattern, near)));
  }
}

void add_declared(const std::vector<Draft>& drafts, const ProjectNames& names, const FileTree& tree,
                  Workspace& workspace) {
  for (size_t at = 0; at < drafts.size(); ++at) {
    Project& project = workspace.projects[at];
    for (const auto& name : drafts[at].settings.depends_on)
      project.edges.push_back({names.find(name, project, "depends on"), in_registry(name)});
    for (const auto& input : drafts[at].settings.inputs) {
      const auto inside = tree.resolve("", input.text);
      if (!inside) {
        fail_in_registry(
            input.line, fmt::format("the input '{}' leaves the repository; remove it", input.text));
      }
      project.references.push_back({.path = *inside,
                                    .origin = in_registry(input),
                                    .is_glob = Glob::has_wildcard(*inside),
                                    .with_ignored = true});
      // A name such as `pages/[id].js` also means itself.
      if (Glob::has_wildcard(*inside) && (tree.has_file(*inside) || tree.has_folder(*inside))) {
        project.references.push_back({*inside, in_registry(input)});
      }
    }
  }
}

}  // namespace

Workspace assemble(const std::vector<Package>& packages, const Registry& registry,
                   const FileTree& tree, const DefaultTest& default_test,
                   const LinkSources& link_sources) {
  PackagesByFolder by_folder;
  for (const auto& package : packages) by_folder[package.path].push_back(&package);
  Workspace workspace{.ignore = registry.ignore, .shared = registry.shared};
  std::vector<Draft> drafts =
      draft_projects(by_folder, registry, tree, default_test, workspace.warnings);
  const SuiteRoots roots = roots_in_force(by_folder, registry, drafts);
  for (auto& draft : drafts) workspace.projects.push_back(std::move(draft.project));
  add_suites(by_folder, roots, registry, workspace);
  warn_of_idle_tables(registry, workspace);
  const ProjectNames names(drafts, workspace);
  add_declared(drafts, names, tree, workspace);
  Linker(by_folder, workspace.projects).link_all();
  merge_edges(workspace);
  pass_settings_on(workspace.projects);
  for (const auto& project : workspace.projects) {
    if (project.problem.empty()) continue;
    workspace.warnings.push_back(
        fmt::format("{}\nUntil it is mended, {} depends on every project, and every project on it.",
                    project.problem, project.name));
  }
  link_sources(workspace);
  for (size_t at = 0; at < drafts.size(); ++at) {
    for (const auto& name : drafts[at].settings.not_depends_on)
      cut_edge(at, names.find(name, workspace.projects[at], "is cut off from"), workspace);
  }
  merge_edges(workspace);
  return workspace;
}

bool has_test_setting(const Registry& registry, const Project& project) {
  return is_set_for(registry, project, "test");
}

void merge_edges(Workspace& workspace) {
  for (size_t at = 0; at < workspace.projects.size(); ++at) {
    auto& edges = workspace.projects[at].edges;
    // The first of each project's edges gives the origin.
    std::stable_sort(edges.begin(), edges.end(), [](const Edge& left, const Edge& right) {
      return std::tuple(left.project, left.test_only, !left.declared) <
             std::tuple(right.project, right.test_only, !right.declared);
    });
    std::vector<Edge> merged;
    for (auto& edge : edges) {
      if (edge.project == at) continue;
      if (merged.empty() || merged.back().project != edge.project) {
        merged.push_back(std::move(edge));
        continue;
      }
      merged.back().uses_tests |= edge.uses_tests;
      merged.back().declared |= edge.declared;
    }
    edges = std::move(merged);
  }
}

}  // namespace testwake::graph
