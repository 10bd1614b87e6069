#include "testwake/ci/split.hpp"

#include <map>
#include <numeric>

#include "testwake/base/components.hpp"

namespace testwake::ci {
namespace {

// A shard may be this much over the mean, to spare others the same build or runner start.
constexpr std::uint64_t kSlackPercent = 10;

// Those that have a build, or depend on one that has.
std::vector<bool> needing_a_build(const std::vector<Project>& projects) {
  Adjacency users(projects.size());
  std::vector<size_t> pending;
  for (size_t at = 0; at < projects.size(); ++at) {
    for (const auto& edge : projects[at].edges) users[edge.project].push_back(at);
    if (projects[at].build) pending.push_back(at);
  }
  return reachable(users, std::move(pending));
}

// Sets of projects that share a batch or a build.
std::vector<std::vector<size_t>> companions(const std::vector<Project>& projects) {
  Adjacency ties(projects.size());
  const auto tie = [&](size_t one, size_t other) {
    ties[one].push_back(other);
    ties[other].push_back(one);
  };
  const std::vector<bool> needs_build = needing_a_build(projects);
  std::map<std::pair<RepoPath, std::string>, size_t> first_member;
  for (size_t at = 0; at < projects.size(); ++at) {
    for (const auto& edge : projects[at].edges) {
      if (needs_build[edge.project]) tie(at, edge.project);
    }
    for (const auto& test : projects[at].tests) {
      if (!test.membership) continue;
      const Batch& run = test.membership->run;
      tie(at, first_member.try_emplace({run.folder, run.line}, at).first->second);
    }
  }
  std::vector<size_t> all(projects.size());
  std::iota(all.begin(), all.end(), 0);
  return components(ties, all);
}

struct Bundle {
  std::uint64_t weight = 0;
  // The heaviest first.
  std::vector<size_t> members;
};

std::vector<Bundle> bundles_by_weight(const Workspace& workspace,
                                      const std::vector<std::uint64_t>& weights) {
  std::vector<Bundle> bundles;
  for (auto& members : companions(workspace.projects)) {
    std::erase_if(members, [&](size_t member) { return weights[member] == 0; });
    if (members.empty()) continue;
    std::sort(members.begin(), members.end(), [&](size_t left, size_t right) {
      return std::pair(weights[right], left) < std::pair(weights[left], right);
    });
    Bundle& bundle = bundles.emplace_back(Bundle{0, std::move(members)});
    for (const size_t member : bundle.members) bundle.weight += weights[member];
  }
  std::sort(bundles.begin(), bundles.end(), [](const Bundle& left, const Bundle& right) {
    return std::pair(right.weight, left.members.front()) <
           std::pair(left.weight, right.members.front());
  });
  return bundles;
}

}  // namespace

// The heaviest bundle goes to the lightest shard, and spills over only where it does not fit.
std::vector<unsigned> split(const Workspace& workspace, const std::vector<std::uint64_t>& weights,
                            unsigned shards) {
  const std::uint64_t total = std::accumulate(weights.begin(), weights.end(), std::uint64_t{0});
  // No split can end sooner than this.
  std::uint64_t even = (total + shards - 1) / shards;
  for (const std::uint64_t weight : weights) even = std::max(even, weight);

  std::vector<std::uint64_t> loads(shards);
  const auto lightest = [&] {
    return static_cast<unsigned>(std::min_element(loads.begin(), loads.end()) - loads.begin());
  };
  std::vector<unsigned> owners(weights.size());
  for (const Bundle& bundle : bundles_by_weight(workspace, weights)) {
    unsigned shard = lightest();
    const bool fits = loads[shard] + bundle.weight <= even + even * kSlackPercent / 100;
    for (const size_t member : bundle.members) {
      if (!fits && loads[shard] + weights[member] > even) shard = lightest();
      loads[shard] += weights[member];
      owners[member] = shard + 1;
    }
  }
  // Shards are taken in order, so the busy ones come first.
  const auto busy = std::max<size_t>(shards - std::count(loads.begin(), loads.end(), 0), 1);
  size_t turn = 0;
  for (unsigned& owner : owners) {
    if (owner == 0) owner = static_cast<unsigned>(turn++ % busy) + 1;
  }
  return owners;
}

}  // namespace testwake::ci
