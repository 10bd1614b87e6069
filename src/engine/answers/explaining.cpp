// What `why` says about the cache.
#include <fmt/core.h>

#include "../lookup/lookup.hpp"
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
  for (const auto& read : states.changed(project, last.reads))
    changed.push_back(path::display(read.path));
  sort_unique(changed);
  return changed;
}

Strings differences(const Session& session, Fingerprinter& fingerprinter, size_t project,
                    const Fingerprint& fingerprint, const cache::LastRun& last) {
  Strings lines{"Since its last cached run, these differ:"};
  for (const auto& part : differing_names(last.parts, fingerprint.parts)) {
    const Strings details = part == kFilesPart ? changed_inputs(session, last, project)
                            : part == kVariablesPart
                                ? differing_names(last.variables, fingerprinter.variables())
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

}  // namespace

Strings explain_cache(const Session& session, Fingerprinter& fingerprinter, const Plan& plan,
                      size_t project) {
  const Project& own = session.workspace->projects[project];
  if (own.tests.empty()) return {"It has no test command."};
  if (!session.cache) return {"The cache is off."};
  if (!own.cacheable) return {"It has `cache = false`, so it is never replayed."};
  Decision now{.fingerprint = fingerprinter.of({project}).front()};
  if (!now.fingerprint)
    return {"It has too many inputs that git does not list, so it is not cached."};
  Lookup(session, fingerprinter, true).decide({{&own, &now}});
  const auto last = session.cache->last_run(own);

  Strings lines{"It has no cached run."};
  if (now.reusing != Reusing::Nothing) {
    lines = {"It has passed on the files that it reads, as they are now."};
  } else if (now.result.cached) {
    lines = {fmt::format(
        "It {} on these very inputs {} ago{}{}.",
        now.result.status == Status::NoTests ? "had no tests" : name_of(now.result.status),
        units::format_seconds(std::max(now.result.age_seconds, 0.0)),
        now.result.note == kSharedNote ? ", says the shared cache" : "",
        plan.decisions[project].result.status == Status::Run ? ", but this run replays nothing"
                                                             : "")};
  } else if (last) {
    lines = differences(session, fingerprinter, project, *now.fingerprint, *last);
  }
  if (!now.untraced.empty()) {
    lines.push_back(
        fmt::format("It runs unwatched, on its declared inputs, because {}.", now.untraced));
  } else if (last && !last->unseen.empty()) {
    lines.push_back(
        fmt::format("Its last run was wholly or partly unwatched, because {}.", last->unseen));
  }
  if (session.cache->is_suspended(own)) {
    lines.emplace_back("A failed audit has suspended its reuse; `testwake resume` ends that.");
  }
  return lines;
}

}  // namespace testwake::engine
