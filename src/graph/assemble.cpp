#include "testwake/graph/assemble.hpp"

#include <fmt/core.h>

#include <set>

#include "projects.hpp"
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

void add_declared(const std::vector<Draft>& drafts, const FileTree& tree, Workspace& workspace) {
  // A later kind of name does not displace an earlier one.
  std::map<std::string, size_t> known;
  for (size_t at = 0; at < drafts.size(); ++at) known.emplace(workspace.projects[at].name, at);
  for (size_t at = 0; at < drafts.size(); ++at) known.emplace(drafts[at].discovered_name, at);
  for (size_t at = 0; at < drafts.size(); ++at) {
    if (drafts[at].entry == nullptr) continue;
    Project& project = workspace.projects[at];
    for (const auto& name : drafts[at].entry->depends_on) {
      const auto named = known.find(name.text);
      const auto target = named != known.end() ? named->second : workspace.find(name.text);
      if (!target) {
        fail_in_registry(name.line,
                         fmt::format("'{}' depends on '{}', which is no project.{}", project.name,
                                     name.text, text::suggestion(name.text, workspace.names())));
      }
      project.edges.push_back({*target, in_registry(name)});
    }
    for (const auto& input : drafts[at].entry->inputs) {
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
                   const FileTree& tree, const DefaultTest& default_test) {
  PackagesByFolder by_folder;
  for (const auto& package : packages) by_folder[package.path].push_back(&package);
  std::vector<Draft> drafts = draft_projects(by_folder, registry, tree, default_test);

  Workspace workspace{.ignore = registry.ignore, .shared = registry.shared};
  for (auto& draft : drafts) {
    draft.project.tracing = draft.entry != nullptr ? draft.entry->tracing : registry.tracing;
    workspace.projects.push_back(std::move(draft.project));
  }
  add_declared(drafts, tree, workspace);
  Linker(by_folder, workspace.projects).link_all();
  merge_edges(workspace);
  for (const auto& project : workspace.projects) {
    if (project.problem.empty()) continue;
    workspace.warnings.push_back(
        fmt::format("{}\nUntil it is mended, {} depends on every project, and every project on it.",
                    project.problem, project.name));
  }
  return workspace;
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
