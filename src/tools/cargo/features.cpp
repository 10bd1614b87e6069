#include "features.hpp"

#include <fmt/format.h>

#include "../common/discovery/allowance.hpp"
#include "conditions.hpp"
#include "testwake/base/parallel.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::cargo {
namespace {

constexpr size_t kMostSteps = 4'000'000;

// The sources of outside crates cannot be scanned. `request` is "crate/feature", or "crate/".
bool outside_needs_nightly(std::string_view request) {
  static const Pattern nightly(R"(/(?:nightly|unstable)$)");
  return nightly.found_in(request);
}

bool outside_breaks_tests(std::string_view request) {
  static const Pattern breaking(
      R"(^(?:loom|rustc-std-workspace-\w+)/|^pyo3(?:-ffi)?/extension-module$)");
  return breaking.found_in(request);
}

// An entry of a member's dependency tables.
struct Target {
  std::string package;
  // Its place among the members, if it is one.
  std::optional<size_t> member;
  Strings features;
  // It is used whatever the features and the platform.
  bool is_certain = false;
};

struct MemberFeatures {
  std::map<std::string, Strings> features;
  std::multimap<std::string, Target> targets;
  Conditions conditions;
  // By feature: the failures that name it, and whether a nightly compiler avoids each.
  std::multimap<std::string, std::pair<const Cfg*, bool>> threats;
  // With `dep:name` for each optional dependency that is in use.
  Features active;
};

// Ordered from the best to the worst.
enum class Obstacle : std::uint8_t { None, Nightly, Failure };

class Choice {
 public:
  Choice(const FileTree& tree, const Crates& crates, const std::vector<size_t>& packages,
         const std::vector<Files>& sources, bool has_nightly)
      : members_(packages.size()), has_nightly_(has_nightly) {
    std::map<RepoPath, size_t> places;
    for (size_t at = 0; at < packages.size(); ++at) places[crates[packages[at]].path] = at;
    parallel_for(packages.size(), [&](size_t at) {
      const Crate& crate = crates[packages[at]];
      members_[at].features = features_of(crate);
      read_targets(crate, crates[crates.root_of(packages[at])], places, members_[at]);
    });
    defaults_.reserve(packages.size());
    for (size_t at = 0; at < packages.size(); ++at) {
      turn_on({{at, "default"}});
      defaults_.push_back(members_[at].active);
    }
    parallel_for(packages.size(), [&](size_t at) {
      if (!extras_of(at).empty())
        read_conditions(tree, crates[packages[at]], sources[packages[at]], members_[at]);
    });
    for (const MemberFeatures& member : members_) {
      for (const auto& [key, target] : member.targets) {
        if (target.is_certain) turn_on(requests_of(target, target.features));
      }
    }
  }

  bool is_cut_short() const { return steps_.is_spent(); }

  ExtraFeatures make(size_t at) {
    ExtraFeatures chosen;
    for (const auto& name : extras_of(at)) {
      const auto [added, obstacle] = turn_on({{at, name}});
      if (obstacle == Obstacle::None) {
        chosen.on.push_back(name);
        continue;
      }
      for (const auto& [member, feature] : added) members_[member].active.erase(feature);
      chosen.leaves_some_off = true;
      if (members_[at].conditions.gates.contains(name))
        chosen.gates.push_back({name, obstacle == Obstacle::Nightly, excludes_defaults(at, name)});
    }
    return chosen;
  }

 private:
  // A member, and one of its features.
  using Switch = std::pair<size_t, std::string>;

  static void read_targets(const Crate& crate, const Crate& root,
                           const std::map<RepoPath, size_t>& places, MemberFeatures& member) {
    for (const auto& dependency : crate.dependencies()) {
      const Node& own = *dependency.entry;
      const Declaration declared = crate.declaration_of(dependency, root);
      Target target{.package = declared.package,
                    .features = own["features"].strings(),
                    .is_certain = !own["optional"].is_true() && dependency.platform.empty()};
      std::ranges::copy(declared.entry["features"].strings(), std::back_inserter(target.features));
      const auto place = places.find(path::join(declared.base, declared.entry["path"].text()));
      if (declared.entry.has("path") && place != places.end()) target.member = place->second;
      member.targets.emplace(own.key(), std::move(target));
    }
  }

  void read_conditions(const FileTree& tree, const Crate& crate, const Files& sources,
                       MemberFeatures& member) const {
    Conditions& conditions = member.conditions;
    for (const auto& target : crate.manifest["test"].items()) {
      for (const auto& name : target["required-features"].strings()) conditions.gates.insert(name);
    }
    for (const auto* file : sources) {
      // As a consulted file, since the features that it rules out also reach other members.
      if (!path::within(file->path, path::join(crate.path, "benches")))
        conditions.scan(text_or_empty(tree, file->path));
    }
    if (has_nightly_) conditions.nightly.clear();
    for (const auto* list : {&conditions.failures, &conditions.nightly}) {
      for (const Cfg& failure : *list) {
        for (const auto& name : failure.features())
          member.threats.emplace(name, std::pair(&failure, list == &conditions.nightly));
      }
    }
  }

  Strings extras_of(size_t at) const {
    Strings extras;
    for (const auto& [name, implied] : members_[at].features) {
      if (!defaults_[at].contains(name)) extras.push_back(name);
    }
    return extras;
  }

  static std::vector<Switch> requests_of(const Target& target, const Strings& features) {
    std::vector<Switch> requests;
    if (!target.member) return requests;
    requests.reserve(features.size());
    for (const auto& feature : features) requests.emplace_back(*target.member, feature);
    return requests;
  }

