#include "sharding.hpp"

#include <fmt/format.h>

#include <numeric>

#include "testwake/base/error.hpp"
#include "testwake/ci/split.hpp"
#include "testwake/engine/plan_splitting.hpp"
#include "testwake/git/comparison.hpp"
#include "unit_split.hpp"

namespace testwake::engine {
namespace {

struct Uncommitted {
  Snapshot snapshot;
  Strings files;
};

// By difference from HEAD, so that sparse checkouts and converted line endings agree.
Uncommitted uncommitted_state(const Session& session) {
  const auto& repository = session.place.checkout.repository;
  const auto head = repository ? repository->commit_of("HEAD") : std::nullopt;
  Uncommitted state;
  if (head) {
    state.snapshot.commit = head->hex();
    for (auto& change : git::compare(session.work, *head).changes) {
      state.files.push_back(std::move(change.path));
    }
  } else {
    for (const auto& entry : session.tree().files()) state.files.emplace_back(entry.path);
  }
  std::erase_if(state.files, [&](const RepoPath& file) { return session.graph.hides(file); });
  Hasher hasher;
  for (const auto& file : state.files) {
    const FileEntry* entry = session.tree().find(file);
    hasher.field(file).field(entry == nullptr ? "" : entry->id.raw());
    hasher.field(entry == nullptr ? "" : std::to_string(static_cast<int>(entry->kind)));
  }
  state.snapshot.tree = hasher.finish().hex();
  return state;
}

std::string digest_of_projects(const Session& session) {
  Hasher hasher;
  for (const auto& task : session.tasks) {
    hasher.field(task.name)
        .field(task.command ? task.command->line : "")
        .field(task.is_requested ? "requested" : "");
  }
  for (const auto& task : session.tasks.empty() ? Strings() : session.request.tasks)
    hasher.field(task);
  for (const auto& project : session.workspace->projects) {
    hasher.field(project.name).field(project.path).field(one_line(project.tests, ""));
  }
  return hasher.finish().hex();
}

// Those that are more than an even share.
std::vector<bool> to_divide(const Session& session, const std::vector<std::uint64_t>& sizes,
                            unsigned shards) {
  const std::uint64_t total = std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{0});
  std::vector<bool> divided(sizes.size());
  const bool has_tests = session.goal_names().front() == kTestTask;
  for (size_t at = 0; at < sizes.size(); ++at) {
    divided[at] = has_tests && sizes[at] * shards > total &&
                  can_be_divided(session, session.workspace->projects[at]);
  }
  return divided;
}

// Whole projects are placed first, and the units of the divided ones fill up around them.
std::vector<ci::PlannedProject> place(const Session& session, std::vector<std::uint64_t> weights,
                                      const std::vector<bool>& divided,
                                      const std::vector<UnitWeights>& parts, unsigned shards) {
  std::vector<ci::PlannedProject> placed(weights.size());
  for (size_t at = 0; at < weights.size(); ++at) {
    placed[at].milliseconds = weights[at];
    if (divided[at]) weights[at] = 0;
  }
  const auto owners = ci::split(*session.workspace, weights, shards);
  std::vector<std::uint64_t> loads(shards);
  for (size_t at = 0; at < weights.size(); ++at) loads[owners[at] - 1] += weights[at];
  for (size_t at = 0; at < weights.size(); ++at) {
    placed[at].shard = owners[at];
    if (divided[at]) placed[at].units = divide(parts[at], loads);
  }
  return placed;
}

// Every project counts, selected or not, so that shards which select differently still agree on
// whose it is.
std::vector<ci::PlannedProject> place_without_a_plan(const Session& session, const Plan& plan,
                                                     unsigned shards) {
  std::vector<std::uint64_t> weights(session.workspace->projects.size());
  for (size_t at = 0; at < plan.goals; ++at)
    weights[plan.actions[at].project] += plan.actions[at].commands.empty() ? 0 : 1;
  std::vector<std::uint64_t> test_files;
  std::vector<UnitWeights> parts;
  for (const auto& project : session.workspace->projects) {
    parts.push_back(guessed_weights(project, 0));
    test_files.push_back(weights[test_files.size()] * std::max<size_t>(parts.back().size(), 1));
  }
  return place(session, weights, to_divide(session, test_files, shards), parts, shards);
}

Share describe_share(const Session& session, const Shard& shard,
                     const std::vector<ci::PlannedProject>& placed) {
  Hasher split;
  split.field(digest_of_projects(session));
  for (const auto& project : placed) {
    split.field(project.units ? "all" : std::to_string(project.shard));
    for (const auto& [file, owner] : project.units.value_or(ci::UnitOwners()))
      split.field(file).field(std::to_string(owner));
  }
  for (const auto& argument : session.request.test_arguments) split.field(argument);
  const auto& file = session.request.plan;
  Share share{shard, file ? file->snapshot : uncommitted_state(session).snapshot,
              split.finish().hex()};
  if (!file) return share;
  share.plan = file->id();
  const auto busy = file->busy_shards();
  for (unsigned index = 1; index <= shard.count; ++index) {
    if (!contains(busy, index)) share.idle.push_back(index);
  }
  return share;
}

// One that has never been timed counts as the mean of the others.
std::vector<std::uint64_t> expected_milliseconds(const Plan& plan,
                                                 const std::vector<SummaryRow>& earlier) {
  constexpr double kLongestSeconds = 1e6;
  std::map<std::string_view, double> reported;
  for (const auto& row : earlier) {
    if (row.result.seconds > 0) reported[row.name] = row.result.seconds;
  }
  std::vector<std::uint64_t> weights(plan.workspace->projects.size());
  std::vector<size_t> untimed;
  std::uint64_t total = 0;
  size_t timed = 0;
  for (size_t at = 0; at < plan.goals; ++at) {
    if (plan.decisions[at].result.status != Status::Run) continue;
    const auto found = reported.find(plan.name_of(at));
    const auto seconds =
        found != reported.end() ? found->second : plan.decisions[at].expected_seconds;
    if (!seconds) {
      untimed.push_back(at);
      continue;
    }
    const auto weight =
        static_cast<std::uint64_t>(std::clamp(*seconds * 1000, 1.0, kLongestSeconds * 1000));
    weights[plan.actions[at].project] += weight;
    total += weight;
    ++timed;
  }
  for (const size_t at : untimed)
    weights[plan.actions[at].project] += timed == 0 ? 1000 : total / timed;
  return weights;
}

// Where units have been timed, those that have to run say best what their project costs.
std::vector<UnitWeights> weigh_units(const Session& session, const Plan& plan,
                                     const std::vector<SummaryRow>& earlier,
                                     std::vector<std::uint64_t>& weights) {
  std::map<std::string_view, std::vector<UnitResult>> reported;
  for (const auto& row : earlier) {
    for (const auto& unit : row.result.units) {
      if (!unit.is_left_to_others()) reported[row.name].push_back(unit);
    }
  }
  std::vector<UnitWeights> parts(weights.size());
  for (size_t at = 0; at < weights.size(); ++at) {
    const Project& project = session.workspace->projects[at];
    if (weights[at] == 0 || !plan.actions[at].is_test() || !project.tracing.asks_for_units())
      continue;
    parts[at] = timed_weights(plan.decisions[at].units.get(), reported[project.name]);
    if (parts[at].empty()) {
      parts[at] = guessed_weights(project, weights[at]);
      continue;
    }
    weights[at] = 1;
    for (const auto& [file, weight] : parts[at]) weights[at] += weight;
  }
  return parts;
}

}  // namespace

