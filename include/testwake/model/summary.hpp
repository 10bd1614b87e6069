// A finished run by name, as one machine saw it or as `merge` joined it.
#pragma once

#include "testwake/model/plan.hpp"

namespace testwake {

struct SummaryRow {
  std::string name;
  // "." for the root.
  std::string path;
  bool selected = false;
  std::string reason;
  Result result;
  // After `merge`: the shard whose result this is, else 0.
  unsigned shard = 0;
  std::string task;
};

struct Summary {
  std::string headline;
  std::vector<SummaryRow> projects;
  std::vector<SummaryRow> builds;
  // What keeps it from passing, apart from the projects' own results.
  Strings problems;
  double seconds = 0;
  // After `merge`: how long each shard took.
  std::map<unsigned, double> shard_seconds;

  std::vector<Result> results() const;
  // The projects that failed in quarantine.
  Strings quarantined() const;
};

Summary summary_of(const Plan& plan, const Outcome& outcome);

}  // namespace testwake
