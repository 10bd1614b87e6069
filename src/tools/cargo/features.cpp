#include "features.hpp"

#include <fmt/core.h>

#include <map>

#include "../common/discovery/allowance.hpp"
#include "conditions.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::cargo {
namespace {

constexpr size_t kMostSteps = 4'000'000;

// Each feature, with the others that it turns on.
using FeatureTable = std::map<std::string, Strings>;

FeatureTable read_feature_table(const Crate& crate) {
  FeatureTable table;
  for (const auto& dependency : crate.dependencies()) {
    if ((*dependency.entry)["optional"].is_true()) table.try_emplace(dependency.entry->key());
  }
  // An optional dependency is a feature too, unless something calls it `dep:name`.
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

// Those that `features` turn on, themselves included, apart from what is `active` already.
Features with_implied(const FeatureTable& table, const Features& features, const Features& active,
                      Allowance& steps) {
  Features added;
  Strings pending(features.begin(), features.end());
  while (!pending.empty() && steps.spend(1)) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    if (active.contains(name) || !added.insert(name).second) continue;
    const auto found = table.find(name);
    if (found != table.end())
      pending.insert(pending.end(), found->second.begin(), found->second.end());
  }
  return added;
}

Conditions read_conditions(const FileTree& tree, const Crate& crate, const Files& sources) {
  Conditions conditions;
  for (const auto& target : crate.manifest["test"].items()) {
    const Strings required = target["required-features"].strings();
    conditions.gates.emplace(required.begin(), required.end());
  }
  for (const auto* file : sources) {
    const std::string relative = path::relative(file->path, crate.path);
    if (path::within(relative, "examples") || path::within(relative, "benches")) continue;
    // As a consulted file, since the features that it gates also reach other members.
    conditions.scan(relative, text_or_empty(tree, file->path), path::within(relative, "tests"));
  }
  conditions.add_gated_modules();
  return conditions;
}

class Choice {
 public:
  explicit Choice(const Crate& crate)
      : table_(read_feature_table(crate)), active_(with_implied(table_, {"default"}, {}, steps_)) {}

  bool is_open() const {
    return std::any_of(table_.begin(), table_.end(),
                       [&](const auto& feature) { return !active_.contains(feature.first); });
  }
  bool is_cut_short() const { return steps_.is_spent(); }

  Strings make(const Conditions& conditions) {
    for (const auto& failure : conditions.failures) index_failure(failure, failure);
    Strings chosen;
    for (const auto& gate : conditions.gates) {
      const auto is_known = [&](const std::string& name) { return table_.contains(name); };
      if (!std::all_of(gate.begin(), gate.end(), is_known)) continue;
      const Features added = with_implied(table_, gate, active_, steps_);
      if (!turn_on(added)) continue;
      std::copy_if(gate.begin(), gate.end(), std::back_inserter(chosen),
                   [&](const std::string& name) { return added.contains(name); });
    }
    return without_implied(chosen);
  }

 private:
  void index_failure(const Cfg& failure, const Cfg& part) {
    ++sizes_[&failure];
    if (part.name == "feature") failures_by_feature_[part.value].insert(&failure);
    for (const auto& operand : part.operands) index_failure(failure, operand);
  }

  // Unless the crate would no longer build.
  bool turn_on(const Features& added) {
    static const Pattern unstable(R"(nightly|unstable|^docsrs$|^loom$|extension-module)");
    std::set<const Cfg*> threats;
    for (const auto& name : added) {
      if (unstable.found_in(name)) return false;
      for (const Cfg* failure : failures_by_feature_[name]) {
        if (!steps_.spend(sizes_[failure])) return false;
        if (!failure->holds(active_)) threats.insert(failure);
      }
    }
    active_.insert(added.begin(), added.end());
    const auto holds = [&](const Cfg* failure) { return failure->holds(active_); };
    if (!steps_.is_spent() && std::none_of(threats.begin(), threats.end(), holds)) return true;
    for (const auto& name : added) active_.erase(name);
    return false;
  }

  // Leaves out what another chosen feature turns on anyway.
  Strings without_implied(const Strings& chosen) {
    std::map<std::string_view, std::vector<std::string_view>> causes;
    for (const auto& [feature, implied] : table_) {
      if (!active_.contains(feature)) continue;
      for (const auto& each : implied) causes[each].push_back(feature);
    }
    std::set<std::string_view> kept(chosen.begin(), chosen.end());
    for (const auto& name : chosen) {
      kept.erase(name);
      std::set<std::string_view> seen;
      std::vector<std::string_view> pending{name};
      while (!pending.empty() && !kept.contains(pending.back())) {
        const auto next = pending.back();
        pending.pop_back();
        if (!seen.insert(next).second || !steps_.spend(causes[next].size())) continue;
        pending.insert(pending.end(), causes[next].begin(), causes[next].end());
      }
      if (pending.empty()) kept.insert(name);
    }
    return {kept.begin(), kept.end()};
  }

  Allowance steps_{kMostSteps};
  FeatureTable table_;
  Features active_;
  std::map<std::string, std::set<const Cfg*>> failures_by_feature_;
  std::map<const Cfg*, size_t> sizes_;
};

}  // namespace

Strings features_for_tests(const FileTree& tree, const Crate& crate, const Files& sources,
                           std::string& problem) {
  Choice choice(crate);
  if (!choice.is_open()) return {};
  Strings chosen = choice.make(read_conditions(tree, crate, sources));
  if (choice.is_cut_short()) {
    keep_first(problem, fmt::format("{}: choosing its tests' features takes more than the limit of "
                                    "{} steps; use fewer features",
                                    crate.manifest.file, kMostSteps));
  }
  return chosen;
}

}  // namespace testwake::tools::cargo
