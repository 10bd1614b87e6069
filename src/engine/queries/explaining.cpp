// What `why` says about the cache.
#include <fmt/format.h>

#include "../planning/resolution.hpp"
#include "testwake/base/units.hpp"
#include "testwake/engine/planning.hpp"

namespace testwake::engine {
namespace {

constexpr size_t kMostListed = 20;

Strings changed_inputs(const Session& session, const cache::LastRun& last, size_t project) {
  Strings files =
      session.cache->files_changed_since(last.files, session.tree()).value_or(Strings());
  const auto reached = session.graph.reached_from({project});
  std::erase_if(files, [&](const RepoPath& file) {
    return !session.graph.reaches(reached, file, graph::InputGraph::Lockfiles::Whole);
  });
  return files;
}

Strings changed_reads(ReadStates states, const Project& project, const cache::LastRun& last) {
  Strings changed;
  const auto now = states.again(project, last.reads);
  for (size_t at = 0; at < now.size(); ++at) {
    if (now[at] != last.reads[at].state) changed.push_back(states.cause_of_change(last.reads[at]));
  }
  sort_unique(changed);
  return changed;
}

Strings differences(const Session& session, Fingerprinter& fingerprinter, size_t project,
                    const Fingerprint& fingerprint, const cache::LastRun& last) {
  Strings lines{"Since its last cached run, these differ:"};
  const Strings parts = parts_that_differ(last, fingerprint);
  if (contains(parts, kVersionPart))
    return {"Its last cached run was by another version of testwake."};
  for (const auto& part : parts) {
    const Strings details =
        part == kFilesPart ? changed_inputs(session, last, project)
        : part == kVariablesPart
            ? differing_names(last.variables, fingerprinter.variables(fingerprint))
            : Strings();
    lines.push_back(fmt::format("  {}{}{}", part, details.empty() ? "" : ": ",
                                text::summarize(details, kMostListed)));
  }
  const Strings reads =
      changed_reads({session, fingerprinter}, session.workspace->projects[project], last);
  if (!reads.empty())
    lines.push_back("  what its tests read or ran: " + text::summarize(reads, kMostListed));
  if (lines.size() == 1) return {"Its last result on these inputs has expired or been removed."};
  return lines;
}

Strings shared_differences(Strings parts, bool files_differ) {
  if (files_differ) parts.emplace(parts.begin(), kFilesPart);
  if (parts.empty()) {
    return {
        "Its latest pass in the shared cache had these inputs. What it read beyond them or the "
        "inputs of its builds differ, or that pass has been removed."};
  }
  for (auto& part : parts) part.insert(0, "  ");
  parts.emplace(parts.begin(), "From its latest pass in the shared cache, these differ:");
  return parts;
}

// The plan that would be made for this goal alone.
Plan as_if_selected(const Session& session, Fingerprinter& fingerprinter, const Plan& plan,
                    size_t goal) {
  Plan alone{.workspace = plan.workspace, .actions = plan.actions, .goals = plan.goals};
  for (const auto& decision : plan.decisions)
    alone.decisions.push_back({.producers = decision.producers, .learned = decision.learned});
  alone.decisions[goal].selected = true;
  alone.decisions[goal].result.status = Status::Run;
  resolve(session, fingerprinter, std::vector<bool>(plan.actions.size(), true), alone);
  return alone;
}

// For a goal whose producers are all up to date.
std::string why_not_cut_off(const Session& session, Fingerprinter& fingerprinter, const Plan& alone,
                            size_t goal) {
  auto last = session.cache->last_run(id_on(Basis::Outputs, alone.id_of(goal)));
  if (!last) return "It has no record that goes by the outputs of its builds; --verbose says why.";
  if (last->parts[std::string(kOwnKeyPart)] != alone.decisions[goal].fingerprint->own_key)
    return "Not only the sources of built dependencies have changed.";
  const Strings reads = changed_reads({session, fingerprinter}, alone.project_of(goal), *last);
  return reads.empty()
             ? "Not all the effects of its builds are known."
             : "Of what it read, these have changed: " + text::summarize(reads, kMostListed);
}

void add_producers_to_run(const Plan& alone, Strings& lines) {
  for (size_t at = alone.goals; at < alone.actions.size(); ++at) {
    const Decision& decision = alone.decisions[at];
    if (!decision.selected || decision.result.status != Status::Run) continue;
    lines.push_back(fmt::format("It is looked up again after the {}{}{}.", alone.title_of(at),
                                decision.refusal.empty() ? "" : ", which is not replayed because ",
                                decision.refusal));
  }
}

}  // namespace

Strings explain_cache(const Session& session, Fingerprinter& fingerprinter, const Plan& plan,
                      size_t goal) {
  const Action& action = plan.actions[goal];
  const Project& own = plan.project_of(goal);
  if (action.commands.empty()) return {fmt::format("It has no {} command.", action.task)};
  if (!session.cache) return {"The cache is off."};
  if (!action.cacheable) return {"It has `cache = false`, so it is never replayed."};
  const Plan alone = as_if_selected(session, fingerprinter, plan, goal);
  const Decision& now = alone.decisions[goal];
  if (!now.fingerprint && session.cache->exists())
    return {"It has too many inputs that git does not list, so it is not cached."};
  const auto last = session.cache->last_run(plan.id_of(goal));
  Strings lines{"It has no cached run."};
  if (now.reusing != Reusing::Nothing) {
    lines = {"It has passed on the files that it reads, as they are now."};
  } else if (now.result.cached) {
    lines = {fmt::format(
        "It {} on these very inputs {} ago{}{}.",
        now.result.status == Status::NoTests ? "had no tests" : name_of(now.result.status),
        units::format_seconds(std::max(now.result.age_seconds, 0.0)),
        now.result.note == kSharedNote ? ", says the shared cache" : "",
        plan.decisions[goal].result.status == Status::Run ? ", but this run replays nothing" : "")};
  } else if (!now.refusal.empty()) {
    lines = {fmt::format("It has a result on these inputs, but {}.", now.refusal)};
  } else if (last && now.fingerprint) {
    lines = differences(session, fingerprinter, action.project, *now.fingerprint, *last);
    if (!now.waits && !now.producers.empty())
      lines.push_back(why_not_cut_off(session, fingerprinter, alone, goal));
  } else if (now.missed_shared_by) {
    lines = shared_differences(*now.missed_shared_by, now.shared_files_differ);
  }
  if (now.waits) add_producers_to_run(alone, lines);
  if (!now.untraced.empty()) {
    lines.push_back(
        fmt::format("It runs untraced, on its declared inputs, because {}.", now.untraced));
  } else if (last && !last->unseen.empty()) {
    lines.push_back(
        fmt::format("Its last run was wholly or partly untraced, because {}.", last->unseen));
  }
  if (session.cache->is_suspended(own)) {
    lines.emplace_back("A failed audit has suspended its reuse; `testwake resume` ends that.");
  }
  return lines;
}

}  // namespace testwake::engine
