#include "testwake/engine/pushed.hpp"

#include "../loading/workspace_loading.hpp"
#include "../loading/workspace_memory.hpp"
#include "read_selection.hpp"
#include "selection.hpp"
#include "testwake/git/comparison.hpp"

namespace testwake::engine {
namespace {

bool is_reached(const Reason& reason) { return reason.kind != Reason::Kind::Unaffected; }

// By project: a changed file among its inputs, or nothing.
std::vector<RepoPath> changed_input_of_each(const Session& session, const Graphed* earlier,
                                            const std::vector<Change>& changes) {
  const auto reasons =
      affected({session.tree(), *session.workspace, session.graph}, earlier, changes);
  const std::string cache_folder =
      cache::store_folder(session.environment, session.request.working_folder);
  const auto readers =
      readers_of(changes, session.tree(), local_selecting_reads(cache_folder, *session.workspace));
  std::vector<RepoPath> found(reasons.size());
  for (size_t at = 0; at < found.size(); ++at) {
    if (reasons[at].kind == Reason::Kind::Changed) {
      found[at] = reasons[at].subject;
    } else if (readers[at] || is_reached(reasons[at])) {
      found[at] = readers[at].value_or(changes.front().path);
    }
  }
  return found;
}

std::vector<Discrepancy> among_inputs(const Session& session, const Plan& plan,
                                      const std::vector<Change>& changes,
                                      bool (*counts)(const Decision&)) {
  if (changes.empty()) return {};
  const auto inputs = changed_input_of_each(session, nullptr, changes);
  std::vector<Discrepancy> found;
  for (size_t at = 0; at < inputs.size(); ++at) {
    if (counts(plan.decisions[at]) && !inputs[at].empty())
      found.push_back({session.workspace->projects[at].name, inputs[at]});
  }
  return found;
}

}  // namespace

std::vector<Discrepancy> discrepancies_before(const Session& session, const Plan& plan) {
  const git::Comparison uncommitted = git::compare(session.work, session.request.commit.value());
  if (uncommitted.changes.empty()) return {};
  // An uncommitted edit may hide an edge, or a whole project, that the commit has.
  const FileTree tree = uncommitted.earlier_tree();
  const Workspace workspace = remembered_workspace(
      session.state(), "pushed-workspace", tree,
      load_registry(tree.text(kRegistryFile).value_or(""), session.request.ignore), session.scans);
  const graph::InputGraph graph(workspace, tree);
  const Graphed pushed{tree, workspace, graph};
  const bool takes_all = !plan.changes.everything.empty();
  const auto selected =
      affected(pushed, nullptr, takes_all ? std::vector<Change>() : committed_changes(session));
  const auto differs = changed_input_of_each(session, &pushed, uncommitted.changes);

  std::vector<bool> matters(differs.size());
  std::vector<Discrepancy> found;
  const ProjectIndex index(session.workspace->projects);
  for (size_t at = 0; at < selected.size(); ++at) {
    const Project& project = workspace.projects[at];
    if (project.tests.empty() || (!is_reached(selected[at]) && !project.always && !takes_all)) {
      continue;
    }
    if (index.at(project.path).empty())
      found.push_back({project.name, path::display(project.path)});
    for (const size_t here : index.at(project.path)) matters[here] = true;
  }
  for (size_t at = 0; at < differs.size(); ++at) {
    const Project& project = session.workspace->projects[at];
    const bool is_tested = plan.decisions[at].selected && !project.tests.empty();
    if ((matters[at] || is_tested) && !differs[at].empty())
      found.push_back({project.name, differs[at]});
  }
  return found;
}

std::vector<Discrepancy> changes_not_checked_out(const Session& session, const Plan& plan) {
  std::vector<Change> missing = plan.changes.changes;
  std::erase_if(missing, [&](const Change& change) {
    const FileEntry* entry = session.tree().find(change.path);
    return entry == nullptr || (!entry->absent && entry->kind != FileKind::Submodule);
  });
  return among_inputs(session, plan, missing, [](const Decision& each) {
    return each.selected && each.result.status != Status::NoTests;
  });
}

std::vector<Discrepancy> discrepancies_after(const Session& session, const Plan& plan,
                                             const Outcome& outcome) {
  const auto has_run = [](const Decision& each) { return each.result.status == Status::Run; };
  if (std::none_of(plan.decisions.begin(), plan.decisions.end(), has_run)) return {};
  std::vector<Change> edits;
  for (auto& file : session.work.moved_files()) {
    // Editors' own files come and go.
    if (session.tree().has_file(file) && !outcome.has_written(file))
      edits.push_back({std::move(file)});
  }
  return among_inputs(session, plan, edits, has_run);
}

}  // namespace testwake::engine
