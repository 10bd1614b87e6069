#include "testwake/model/history.hpp"

#include <map>

namespace testwake {
namespace {

using SameInputs = std::vector<const PastResult*>;

// A result without a key stands alone: its own attempts are all that it can be compared with.
std::vector<SameInputs> grouped_by_key(const PastResults& results) {
  std::vector<SameInputs> groups;
  std::map<std::string_view, size_t> places;
  for (const auto& result : results) {
    const size_t place = result.key.empty()
                             ? groups.size()
                             : places.try_emplace(result.key, groups.size()).first->second;
    if (place == groups.size()) groups.emplace_back();
    groups[place].push_back(&result);
  }
  return groups;
}

bool has_pass_of(const SameInputs& group, const TestName& test) {
  const std::uint32_t tag = test.tag();
  return std::any_of(group.begin(), group.end(), [&](const PastResult* each) {
    return !is_failure(each->status) ||
           std::binary_search(each->passed.begin(), each->passed.end(), tag);
  });
}

bool has_both_outcomes(const SameInputs& group) {
  const auto passed = [](const PastResult* each) { return !is_failure(each->status); };
  const auto failed = [](const PastResult* each) { return each->status != Status::Passed; };
  return std::any_of(group.begin(), group.end(), passed) &&
         std::any_of(group.begin(), group.end(), failed);
}

}  // namespace

std::uint32_t TestName::tag() const {
  const Digest digest = Hasher().field(kind).field(name).finish();
  std::uint32_t tag = 0;
  for (const char byte : digest.raw().substr(0, sizeof tag))
    tag = tag << 8U | static_cast<unsigned char>(byte);
  return tag;
}

size_t ProjectRecord::failures() const {
  return std::count_if(results.begin(), results.end(),
                       [](const PastResult& each) { return is_failure(each.status); });
}

size_t ProjectRecord::flakes() const {
  const auto groups = grouped_by_key(results);
  return std::count_if(groups.begin(), groups.end(), has_both_outcomes);
}

double ProjectRecord::median_seconds() const {
  std::vector<double> times;
  times.reserve(results.size());
  for (const auto& result : results) times.push_back(result.seconds);
  std::sort(times.begin(), times.end());
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

double ProjectRecord::longest_seconds() const {
  double longest = 0;
  for (const auto& result : results) longest = std::max(longest, result.seconds);
  return longest;
}

std::vector<TestRecord> ProjectRecord::tests() const {
  std::map<TestName, TestRecord> by_name;
  for (const auto& group : grouped_by_key(results)) {
    std::map<TestName, size_t> failed;
    for (const PastResult* result : group) {
      for (const auto& test : result->failed) ++failed[test];
    }
    for (const auto& [test, times] : failed) {
      TestRecord& record = by_name.try_emplace(test, TestRecord{test}).first->second;
      record.failures += times;
      record.flakes += has_pass_of(group, test) ? 1 : 0;
    }
  }
  std::vector<TestRecord> records;
  records.reserve(by_name.size());
  for (auto& [test, record] : by_name) records.push_back(std::move(record));
  std::stable_sort(records.begin(), records.end(), [](const auto& left, const auto& right) {
    return std::pair(left.flakes, left.failures) > std::pair(right.flakes, right.failures);
  });
  return records;
}

double failure_chance(const PastResults& results, double prior) {
  constexpr double kFading = 0.85;
  constexpr double kStaysBroken = 0.5;
  // One pass is imagined, so that a short record says little.
  double total = 1;
  double failed = 0;
  double weight = 1;
  for (const auto& result : results) {
    total += weight;
    if (is_failure(result.status)) failed += weight;
    weight *= kFading;
  }
  const bool is_broken = !results.empty() && is_failure(results.front().status);
  return 1 - (1 - prior) * (1 - failed / total) * (is_broken ? 1 - kStaysBroken : 1);
}

}  // namespace testwake
