#include "unit_reads.hpp"

#include <unordered_map>

#include "../lookup/unit_judge.hpp"
#include "testwake/base/components.hpp"
#include "testwake/model/intact_contexts.hpp"
#include "testwake/tools/reads.hpp"

namespace testwake::engine {
namespace {

class ContextGraph {
 public:
  explicit ContextGraph(const Trace& trace) : needs_(trace.contexts.size()) {
    for (const auto& name : trace.contexts) by_name_.emplace(name, by_name_.size());
    for (const auto& [context, needed] : trace.needs) {
      // A key answers only for its own unit. Whoever else uses that unit's work needs all of it.
      const std::string unit(unit_of_keyed(trace.contexts[needed]));
      const bool is_foreign = !unit.empty() && !trace.contexts[context].starts_with(unit + " #");
      const bool takes_all = is_foreign && trace.contexts[context] != unit;
      needs_[context].push_back(takes_all ? find(unit).value_or(needed) : needed);
    }
    for (size_t at = kFirstNamedContext; at < needs_.size(); ++at) {
      if (!unit_of_keyed(trace.contexts[at]).empty()) needs_[at].push_back(kSharedContext);
    }
    needs_[kSharedContext].push_back(kServingContext);
  }

  const Adjacency& needs() const { return needs_; }

  std::optional<size_t> find(const std::string& name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? std::nullopt : std::optional(found->second);
  }

  std::vector<bool> needed_by(const Strings& names) const {
    std::vector<size_t> starts{kSharedContext};
    for (const auto& name : names) starts.push_back(find(name).value_or(kSharedContext));
    return reachable(needs_, std::move(starts));
  }

