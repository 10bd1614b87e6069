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
  const Strings unneeded =
      session_.cache->known_reads(command_key(session_, plan_.actions[action])).unneeded_builds;
  if (unneeded.empty()) return;
  const policy::Options options = options_for(session_, plan_, action);
  std::vector<size_t> needed = suggested_producers(plan_, action);
  std::erase_if(needed, [&](size_t producer) {
    const policy::Need need{
        is_guessed(producer),
        std::binary_search(unneeded.begin(), unneeded.end(), plan_.project_of(producer).name)};
    return plan_.actions[producer].commands.empty() || !policy::needs_producer(need, options);
  });
  plan_.decisions[action].producers = std::move(needed);
}

bool ProducerFinder::add_left_out(size_t action) {
  auto& producers = plan_.decisions[action].producers;
  const std::vector<size_t> awaited = declared_producers(plan_, action);
  const size_t count = producers.size();
  for (const size_t producer : suggested_producers(plan_, action)) {
    if (!plan_.actions[producer].commands.empty() && !contains(awaited, producer) &&
        !contains(producers, producer)) {
      producers.push_back(producer);
    }
  }
  return producers.size() > count;
}

// Ledgers say what to wait for, and are no results, so they count under --no-cache too.
const cache::Ledger& ProducerFinder::ledger_of(size_t build) {
  if (!session_.outputs && !store_)
    store_.emplace(cache::store_folder(session_.environment, session_.request.working_folder), 0);
  return *(session_.outputs ? *session_.outputs : *store_).ledger(plan_.id_of(build));
}

std::vector<size_t> ProducerFinder::builds_making(const SeenRead& seen) {
  const auto& [file, kind] = seen.read;
  const FileTree& tree = session_.tree();
  if (seen.age > kOldestRead || kind == Read::Kind::Program || kind == Read::Kind::Output ||
      tree.has_file(file) || tree.has_folder(file) ||
      !(tree.is_git_ignored(file) || tree.is_git_ignored(path::any_file_in(file)))) {
    return {};
  }
  std::vector<size_t> makers;
  for (const size_t build : builds_) {
    if (ledger_of(build).has_output_within(file)) makers.push_back(build);
  }
  if (!makers.empty() || path::name(file).starts_with(".env")) return makers;
  if (!index_) index_.emplace(plan_.workspace->projects);
  const auto holders = index_->around(file);
  const auto build = holders.empty() ? build_of_.end() : build_of_.find(holders.front());
  if (build == build_of_.end()) return {};
  // Tools look for many files that nobody makes.
  const bool is_only_sought = kind == Read::Kind::Presence || seen.state.empty();
  if (is_only_sought && !ledger_of(build->second).files().empty()) return {};
  return {build->second};
}

bool ProducerFinder::add_learned(size_t action, const std::vector<SeenRead>& reads) {
  std::vector<size_t> makers;
  for (const auto& seen : builds_.empty() ? std::vector<SeenRead>() : reads) {
    for (const size_t build : builds_making(seen)) makers.push_back(build);
  }
  if (makers.empty()) return false;
  sort_unique(makers);
  Decision& decision = plan_.decisions[action];
  const std::vector<size_t> declared = declared_producers(plan_, action);
  bool has_added = false;
  for (const size_t build : makers) {
    // Of two builds that read each other's outputs, one has to go first.
    if (contains(declared, build) || contains(decision.producers, build) ||
        contains(in_running_order(plan_.decisions, {build}), action)) {
      continue;
    }
    decision.producers.push_back(build);
    // One that was left out as unneeded is in the key after all.
    if (!contains(suggested_producers(plan_, action), build)) decision.learned.push_back(build);
    has_added = true;
  }
  return has_added;
}

Question question_about(const Plan& plan, size_t action,
                        const std::vector<policy::Producers>& standings) {
  Question question{action, policy::Producers::Ready, policy::Producers::Ready};
  const Decision& decision = plan.decisions[action];
  for (const size_t producer : decision.producers) {
    auto& standing =
        contains(decision.learned, producer) ? question.learned_producers : question.producers;
    standing = std::min(standing, standings[producer]);
  }
  return question;
}

policy::Producers standing_after(const Question& question, const Outputs* outputs) {
  const bool is_transparent = outputs != nullptr && outputs->is_transparent();
  return std::min({question.producers, question.learned_producers,
                   is_transparent ? policy::Producers::Ready : policy::Producers::Opaque});
}

}  // namespace testwake::engine
