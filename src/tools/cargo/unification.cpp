#include "unification.hpp"

#include <fmt/format.h>

#include <atomic>
#include <numeric>

#include "testwake/base/parallel.hpp"

namespace testwake::tools::cargo {

Unification::Unification(const CrateGraph& graph, std::vector<Strings> features)
    : graph_(graph), features_(std::move(features)), whole_(graph) {
  for (size_t at = 0; at < features_.size(); ++at) whole_.add_member(at, features_[at]);
  std::vector<size_t> everyone(features_.size());
  std::iota(everyone.begin(), everyone.end(), 0);
  const std::vector<bool> is_used = crates_of(everyone);
  std::vector<size_t> unfollowed;
  users_.resize(graph_.arcs.size());
  for (size_t at = 0; at < graph_.arcs.size(); ++at) {
    for (const size_t target : graph_.arcs[at]) users_[target].push_back(at);
    const CrateNode& node = graph_.nodes[at];
    if (is_used[at] && (!node.is_local || node.has_weak_features)) unfollowed.push_back(at);
  }
  is_opaque_ = reachable(graph_.arcs, unfollowed);
  if (!whole_.is_complete()) is_opaque_.assign(is_opaque_.size(), true);
}

std::vector<Digest> Unification::digests() const {
  const std::vector<Digest> by_crate = crate_digests();
  if (!whole_.is_complete()) return std::vector(features_.size(), digest_of_all(by_crate));
  std::vector<Digest> found(features_.size());
  parallel_for(found.size(), [&](size_t member) {
    const std::vector<bool> matters = bearing_on({member});
    std::vector<Digest> parts;
    for (size_t at = 0; at < matters.size(); ++at) {
      if (matters[at] && !by_crate[at].empty()) parts.push_back(by_crate[at]);
    }
    sort_unique(parts);
    Hasher hasher;
    for (const auto& part : parts) hasher.field(part.raw());
    if (!parts.empty()) found[member] = hasher.finish();
  });
  return found;
}

// Takes the member that makes most of the missing requests, until none is missing.
std::vector<size_t> Unification::companions(const std::vector<size_t>& members) const {
  Requests own(graph_);
  for (const size_t member : members) own.add_member(member, features_[member]);
  if (!whole_.is_complete() || !own.is_complete()) return all_but(members);
  const std::vector<bool> matters = bearing_on(members);
  std::vector<const Request*> missing;
  for (const auto& request : whole_.all()) {
    if (matters[request.crate] && counts(request) && !own.cover(request)) {
      missing.push_back(&request);
    }
  }
  std::vector<std::vector<const Request*>> offers(missing.empty() ? 0 : features_.size());
  std::atomic<bool> is_complete = true;
  parallel_for(offers.size(), [&](size_t member) {
    Requests its(graph_);
    its.add_member(member, features_[member]);
    if (!its.is_complete()) is_complete = false;
    std::copy_if(missing.begin(), missing.end(), std::back_inserter(offers[member]),
                 [&](const Request* request) { return its.cover(*request); });
  });
  if (!is_complete) return all_but(members);
  std::vector<size_t> chosen;
  while (true) {
    const auto best = std::max_element(
        offers.begin(), offers.end(),
        [](const auto& left, const auto& right) { return left.size() < right.size(); });
    if (best == offers.end() || best->empty()) return chosen;
    chosen.push_back(best - offers.begin());
    const std::set<const Request*> met(best->begin(), best->end());
    for (auto& offer : offers) {
      std::erase_if(offer, [&](const Request* request) { return met.contains(request); });
    }
  }
}

// Where requests could not be followed, every manifest counts for every member.
Digest Unification::digest_of_all(const std::vector<Digest>& by_crate) const {
  Hasher hasher;
  for (const auto& digest : by_crate) hasher.field(digest.raw());
  for (const auto& features : features_) hasher.field(text::join(features, ","));
  return hasher.finish();
}

std::vector<size_t> Unification::all_but(const std::vector<size_t>& members) const {
  const std::set<size_t> left_out(members.begin(), members.end());
  std::vector<size_t> others;
  for (size_t at = 0; at < features_.size(); ++at) {
    if (!left_out.contains(at)) others.push_back(at);
  }
  return others;
}

// The mere use of a local crate counts through the requests that follow from it.
bool Unification::counts(const Request& request) const {
  return !request.feature.empty() || !graph_.nodes[request.crate].is_local;
}

// By crate: the members or their tests may be built from it.
std::vector<bool> Unification::crates_of(const std::vector<size_t>& members) const {
  std::vector<size_t> starts = members;
  for (const size_t member : members) {
    for (const auto& need : graph_.nodes[member].needs) starts.push_back(need.crate);
  }
  return reachable(graph_.arcs, std::move(starts));
}

// By crate: the members may be built from it, or it may ask something unseen of one that they
// are.
std::vector<bool> Unification::bearing_on(const std::vector<size_t>& members) const {
  std::vector<bool> matters = crates_of(members);
  std::vector<size_t> built;
  for (size_t at = 0; at < matters.size(); ++at) {
    if (matters[at]) built.push_back(at);
  }
  const std::vector<bool> leads_there = reachable(users_, std::move(built));
  for (size_t at = 0; at < matters.size(); ++at) {
    if (leads_there[at] && is_opaque_[at]) matters[at] = true;
  }
  return matters;
}

// What a local crate would pass on, for requests that were not followed into it.
void Unification::describe_manifest(const CrateNode& node, Strings& facts) const {
  for (const auto& [feature, implied] : node.features) {
    facts.push_back(fmt::format("feature {} {}", feature, text::join(implied, " ")));
  }
  for (const auto& need : node.needs) {
    facts.push_back(fmt::format("need {} {} {} {} {} {} {} {} {}", need.key,
                                graph_.nodes[need.crate].name, text::join(need.features, ","),
                                need.platform, static_cast<int>(need.defaults), need.is_optional,
                                need.is_dev, need.is_build, node.is_proc_macro));
  }
}

std::vector<Digest> Unification::crate_digests() const {
  std::vector<Strings> facts(graph_.nodes.size());
  for (const auto& request : whole_.all()) {
    if (!counts(request)) continue;
    const Strings conditions(request.conditions.begin(), request.conditions.end());
    const bool is_implied =
        !conditions.empty() && whole_.cover({request.crate, request.feature, request.for_host});
    if (is_implied) continue;
    facts[request.crate].push_back(fmt::format("request {} {} {}", request.feature,
                                               request.for_host, text::join(conditions, "\n")));
  }
  for (size_t at = 0; at < facts.size(); ++at) {
    const CrateNode& node = graph_.nodes[at];
    if (node.is_local && is_opaque_[at]) describe_manifest(node, facts[at]);
    // A new requirement moves the version before the lockfile shows it.
    for (const auto& need : node.needs) {
      if (!need.requirement.empty()) facts[need.crate].push_back("version " + need.requirement);
    }
    for (const size_t target : graph_.arcs[at]) {
      if (!node.is_local) facts[at].push_back("uses " + graph_.nodes[target].name);
    }
  }
  std::vector<Digest> found(facts.size());
  for (size_t at = 0; at < facts.size(); ++at) {
    if (facts[at].empty()) continue;
    sort_unique(facts[at]);
    found[at] = Hasher().field(graph_.nodes[at].name).field(text::join(facts[at], "\n")).finish();
  }
  return found;
}

}  // namespace testwake::tools::cargo
