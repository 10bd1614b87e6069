// What a project's tests gave in earlier runs on this machine, and what follows from that.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "testwake/model/result.hpp"

namespace testwake {

struct TestName {
  // "unit" or "case".
  std::string kind;
  std::string name;

  // Stands for the name where there are too many to keep.
  std::uint32_t tag() const;
  auto operator<=>(const TestName&) const = default;
};

struct PastResult {
  // Passed, Flaky, Failed or Timeout.
  Status status = Status::Passed;
  double seconds = 0;
  // In seconds since 1970.
  std::int64_t time = 0;
  // Empty where its inputs are not known for sure.
  std::string key;
  // In any attempt.
  std::vector<TestName> failed;
  // The tags of the tests that passed though the project did not. Sorted.
  std::vector<std::uint32_t> passed;
};

// The newest comes first.
using PastResults = std::vector<PastResult>;

struct TestRecord {
  TestName test;
  size_t failures = 0;
  // On how many keys it has both failed and passed.
  size_t flakes = 0;
};

struct ProjectRecord {
  std::string name;
  std::string path;
  bool quarantined = false;
  // Not empty.
  PastResults results;

  size_t failures() const;
  // On how many keys it has both failed and passed.
  size_t flakes() const;
  double median_seconds() const;
  double longest_seconds() const;
  // Those that have failed, the flakiest first.
  std::vector<TestRecord> tests() const;
};

// From 0 to 1, where `prior` is the chance of a project that has never failed.
double failure_chance(const PastResults& results, double prior);

}  // namespace testwake
