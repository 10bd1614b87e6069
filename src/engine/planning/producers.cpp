#include "producers.hpp"

#include <set>

#include "../lookup/shared_reads.hpp"
#include "action_graph.hpp"

namespace testwake::engine {
namespace {

template <typename Next>
std::vector<size_t> all_before(size_t action, const Next& producers_of) {
  std::set<size_t> found;
  for (std::vector<size_t> pending = producers_of(action); !pending.empty();) {
    const size_t producer = pending.back();
    pending.pop_back();
    if (!found.insert(producer).second) continue;
    for (const size_t next : producers_of(producer)) pending.push_back(next);
  }
  return {found.begin(), found.end()};
}

}  // namespace

bool may_be_built(const FileTree& tree, const Read& read) {
  return read.is_in_repository() && read.kind != Read::Kind::Output &&
         read.kind != Read::Kind::Tree && !tree.has_file(read.path) &&
         !tree.has_folder(read.path) &&
         (tree.is_git_ignored(read.path) || tree.is_git_ignored(path::any_file_in(read.path)));
}

std::vector<size_t> suggested_producers(const Plan& plan, size_t action) {
  return all_before(action, [&](size_t at) { return plan.actions[at].after; });
}

std::vector<size_t> declared_producers(const Plan& plan, size_t action) {
  return all_before(action, [&](size_t at) {
    std::vector<size_t> producers = plan.decisions[at].producers;
    for (const size_t learned : plan.decisions[at].learned) std::erase(producers, learned);
    return producers;
  });
}

ProducerFinder::ProducerFinder(const Session& session, Plan& plan)
    : session_(session), plan_(plan) {
  for (size_t at = 0; at < plan.actions.size(); ++at) {
    const Action& action = plan.actions[at];
    if (!action.is_build() || (action.commands.empty() && !action.same_as)) continue;
    build_of_[action.project] = action.same_as.value_or(at);
    if (!action.same_as) builds_.push_back(at);
  }
}

void ProducerFinder::add_all(const TriggerReadsByAction& reads) {
  for (size_t at = 0; at < plan_.actions.size(); ++at) {
    plan_.decisions[at].producers = plan_.actions[at].after;
    if (plan_.actions[at].is_test() && !plan_.actions[at].after.empty()) leave_out_unneeded(at);
  }
  for (size_t at = 0; at < plan_.actions.size() && !builds_.empty(); ++at) {
    if (plan_.actions[at].commands.empty() || !plan_.project_of(at).tracing.trace) continue;
    add_learned(at, with_shared_reads(session_, plan_.id_of(at), reads[at]));
  }
}

void ProducerFinder::leave_out_unneeded(size_t action) {
  if (!session_.cache || plan_.actions[action].commands.empty()) return;
  const auto is_guessed = [&](size_t build) { return plan_.actions[build].is_guessed; };
  if (std::none_of(builds_.begin(), builds_.end(), is_guessed)) return;
  const cache::KnownReads known =
      session_.cache->known_reads(command_key(session_, plan_.actions[action]));
  const Strings& unneeded = known.unneeded_builds;
  const auto& own_reads = known.sets.at(static_cast<size_t>(policy::Record::Basis::Outputs));
  const auto is_doubted = [&](size_t build) {
    const auto is_its_output = [&](const Read& read) {
      return read.kind == Read::Kind::Content && may_be_built(session_.tree(), read) &&
             ledger_of(build).has_output_within(read.path);
    };
    return plan_.actions[build].is_doubted &&
           (own_reads.empty() || std::ranges::none_of(own_reads.front(), is_its_output));
  };
  const bool doubts_count =
      std::any_of(builds_.begin(), builds_.end(), is_doubted) &&
      untraced_reason(session_, plan_.project_of(action), plan_.actions[action].commands).empty();
  if (unneeded.empty() && !doubts_count) return;
  const policy::Options options = options_for(session_, plan_, action);
  std::vector<size_t> needed = suggested_producers(plan_, action);
  std::erase_if(needed, [&](size_t producer) {
    const policy::Need need{
        is_guessed(producer),
        std::binary_search(unneeded.begin(), unneeded.end(), plan_.project_of(producer).name),
        doubts_count && is_doubted(producer)};
    return plan_.actions[producer].commands.empty() || !policy::needs_producer(need, options);
  });
  plan_.decisions[action].producers = std::move(needed);
}

void ProducerFinder::add_left_out(size_t action, bool has_passed) {
  auto& producers = plan_.decisions[action].producers;
  const std::vector<size_t> awaited = declared_producers(plan_, action);
  for (const size_t producer : suggested_producers(plan_, action)) {
    // The repository's own command passes without such a build, whatever server the test used.
    if (has_passed && plan_.actions[producer].is_guessed && plan_.actions[producer].is_doubted)
      continue;
    if (!plan_.actions[producer].commands.empty() && !contains(awaited, producer) &&
        !contains(producers, producer)) {
      producers.push_back(producer);
    }
  }
}

// Ledgers say what to wait for, and are no results, so they count under --no-cache too.
const cache::Ledger& ProducerFinder::ledger_of(size_t build) {
  if (!session_.outputs && !store_)
    store_.emplace(cache::store_folder(session_.environment, session_.request.working_folder), 0);
  return *(session_.outputs ? *session_.outputs : *store_).ledger(plan_.id_of(build));
}

std::vector<size_t> ProducerFinder::builds_making(size_t action, const SeenRead& seen) {
  const RepoPath& file = seen.read.path;
  if (seen.age > kOldestRead || !may_be_built(session_.tree(), seen.read)) return {};
  std::vector<size_t> makers;
  for (const size_t build : builds_) {
    if (ledger_of(build).has_output_within(file)) makers.push_back(build);
  }
  if (!makers.empty() || path::name(file).starts_with(".env")) return makers;
  if (!index_) index_.emplace(plan_.workspace->projects);
  // The innermost project around it that has a build.
  auto build = build_of_.end();
  for (const auto folder : path::ancestors(file)) {
    for (const size_t holder : index_->at(folder)) {
      if (build == build_of_.end()) build = build_of_.find(holder);
    }
  }
  if (build == build_of_.end()) return {};
  // A linter looks for many files that nobody makes, and should not cost a build for that.
  const bool is_only_sought = seen.read.kind == Read::Kind::Presence || seen.state.empty();
  const cache::Ledger& made = ledger_of(build->second);
  if (is_only_sought && !plan_.actions[action].is_test() && !made.files().empty() &&
      (session_.tree().has_folder(path::parent(file)) ||
       !made.has_output_within(path::parent(file)))) {
    return {};
  }
  return {build->second};
}

void ProducerFinder::add_learned(size_t action, const std::vector<SeenRead>& reads) {
  std::vector<size_t> makers;
  for (const auto& seen : builds_.empty() ? std::vector<SeenRead>() : reads) {
    for (const size_t build : builds_making(action, seen)) {
      // The repository's own command does not build it either, and a runner's search for tests
      // looks into every folder.
      const bool does_without = plan_.actions[build].is_guessed &&
                                plan_.actions[build].is_doubted &&
                                plan_.actions[action].is_test() &&
                                (seen.state.empty() || seen.read.kind != Read::Kind::Content);
      if (!does_without) makers.push_back(build);
    }
  }
  if (makers.empty()) return;
  sort_unique(makers);
  Decision& decision = plan_.decisions[action];
  const std::vector<size_t> declared = declared_producers(plan_, action);
  for (const size_t build : makers) {
    // Of two builds that read each other's outputs, one has to go first.
    if (contains(declared, build) || contains(decision.producers, build) ||
        contains(in_running_order(plan_.decisions, {build}), action)) {
      continue;
    }
    decision.producers.push_back(build);
    // One that was left out as unneeded is in the key after all.
    if (!contains(suggested_producers(plan_, action), build)) decision.learned.push_back(build);
  }
}

Question question_about(const Plan& plan, size_t action, const std::vector<Standing>& standings) {
  Question question{action, policy::Producers::Ready, policy::Producers::Ready};
  const Decision& decision = plan.decisions[action];
  std::vector<Digest> outputs;
  for (const size_t producer : decision.producers) {
    const bool is_learned = contains(decision.learned, producer);
    auto& state = is_learned ? question.learned_producers : question.producers;
    state = std::min(state, standings[producer].state);
    if (!is_learned) outputs.push_back(standings[producer].outputs);
  }
  question.producer_outputs = digest_of_set(std::move(outputs));
  return question;
}

Standing standing_after(const Plan& plan, const Question& question, const Outputs* outputs) {
  Standing standing{std::min(question.producers, question.learned_producers),
                    question.producer_outputs};
  const Action& action = plan.actions[question.action];
  if (action.commands.empty()) return standing;
  const bool is_hidden = plan.decisions[question.action].has_hidden_products;
  if (outputs == nullptr || !outputs->is_transparent() || is_hidden)
    standing.state = std::min(standing.state, policy::Producers::Opaque);
  if (action.is_test()) return standing;
  // What is not known is unlike anything before.
  const bool is_known =
      outputs != nullptr && !is_hidden && (!outputs->trace.empty() || action.outputs);
  standing.outputs = digest_of_set(
      {standing.outputs, is_known ? outputs->digest : Digest::of(std::to_string(wall_clock_ns()))});
  return standing;
}

}  // namespace testwake::engine
