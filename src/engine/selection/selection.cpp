#include "selection.hpp"

#include <fmt/format.h>

#include <set>

#include "../loading/workspace_loading.hpp"
#include "../loading/workspace_memory.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/policy/decide.hpp"
#include "testwake/tools/lockfiles.hpp"

namespace testwake::engine {
namespace {

using graph::InputGraph;
using Seeds = std::vector<InputGraph::Seed>;

// A file counts in the graph of a tree that has it. In the other graph it counts only if another
// project would hold it there, as when a new manifest splits a package.
Seeds file_seeds(const Graphed& own, const Graphed* other, const std::vector<Change>& changes,
                 Change::Kind missing_here) {
  const auto lockfiles =
      other != nullptr ? InputGraph::Lockfiles::Narrowed : InputGraph::Lockfiles::Whole;
  Seeds seeds;
  for (const auto& change : changes) {
    if (other != nullptr && change.kind == missing_here) {
      const auto holder = own.graph.holder_of(change.path);
      if (!holder || holder->empty() || holder == other->graph.holder_of(change.path)) continue;
    }
    own.graph.add_seeds(change.path, lockfiles, seeds);
  }
  return seeds;
}

std::vector<Reason> reach(const Graphed& in, const Seeds& seeds) {
  if (in.on_walk) in.on_walk(seeds);
  return in.graph.reach(seeds);
}

std::string build_line(const Project& project) { return project.build ? project.build->line : ""; }

// What has changed in a project's definition, though `ignore` or narrowing hides the file.
void add_definition_seeds(const Graphed& today, const Graphed& earlier,
                          const std::vector<Change>& changes, Seeds& seeds) {
  // Manifests move resolutions too, but they count for themselves.
  std::set<std::string_view> changed;
  for (const auto& change : changes) changed.insert(change.path);
  const bool registry_hidden =
      changed.contains(kRegistryFile) && today.graph.is_ignored(kRegistryFile);
  const ProjectIndex index(earlier.workspace.projects);
  for (size_t at = 0; at < today.workspace.projects.size(); ++at) {
    const Project& project = today.workspace.projects[at];
    const auto before = index.at(project.path);
    if (before.empty()) continue;
    const auto add_missing = [&](const Project& from, const Project& in) {
      for (const auto& each : from.resolutions) {
        const bool has_changed = changed.contains(each.file) || tools::is_joint(each);
        if (!has_changed || today.graph.is_ignored(each.file)) continue;
        if (contains(in.resolutions, each)) continue;
        seeds.push_back({today.graph.resolutions_of(at, each.test_only), each.file});
      }
    };
    const auto namesake = std::find_if(before.begin(), before.end(), [&](size_t each) {
      return earlier.workspace.projects[each].name == project.name;
    });
    const Project& was =
        earlier.workspace.projects[namesake != before.end() ? *namesake : before.front()];
    add_missing(project, was);
    add_missing(was, project);
    const bool same_build = build_line(was) == build_line(project);
    if (registry_hidden &&
        (!same_build || one_line(was.tests, "") != one_line(project.tests, ""))) {
      seeds.push_back({today.graph.files_of(at, same_build), RepoPath(kRegistryFile)});
    }
  }
}

void add_earlier_reasons(const Graphed& today, const Graphed& earlier,
                         const std::vector<Reason>& before, std::vector<Reason>& reasons) {
  const ProjectIndex index(earlier.workspace.projects);
  for (size_t at = 0; at < reasons.size(); ++at) {
    for (const size_t each : index.at(today.workspace.projects[at].path)) {
      if (reasons[at].kind == Reason::Kind::Unaffected) reasons[at] = before[each];
    }
  }
}

std::vector<Reason> affected_since_base(const Session& session, FoundChanges& found) {
  const auto adding_spread_of = [&](const InputGraph& graph) {
    return [&, graph = &graph](const Seeds& seeds) {
      if (session.request.wants_spread) graph->add_spread(seeds, *session.workspace, found.spread);
    };
  };
  const Graphed today{session.tree(), *session.workspace, session.graph,
                      adding_spread_of(session.graph)};
  const auto& changes = found.set.changes;
  if (!found.earlier_tree || !may_change_graph(session.tree(), changes)) {
    return affected(today, nullptr, changes);
  }
  try {
    const FileTree tree = found.earlier_tree();
    const bool same_registry = std::none_of(changes.begin(), changes.end(), [](const Change& each) {
      return each.path == kRegistryFile;
    });
    const Workspace workspace = remembered_workspace(
        session.state(), "base-workspace", tree,
        same_registry ? session.place.registry
                      : load_registry(tree.text(kRegistryFile).value_or(""), session.request.ignore,
                                      session.place.registry.for_tasks),
        session.scans, tools::lockfiles_among(changes));
    const InputGraph graph(workspace, tree);
    const Graphed earlier{tree, workspace, graph, adding_spread_of(graph)};
    if (session.request.files.empty()) return affected(today, &earlier, changes);
    // Named files count whole, whether or not they differ from the base.
    std::vector<Reason> reasons = affected(today, nullptr, changes);
    std::vector<Change> held = changes;
    std::erase_if(held, [&](const Change& each) { return !graph.holder_of(each.path); });
    add_earlier_reasons(today, earlier, affected(earlier, nullptr, held), reasons);
    return reasons;
  } catch (const Error& error) {
    log::debug(error.what());
    found.set.everything = "the base's projects cannot be read";
    return {};
  }
}

std::vector<Decision> select_by_name(const Session& session) {
  const auto& projects = session.workspace->projects;
  const Strings& patterns = session.request.projects;
  const auto excludes = [](const std::string& pattern) { return pattern.starts_with('!'); };
  std::vector<Decision> decisions(projects.size());
  const auto decide = [&](size_t project, bool selected) {
    decisions[project].selected = selected;
    decisions[project].reason =
        Reason::stated(selected ? "chosen by --project" : "not chosen by --project");
  };
  const bool from_all = std::all_of(patterns.begin(), patterns.end(), excludes);
  for (size_t at = 0; at < projects.size(); ++at) decide(at, from_all);
  // Exclusions win, wherever they stand.
  Strings ordered = patterns;
  std::stable_partition(ordered.begin(), ordered.end(), std::not_fn(excludes));
  for (const auto& pattern : ordered) {
    const std::string name = pattern.substr(excludes(pattern) ? 1 : 0);
    bool matched = false;
    for (size_t at = 0; at < projects.size(); ++at) {
      if (!wildcard_matches(name, projects[at].name)) continue;
      decide(at, !excludes(pattern));
      matched = true;
    }
    if (!matched) decide(session.project_named(name), !excludes(pattern));
  }
  // One with no command of its own is tested only by the command that runs whole.
  for (size_t at = 0; at < projects.size(); ++at) {
    if (from_all || !decisions[at].selected || projects[at].left_to.empty()) continue;
    for (size_t tester = 0; tester < projects.size(); ++tester) {
      if (decisions[tester].selected || !is_left_to(projects[at], projects[tester])) continue;
      decisions[tester].selected = true;
      decisions[tester].reason = Reason::stated("it runs the tests of " + projects[at].name);
    }
  }
  return decisions;
}

std::vector<Decision> select_related(const Session& session) {
  const auto& reasons = *session.request.related_projects;
  std::vector<Decision> decisions;
  for (const auto& project : session.workspace->projects) {
    const auto reason = reasons.find(project.name);
    Decision& decision = decisions.emplace_back();
    decision.selected = reason != reasons.end();
    decision.reason = Reason::stated(decision.selected ? reason->second : "it has no related test");
  }
  return decisions;
}

}  // namespace

bool may_change_graph(const FileTree& today, const std::vector<Change>& changes) {
  return std::any_of(changes.begin(), changes.end(), [&](const Change& change) {
    const FileEntry* entry = today.find(change.path);
    return entry == nullptr || entry->kind == FileKind::Symlink || change.path == kRegistryFile ||
           change.kind == Change::Kind::Added ||
           today.reliance_on(*entry) == FileTree::Reliance::Consulted;
  });
}

void add_feature_seeds(const Graphed& today, const RepoPath& file, Seeds& seeds) {
  for (const size_t project : tools::jointly_resolved_by(today.workspace, file)) {
    seeds.push_back({today.graph.resolutions_of(project, true), file});
  }
}

std::vector<Reason> affected(const Graphed& today, const Graphed* earlier,
                             const std::vector<Change>& changes) {
  Seeds seeds = file_seeds(today, earlier, changes, Change::Kind::Deleted);
  if (earlier == nullptr) {
    for (const auto& change : changes) {
      const FileEntry* entry = today.tree.find(change.path);
      if (entry == nullptr || today.tree.reliance_on(*entry) == FileTree::Reliance::Consulted)
        add_feature_seeds(today, change.path, seeds);
    }
    return reach(today, seeds);
  }
  add_definition_seeds(today, *earlier, changes, seeds);
  std::vector<Reason> reasons = reach(today, seeds);

  add_earlier_reasons(today, *earlier,
                      reach(*earlier, file_seeds(*earlier, &today, changes, Change::Kind::Added)),
                      reasons);
  const ProjectIndex index(earlier->workspace.projects);
  for (size_t at = 0; at < reasons.size(); ++at) {
    if (reasons[at].kind == Reason::Kind::Unaffected &&
        index.at(today.workspace.projects[at].path).empty()) {
      reasons[at] = Reason::stated("it is not a project in the base");
    }
  }
  return reasons;
}

bool is_affected(const Reason& reason, bool read_changed, bool demanded) {
  return policy::reach_of({.input_changed = reason.kind != Reason::Kind::Unaffected,
                           .read_changed = read_changed,
                           .demanded = demanded}) != policy::Reach::Unaffected;
}

std::vector<Decision> select(const Session& session, FoundChanges& found) {
  if (session.request.related_projects) return select_related(session);
  if (!session.request.projects.empty()) return select_by_name(session);
  const auto& projects = session.workspace->projects;
  std::vector<Reason> reasons;
  if (found.set.everything.empty()) reasons = affected_since_base(session, found);
  if (!found.set.everything.empty())
    reasons.assign(projects.size(), Reason::stated(found.set.everything));
  found.set.unseen = std::erase_if(
      found.set.changes, [&](const Change& change) { return session.graph.hides(change.path); });

  std::vector<Decision> decisions(projects.size());
  for (size_t at = 0; at < projects.size(); ++at) {
    const auto owed = session.request.owed_projects.find(projects[at].name);
    if (reasons[at].kind == Reason::Kind::Unaffected && owed != session.request.owed_projects.end())
      reasons[at] = Reason::stated(owed->second);
    const bool reached = reasons[at].kind != Reason::Kind::Unaffected;
    decisions[at].selected = is_affected(reasons[at], false, projects[at].always);
    decisions[at].reason = reached || !projects[at].always
                               ? std::move(reasons[at])
                               : Reason::stated("it has `always = true`");
  }
  return decisions;
}

}  // namespace testwake::engine