 private:
  Adjacency needs_;
  std::unordered_map<std::string_view, size_t> by_name_;
};

// A claim to read a file also answers for a look at it.
bool is_claimed(const Trace& tests, const std::string& file, const Use& use) {
  const auto& paths = file.starts_with('/') ? tests.derived : tests.paths;
  const auto traced = paths.find(file);
  if (traced == paths.end()) return false;
  return std::any_of(traced->second.uses.begin(), traced->second.uses.end(), [&](const Use& claim) {
    return claim.claimed &&
           (claim.context >= kFirstNamedContext || claim.context == kSearchContext) &&
           (claim.way == use.way || use.way == Use::Way::Probe);
  });
}

// A runner checks that a built program is there before it starts it. Only its users need its bytes.
bool is_a_look_at_a_units_program(const Trace& tests, const std::string& file, const Use& use) {
  const auto traced = tests.derived.find(file);
  return use.way == Use::Way::Probe && use.context < kFirstNamedContext &&
         traced != tests.derived.end() &&
         std::ranges::any_of(traced->second.uses, [](const Use& other) {
           return other.way == Use::Way::Read && other.context >= kFirstNamedContext;
         });
}

// What a generator or a configuration step has read may have gone into anything.
bool is_by_the_build_itself(const Use& use) {
  return !use.claimed && (use.way == Use::Way::Probe || use.by != Use::By::Tests);
}

template <typename Test>
std::shared_ptr<const Trace> without_uses(Trace trace, const Test& is_dropped) {
  for (auto* paths : {&trace.paths, &trace.derived, &trace.git_data, &trace.servers}) {
    for (auto& each : *paths)
      std::erase_if(each.second.uses, [&](const Use& use) { return is_dropped(each.first, use); });
  }
  return std::make_shared<const Trace>(std::move(trace));
}

// A toolchain lists folders to find what there is to test, and new units always run.
bool is_part_of_search(const Use& use) {
  return use.context == kSearchContext || use.by == Use::By::Crawl ||
         (use.by == Use::By::Toolchain && use.way == Use::Way::List);
}

}  // namespace

TracedRun own_part_of(TracedRun run) {
  const UnitEvidence& units = *run.units;
  const std::shared_ptr<const Trace> whole = run.own;
  const ContextGraph graph(*whole);
  const auto own = graph.needed_by(units.own_contexts);
  const auto others = graph.needed_by(units.other_contexts);
  run.own = without_uses(*whole, [&](const std::string& file, const Use& use) {
    if (use.claimed && use.context == kSearchContext) return true;
    // A macro or a build script may take in another package's file without the compiler's record.
    const bool is_borrowed = use.way == Use::Way::Read && use.owner && !file.starts_with('/') &&
                             !path::within(file, *use.owner);
    if (use.context == kServingContext && is_borrowed) return false;
    if (is_a_look_at_a_units_program(*whole, file, use)) return true;
    // One test's import of a manifest does not stand for the resolver's read of it.
    if (use.context == kServingContext && tools::meaning_of('/' + file) != nullptr) return false;
    const bool yields =
        use.context == kServingContext ||
        (units.claims_build && use.context == kSharedContext && is_by_the_build_itself(use));
    return yields ? is_claimed(*whole, file, use) : others[use.context] && !own[use.context];
  });
  if (run.code) {
    CodeReads code{run.code->loaders};
    std::ranges::copy_if(run.code->uses, std::back_inserter(code.uses),
                         [&](const auto& use) { return own[use.first] || !others[use.first]; });
    run.code = std::make_shared<const CodeReads>(std::move(code));
  }
  if (!units.claims_build) return run;
  for (auto& build : run.builds) {
    build = without_uses(*build, [&](const std::string& file, const Use& use) {
      return is_by_the_build_itself(use) && is_claimed(*whole, file, use);
    });
  }
  return run;
}

UnitRecords records_of(const TracedRun& run, const Observation& observation, const UnitPlan& plan) {
  const Trace& trace = *run.own;
  const ContextGraph graph(trace);
  UnitRecords records;
  records.groups.resize(trace.contexts.size());
  std::map<Read, std::uint32_t> places;
  for (const auto& [use, read] : observation.by_use) {
    if (is_part_of_search(use) && read.is_in_repository()) continue;
    const auto [place, is_new] = places.try_emplace(read, records.reads.size());
    if (is_new) records.reads.push_back({read});
    records.groups[use.context].reads.push_back(place->second);
  }
  // Most contexts are installed modules, which lead to no read.
  Adjacency users(trace.contexts.size());
  std::vector<size_t> readers;
  for (size_t at = 0; at < users.size(); ++at) {
    for (const size_t needed : graph.needs()[at]) users[needed].push_back(at);
    if (!records.groups[at].reads.empty() || !unit_of_keyed(trace.contexts[at]).empty())
      readers.push_back(at);
  }
  const auto leads_to_reads = reachable(users, std::move(readers));
  for (size_t at = 0; at < users.size(); ++at) {
    ReadGroup& group = records.groups[at];
    group.name = trace.contexts[at];
    sort_unique(group.reads);
    for (const size_t needed : graph.needs()[at]) {
      if (leads_to_reads[needed]) group.needs.push_back(needed);
    }
  }
  for (auto [pass, context] : run.units->passes) {
    // Without a single mark, what it read is not known.
    const auto group = graph.find(context);
    if (!group || *group < kFirstNamedContext) continue;
    records.groups[*group].name = pass.name;
    records.groups[*group].needs.push_back(kSharedContext);
    pass.group = *group;
    pass.stored_ns = wall_clock_ns();
    records.passes.push_back(std::move(pass));
  }
  if (plan.intact) plan.intact->copy_to(records, run.units->intact);
  records.compact();
  return records;
}

std::vector<FailureReads> reads_of_failures(size_t goal, const TracedRun& run,
                                            const Observation& observation) {
  // Each takes a walk of the whole graph, and a few are enough to find suspects.
  constexpr size_t kMostFiles = 20;
  if (!observation.all_reads) return {};
  std::vector<FailureReads> found{{goal, "", *observation.all_reads}};
  if (!run.is_attributed()) return found;
  const ContextGraph graph(*run.own);
  std::map<RepoPath, Strings> contexts;
  for (const auto& [file, context] : run.units->failures) {
    if (contexts.size() < kMostFiles && !file.empty() && graph.find(context))
      contexts[file].push_back(context);
  }
  for (const auto& [file, names] : contexts) {
    const auto is_needed = graph.needed_by(names);
    ReadSet reads;
    for (const auto& [use, read] : observation.by_use) {
      if (is_needed[use.context] && !is_part_of_search(use)) reads.push_back(read);
    }
    sort_unique(reads);
    found.push_back({goal, file, std::move(reads)});
  }
  return found;
}

void add_states(UnitRecords& records, const UnitRecords& earlier, const Digest& action_id,
                const Project& project, ReadStates& states) {
  std::vector<SeenRead> reads = records.reads;
  std::copy_if(earlier.reads.begin(), earlier.reads.end(), std::back_inserter(reads),
               [](const SeenRead& seen) { return seen.read.kind == Read::Kind::Output; });
  const auto now = states_apart_from_code(states, project, reads);
  for (size_t at = 0; at < records.reads.size(); ++at) {
    Digest& state = records.reads[at].state;
    if (state.empty() && records.reads[at].read.kind != Read::Kind::Code)
      state = recorded_state(action_id, now[at]);
  }
}

}  // namespace testwake::engine
