#include "unit_split.hpp"

#include "testwake/tools/source_files.hpp"
#include "testwake/tools/units.hpp"

namespace testwake::engine {

bool can_be_divided(const Session& session, const Project& project) {
  if (!project.tracing.asks_for_units() || project.tests.size() != 1) return false;
  const Command& test = project.tests.front();
  const std::string& root = session.place.root;
  return !tools::recognise(test.line, path::join(root, test.folder), root).adapters.empty();
}

UnitWeights guessed_weights(const Project& project, std::uint64_t total) {
  UnitWeights weights;
  for (const auto& file : project.test_only_files) {
    if (const auto unit = tools::unit_of_test_file(file)) weights[*unit] = 1;
  }
  for (auto& [file, weight] : weights) weight = std::max<std::uint64_t>(total / weights.size(), 1);
  return weights;
}

UnitWeights timed_weights(const UnitPlan* plan, const std::vector<UnitResult>& reported) {
  constexpr double kLongestSeconds = 1e6;
  UnitWeights weights;
  for (const auto& unit : reported.empty() && plan != nullptr ? plan->known : reported) {
    const UnitResult* planned = plan == nullptr ? nullptr : plan->find(unit.name);
    auto& weight = weights[unit.file.empty() ? unit.name : unit.file];
    if (planned == nullptr || planned->reusing != Reusing::Reused)
      weight += 1 + static_cast<std::uint64_t>(std::min(unit.seconds, kLongestSeconds) * 1000);
  }
  return weights;
}

ci::UnitOwners divide(const UnitWeights& weights, std::vector<std::uint64_t>& loads) {
  std::vector<std::pair<std::string, std::uint64_t>> parts(weights.begin(), weights.end());
  std::stable_sort(parts.begin(), parts.end(),
                   [](const auto& one, const auto& other) { return one.second > other.second; });
  ci::UnitOwners owners;
  for (const auto& [file, weight] : parts) {
    const auto lightest = std::min_element(loads.begin(), loads.end());
    *lightest += weight;
    owners[file] = static_cast<unsigned>(lightest - loads.begin()) + 1;
  }
  return owners;
}

}  // namespace testwake::engine