  // Gives what was not on yet, and what then keeps the workspace from building.
  std::pair<std::vector<Switch>, Obstacle> turn_on(std::vector<Switch> pending) {
    std::vector<Switch> added;
    Obstacle obstacle = Obstacle::None;
    while (!pending.empty() && steps_.spend(1)) {
      const Switch next = std::move(pending.back());
      pending.pop_back();
      if (!members_[next.first].active.insert(next.second).second) continue;
      added.push_back(next);
      obstacle = std::max(obstacle, follow(next, pending));
    }
    return {added, std::max(obstacle, new_failure(added))};
  }

  Obstacle follow(const Switch& turned, std::vector<Switch>& pending) const {
    const auto& [at, name] = turned;
    const MemberFeatures& member = members_[at];
    if (const auto found = member.features.find(name); found != member.features.end()) {
      for (const auto& implied : found->second) pending.emplace_back(at, implied);
      return Obstacle::None;
    }
    const size_t slash = name.find('/');
    if (slash == std::string::npos && !name.starts_with("dep:")) return Obstacle::None;
    std::string key = slash == std::string::npos ? name.substr(4) : name.substr(0, slash);
    if (key.ends_with('?')) {
      key.pop_back();
    } else if (slash != std::string::npos) {
      pending.emplace_back(at, member.features.contains(key) ? key : "dep:" + key);
    }
    Obstacle obstacle = Obstacle::None;
    for (auto [each, end] = member.targets.equal_range(key); each != end; ++each) {
      const Target& target = each->second;
      Strings features =
          slash == std::string::npos ? target.features : Strings{name.substr(slash + 1)};
      std::ranges::copy(requests_of(target, features), std::back_inserter(pending));
      if (target.member || (target.is_certain && slash == std::string::npos)) continue;
      if (!target.is_certain) features.emplace_back();
      for (const auto& feature : features) {
        const std::string request = fmt::format("{}/{}", target.package, feature);
        if (outside_breaks_tests(request)) return Obstacle::Failure;
        if (!has_nightly_ && outside_needs_nightly(request)) obstacle = Obstacle::Nightly;
      }
    }
    return obstacle;
  }

  // A failure that held before is one that the scan has misread.
  Obstacle new_failure(const std::vector<Switch>& added) {
    struct Held {
      size_t member;
      const Cfg* failure;
      bool is_nightly;
    };
    std::vector<Held> held;
    for (const auto& [at, name] : added) {
      for (auto [each, end] = members_[at].threats.equal_range(name); each != end; ++each) {
        const auto [failure, is_nightly] = each->second;
        if (!steps_.spend(failure->size())) return Obstacle::Failure;
        if (failure->holds(members_[at].active)) held.push_back({at, failure, is_nightly});
      }
    }
    Obstacle obstacle = Obstacle::None;
    for (const auto& [at, name] : added) members_[at].active.erase(name);
    for (const Held& each : held) {
      if (!each.failure->holds(members_[each.member].active))
        obstacle = std::max(obstacle, each.is_nightly ? Obstacle::Nightly : Obstacle::Failure);
    }
    for (const auto& [at, name] : added) members_[at].active.insert(name);
    return obstacle;
  }

  bool excludes_defaults(size_t at, const std::string& name) {
    if (!steps_.spend(defaults_[at].size())) return false;
    Features with_defaults = defaults_[at];
    with_defaults.insert(name);
    const auto [first, last] = members_[at].threats.equal_range(name);
    return std::any_of(first, last, [&](const auto& threat) {
      const Cfg& failure = *threat.second.first;
      return failure.holds(with_defaults) && !failure.holds({name});
    });
  }

  Allowance steps_{kMostSteps};
  std::vector<MemberFeatures> members_;
  // By member: what is on without any flag.
  std::vector<Features> defaults_;
  bool has_nightly_;
};

}  // namespace

std::map<std::string, Strings> features_of(const Crate& crate) {
  std::map<std::string, Strings> table;
  for (const auto& dependency : crate.dependencies()) {
    const std::string& key = dependency.entry->key();
    if ((*dependency.entry)["optional"].is_true()) table[key] = {"dep:" + key};
  }
  // An optional dependency is no feature once something calls it `dep:name`.
  for (const auto& feature : crate.manifest["features"].items()) {
    for (const auto& implied : feature.strings()) {
      if (implied.starts_with("dep:")) table.erase(implied.substr(4));
    }
  }
  for (const auto& feature : crate.manifest["features"].items()) {
    table[feature.key()] = feature.strings();
  }
  return table;
}

std::vector<ExtraFeatures> choose_features(const FileTree& tree, const Crates& crates,
                                           const std::vector<size_t>& packages,
                                           const std::vector<Files>& sources, bool has_nightly,
                                           std::string& problem) {
  Choice choice(tree, crates, packages, sources, has_nightly);
  std::vector<ExtraFeatures> chosen;
  chosen.reserve(packages.size());
  for (size_t at = 0; at < packages.size(); ++at) chosen.push_back(choice.make(at));
  if (choice.is_cut_short()) {
    keep_first(problem,
               fmt::format("{}: choosing its tests' features takes more than the limit of "
                           "{} steps; use fewer features",
                           crates[crates.root_of(packages.front())].manifest.file, kMostSteps));
  }
  return chosen;
}

}  // namespace testwake::tools::cargo
