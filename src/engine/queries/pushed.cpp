#include "testwake/engine/pushed.hpp"

#include <fmt/format.h>

#include "../loading/base_finding.hpp"
#include "../loading/workspace_loading.hpp"
#include "../loading/workspace_memory.hpp"
#include "../planning/read_selection.hpp"
#include "../recording/observation.hpp"
#include "../selection/selection.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/git/comparison.hpp"
#include "testwake/schedule/builds.hpp"
#include "testwake/trace/tool_state.hpp"
#include "testwake/trace/tracer.hpp"

namespace testwake::engine {
namespace {

bool is_tested(const Decision& decision) {
  return decision.selected && decision.result.status != Status::NoTests;
}

bool is_run_afresh(const Decision& decision) { return decision.result.status == Status::Run; }

std::vector<bool> projects_where(const Plan& plan, bool (*holds)(const Decision&)) {
  std::vector<bool> found(plan.workspace->projects.size());
  for (size_t at = 0; at < found.size(); ++at) found[at] = holds(plan.decisions[at]);
  return found;
}

std::vector<std::vector<SeenRead>> reads_known_here(const Session& session) {
  return local_trigger_reads(
      cache::store_folder(session.environment, session.request.working_folder), *session.workspace);
}

// A walk gives one file for each project, so it is repeated without those.
Discrepancies among_inputs(const Session& session, const Graphed* earlier,
                           std::vector<Change> changes, const std::vector<bool>& counts) {
  if (changes.empty()) return {};
  const auto reads = reads_known_here(session);
  Discrepancies found;
  const auto is_found = [&](const Change& change) { return found.contains(change.path); };
  do {
    const auto reasons =
        affected({session.tree(), *session.workspace, session.graph}, earlier, changes);
    const auto readers = readers_of(changes, session.tree(), reads);
    for (size_t at = 0; at < counts.size(); ++at) {
      if (!counts[at] || !is_affected(reasons[at], readers[at].has_value(), false)) continue;
      const Project& project = session.workspace->projects[at];
      const RepoPath file = reasons[at].kind == Reason::Kind::Changed
                                ? reasons[at].subject
                                : readers[at].value_or(path::display(project.path));
      found[file].push_back(project.name);
    }
  } while (found.size() <= kMostDiscrepancies && std::erase_if(changes, is_found) > 0);
  for (auto& [file, projects] : found) sort_unique(projects);
  return found;
}

// The work tree's registry counts too, since git may ignore it.
bool holds_tests(const Place& place, const Digest& commit) {
  const FileTree tree = git::tree_of(place.checkout, commit);
  const auto is_there = [&](const auto& entry) {
    return entry.path && tree.has_folder(entry.path->text);
  };
  if (tree.has_file(kRegistryFile) || std::ranges::any_of(place.registry.entries, is_there))
    return true;
  sources::ScanCache scans;
  return std::ranges::any_of(load_workspace(tree, load_registry("", {}), scans).projects,
                             [](const Project& project) { return !project.tests.empty(); });
}

}  // namespace

std::string why_it_needs_no_tests(const Place& place, const Request& request,
                                  const Environment& environment) {
  if (request.all || request.names_projects() || !request.files.empty()) return "";
  const git::Repository& repository = *place.checkout.repository;
  const Digest& commit = request.commit.value();
  try {
    const std::string wanted = wanted_base(place, request, environment);
    if (git::is_unrelated_to_base(repository, wanted, commit))
      return holds_tests(place, commit) ? "" : "it has a history of its own, and holds no tests";
    const git::FoundBase base = git::find_base(repository, wanted, commit);
    if (base.is_head && repository.commit_of("refs/remotes/" + base.ref))
      return fmt::format("{} has it already", base.ref);
  } catch (const Error& error) {
    // The plan meets this again, and says it.
    log::debug(error.what());
  }
  return "";
}

Discrepancies uncommitted_inputs(const Session& session, const Plan& plan) {
  const git::Comparison uncommitted = git::compare(session.work, session.request.commit.value());
  if (uncommitted.changes.empty()) return {};
  // Though `ignore` may hide it, it names the base and says which failures count.
  for (const auto& change : uncommitted.changes) {
    if (change.path == kRegistryFile) return {{change.path, {"every project"}}};
  }
  // An uncommitted edit may hide an edge, or a whole project, that the commit has.
  const FileTree tree = uncommitted.earlier_tree();
  const Workspace workspace = remembered_workspace(session.state(), "pushed-workspace", tree,
                                                   session.place.registry, session.scans);
  const graph::InputGraph graph(workspace, tree);
  const Graphed pushed{tree, workspace, graph};
  const bool takes_all = !plan.changes.everything.empty();
  const auto selected =
      affected(pushed, nullptr, takes_all ? std::vector<Change>() : committed_changes(session));

  std::vector<bool> matters = projects_where(plan, is_tested);
  Discrepancies gone;
  const ProjectIndex index(session.workspace->projects);
  for (size_t at = 0; at < selected.size(); ++at) {
    const Project& project = workspace.projects[at];
    if (project.tests.empty() || !is_affected(selected[at], false, project.always || takes_all)) {
      continue;
    }
    if (index.at(project.path).empty()) gone[path::display(project.path)].push_back(project.name);
    for (const size_t here : index.at(project.path)) matters[here] = true;
  }
  Discrepancies found = among_inputs(session, &pushed, uncommitted.changes, matters);
  found.merge(gone);
  return found;
}

std::optional<git::WorkTree> supposed_checkout(const Session& session) {
  const Digest& commit = session.request.commit.value();
  // Records take what lies among installed packages and in build folders from the disk.
  const FileTree no_files = FileTree::in_memory({});
  const auto is_tools_own = [&](std::string_view place) {
    return !place.empty() &&
           trace::is_tool_state(no_files, place, path::join(session.place.root, place));
  };
  const auto is_for_tools = [&](const Change& change) {
    const auto name = path::name(change.path);
    return trace::is_toolchain_file(name) || is_tools_own(change.path) ||
           std::ranges::any_of(path::ancestors(change.path), is_tools_own) ||
           text::is_one_of(name, {kRegistryFile, ".gitignore", ".gitattributes", ".gitmodules"});
  };
  if (!session.cache ||
      std::ranges::any_of(git::compare(session.work, commit).changes, is_for_tools))
    return std::nullopt;
  return session.work.as_of(commit);
}

bool may_prove_unread(const Session& session, const Discrepancies& found) {
  const bool is_head =
      session.request.commit == session.place.checkout.repository->commit_of("HEAD");
  const auto committed =
      is_head && trace::unavailable().empty() ? supposed_checkout(session) : std::nullopt;
  if (!committed) return false;
  const auto reads = reads_known_here(session);
  const auto may_be_unread_by = [&](const std::string& name, const RepoPath& file) {
    const auto at = session.workspace->find(name);
    if (!at) return false;
    const TraceSettings& tracing = session.workspace->projects[*at].tracing;
    const auto is_its_read = [&](const SeenRead& seen) { return seen.read.path == file; };
    return tracing.trace && tracing.reuse != Reuse::Off &&
           std::ranges::none_of(reads[*at], is_its_read);
  };
  return std::ranges::all_of(found, [&](const auto& each) {
    const RepoPath& file = each.first;
    // Most edits inside a project are to something that its tests read.
    const bool is_edit_in_project =
        committed->tree().has_file(file) && !session.graph.holder_of(file).value_or("").empty();
    return !is_code(file) && !is_edit_in_project &&
           std::ranges::all_of(each.second,
                               [&](const auto& name) { return may_be_unread_by(name, file); });
  });
}

Discrepancies changes_not_checked_out(const Session& session, const Plan& plan) {
  std::vector<Change> missing = plan.changes.changes;
  std::erase_if(missing, [&](const Change& change) {
    const FileEntry* entry = session.tree().find(change.path);
    return entry == nullptr || (!entry->absent && entry->kind != FileKind::Submodule);
  });
  return among_inputs(session, nullptr, std::move(missing), projects_where(plan, is_tested));
}

Discrepancies inputs_edited_meanwhile(const Session& session, const Plan& plan,
                                      const Outcome& outcome) {
  if (std::ranges::none_of(plan.decisions, is_run_afresh)) return {};
  std::vector<Change> edits;
  for (auto& file : session.work.modified_files()) {
    // Editors' own files come and go.
    if (session.tree().has_file(file) && !outcome.has_written(file))
      edits.push_back({std::move(file)});
  }
  return among_inputs(session, nullptr, std::move(edits), projects_where(plan, is_run_afresh));
}

Strings ignored_files_read(const Session& session, const Plan& plan) {
  const auto reads = reads_known_here(session);
  const bool root_builds =
      std::ranges::any_of(session.workspace->projects, schedule::is_built_by_root);
  Strings found;
  for (size_t at = 0; at < reads.size(); ++at) {
    const Project& project = session.workspace->projects[at];
    const bool expects_such_files =
        root_builds || project.build ||
        std::ranges::any_of(project.references, &Reference::with_ignored);
    if (!is_tested(plan.decisions[at]) || expects_such_files) continue;
    for (const auto& [read, state, age] : reads[at]) {
      if (age == 0 && read.kind == Read::Kind::Content && path::within(read.path, project.path) &&
          !path::name(read.path).starts_with(".env") && !session.tree().has_file(read.path) &&
          session.tree().is_git_ignored(read.path) &&
          files::is_file(path::join(session.place.root, read.path))) {
        found.push_back(read.path);
      }
    }
  }
  sort_unique(found);
  return found;
}

}  // namespace testwake::engine