ci::PlanFile split_plan(const Session& session, const Plan& plan, unsigned shards,
                        const std::vector<SummaryRow>& earlier) {
  const Workspace& workspace = *session.workspace;
  auto weights = expected_milliseconds(plan, earlier);
  const auto parts = weigh_units(session, plan, earlier, weights);
  ci::PlanFile file{uncommitted_state(session).snapshot, digest_of_projects(session), shards,
                    plan.changes,
                    place(session, weights, to_divide(session, weights, shards), parts, shards)};
  file.changes.backstop |= session.request.no_cache || session.request.update_cache;
  for (size_t at = 0; at < plan.goals; ++at) {
    const Action& goal = plan.actions[at];
    ci::PlannedProject& project = file.projects[goal.project];
    if (project.selected) continue;
    project.name = workspace.projects[goal.project].name;
    project.selected = plan.decisions[at].selected;
    project.reason = plan.decisions[at].reason.describe();
  }
  return file;
}

std::vector<Decision> planned_decisions(const Session& session, const ci::PlanFile& file) {
  constexpr size_t kMostFilesNamed = 5;
  const Uncommitted here = uncommitted_state(session);
  if (file.snapshot.commit != here.snapshot.commit) {
    throw Error(fmt::format(
        "{}: it is the plan for another commit ({:.10}) than this one ({:.10}). Plan again",
        file.source, file.snapshot.commit, here.snapshot.commit));
  }
  if (file.snapshot.tree != here.snapshot.tree) {
    throw Error(fmt::format(
        "{}: it was made in a work tree with other uncommitted changes; this one has {}. Plan "
        "again, or add what the jobs write to .gitignore",
        file.source, here.files.empty() ? "none" : text::summarize(here.files, kMostFilesNamed)));
  }
  if (file.workspace != digest_of_projects(session) ||
      file.projects.size() != session.workspace->projects.size()) {
    throw Error(
        fmt::format("{}: it has other projects, tasks or commands than are found here. Plan again, "
                    "with the same "
                    "version of testwake and the same submodules",
                    file.source));
  }
  std::vector<Decision> decisions;
  decisions.reserve(file.projects.size());
  for (const auto& project : file.projects) {
    decisions.push_back({project.selected, Reason::stated(project.reason)});
  }
  return decisions;
}

void take_share(const Session& session, Fingerprinter& fingerprinter,
                const std::vector<bool>& agreed, Plan& plan) {
  const Request& request = session.request;
  if (!request.shard) return;
  const Shard& shard = *request.shard;
  const auto placed =
      request.plan ? request.plan->projects : place_without_a_plan(session, plan, shard.count);
  plan.share = describe_share(session, shard, placed);
  // Every shard doubts a project with inputs that git ignores, whatever it has cached.
  const auto unlisted = fingerprinter.unlisted_parts();
  for (size_t goal = 0; goal < plan.goals; ++goal) {
    Decision& decision = plan.decisions[goal];
    const size_t at = plan.actions[goal].project;
    const bool owner_selects_it =
        agreed[goal] || (!unlisted.empty() && unlisted[at].contains(kIgnoredInputsPart));
    if (!decision.selected || !owner_selects_it) continue;
    if (const auto& units = placed[at].units; units && plan.actions[goal].is_test()) {
      decision.unit_share = UnitShare{shard, *units};
    } else if (placed[at].shard != shard.index) {
      decision.result = {.status = Status::OtherShard,
                         .note = fmt::format("in shard {}", placed[at].shard)};
    }
  }
}

}  // namespace testwake::engine
