#include "testwake/ci/merge.hpp"

#include <fmt/format.h>

#include "testwake/base/error.hpp"
#include "testwake/ci/shard_report.hpp"
#include "testwake/policy/admit.hpp"

namespace testwake::ci {
namespace {

constexpr size_t kMostNamed = 10;

bool is_verdict(Status status) {
  return status != Status::Unaffected && status != Status::OtherShard && status != Status::Run;
}

// Where several shards speak of one project, the gravest word stands.
int gravity(const SummaryRow& row) {
  const Status status = row.result.status;
  if (!is_verdict(status)) return row.selected ? 1 : 0;
  if (is_fatal(row.result)) return 6;
  if (status == Status::Cancelled) return 5;
  if (failed_in_quarantine(row.result)) return 4;
  return status == Status::Flaky ? 3 : 2;
}

bool lists_the_same_projects(const Summary& one, const Summary& other) {
  return std::equal(
      one.projects.begin(), one.projects.end(), other.projects.begin(), other.projects.end(),
      [](const SummaryRow& left, const SummaryRow& right) { return left.name == right.name; });
}

bool is_elsewhere(const UnitResult& unit) {
  return unit.verdict == UnitResult::Verdict::OtherShard;
}

bool is_divided(const Result& result) {
  return std::any_of(result.units.begin(), result.units.end(), is_elsewhere);
}

// A failure stands, else a unit that ran, else one that was reused.
std::vector<UnitResult> joined_units(const Result& one, const Result& other) {
  const auto weight = [](const UnitResult& unit) {
    if (!unit.passed()) return is_elsewhere(unit) ? 0 : 3;
    return unit.reusing == Reusing::Reused ? 1 : 2;
  };
  // A shard that has tested it whole answers for every unit.
  const auto is_whole = [](const Result& each) {
    return is_verdict(each.status) && !is_divided(each);
  };
  const bool is_answered = is_whole(one) || is_whole(other);
  std::map<std::string, UnitResult> by_name;
  for (const auto* result : {&one, &other}) {
    for (const auto& unit : result->units) {
      if (is_answered && is_elsewhere(unit)) continue;
      const auto [known, is_new] = by_name.try_emplace(unit.name, unit);
      if (weight(unit) > weight(known->second)) known->second = unit;
    }
  }
  std::vector<UnitResult> units;
  units.reserve(by_name.size());
  for (auto& [name, unit] : by_name) units.push_back(std::move(unit));
  return units;
}

void join_rows(SummaryRow& row, SummaryRow other) {
  const bool has_parts = is_divided(row.result) || is_divided(other.result);
  auto units = joined_units(row.result, other.result);
  const double seconds = row.result.seconds + other.result.seconds;
  if (gravity(other) > gravity(row)) row = std::move(other);
  if (!has_parts) return;
  row.result.units = std::move(units);
  row.result.seconds = seconds;
  row.result.cached = false;
  if (is_failure(row.result.status)) return;
  row.result.note = tally_of(row.result.units);
  row.shard = 0;
}

void credit_to_shard(Summary& summary, unsigned shard) {
  summary.shard_seconds[shard] = summary.seconds;
  for (auto* rows : {&summary.projects, &summary.builds}) {
    for (auto& row : *rows) row.shard = is_verdict(row.result.status) ? shard : 0;
  }
}

class Merger {
 public:
  explicit Merger(const Expected& expected) : expected_(expected) {}

  void add(const std::string& file) {
    try {
      add_report(read_report(file));
    } catch (const Error& error) {
      problems_.emplace_back(error.what());
    }
  }

  Merged finish() && {
    if (files_.empty()) problems_.emplace_back("there is no usable report. Run the shards again");
    find_missing_shards();
    find_missing_results();
    Summary& summary = merged_.summary;
    const auto selected = std::count_if(summary.projects.begin(), summary.projects.end(),
                                        [](const SummaryRow& row) { return row.selected; });
    summary.headline = fmt::format("{} of {} selected, in the reports of {}", selected,
                                   text::count(summary.projects.size(), "project"),
                                   text::count(files_.size(), "shard"));
    summary.problems = std::move(problems_);
    return std::move(merged_);
  }

 private:
  void add_report(ShardReport report) {
    if (!report.share || !report.exit_code) {
      throw Error(report.file + ": it is not the report of `testwake test --json --shard I/N`");
    }
    const Share& share = *report.share;
    if (const std::string cause = misfit(share, report.summary); !cause.empty()) {
      throw Error(fmt::format("{}: it is from {}. Give every shard the same, and run it again",
                              report.file, cause));
    }
    const bool is_first = files_.empty();
    if (const auto [known, is_new] = files_.emplace(share.shard.index, report.file); !is_new) {
      problems_.push_back(fmt::format("{} and {} are both shard {}. Give merge only the latest",
                                      known->second, report.file, share.shard.describe()));
    }
    if (*report.exit_code != 0 && policy::has_passed(report.summary)) {
      problems_.push_back(fmt::format("{}: shard {} ended with exit code {}. See its log",
                                      report.file, share.shard.describe(), *report.exit_code));
    }
    credit_to_shard(report.summary, share.shard.index);
    if (!is_first) return add_results(std::move(report.summary));
    first_ = share;
    first_file_ = report.file;
    merged_ = {std::move(report.changes), std::move(report.summary)};
  }

  std::string misfit(const Share& share, const Summary& summary) const {
    const auto other_commit = [&](const std::string& wanted, std::string_view holder) {
      return fmt::format("another commit ({:.10}) than {} ({:.10})", share.snapshot.commit, holder,
                         wanted);
    };
    if (!expected_.commit.empty() && share.snapshot.commit != expected_.commit) {
      return other_commit(expected_.commit, "this checkout");
    }
    if (!expected_.plan.empty() && share.plan != expected_.plan) return "another plan than --plan";
    if (files_.empty()) return "";
    if (share.snapshot.commit != first_.snapshot.commit) {
      return other_commit(first_.snapshot.commit, first_file_);
    }
    if (share.snapshot.tree != first_.snapshot.tree) {
      return "a work tree with other uncommitted changes than " + first_file_;
    }
    if (share.plan != first_.plan) return "another plan than " + first_file_;
    if (share.shard.count != first_.shard.count)
      return "another number of shards than " + first_file_;
    const bool alike = share.split == first_.split && share.idle == first_.idle &&
                       lists_the_same_projects(summary, merged_.summary);
    return alike ? "" : "other projects, commands or test arguments than " + first_file_;
  }

  void add_results(Summary more) {
    Summary& all = merged_.summary;
    for (size_t at = 0; at < all.projects.size(); ++at)
      join_rows(all.projects[at], std::move(more.projects[at]));
    all.builds.insert(all.builds.end(), more.builds.begin(), more.builds.end());
    all.shard_seconds.merge(more.shard_seconds);
    all.seconds = std::max(all.seconds, more.seconds);
  }

  void find_missing_shards() {
    Strings missing;
    for (unsigned index = 1; index <= first_.shard.count; ++index) {
      if (files_.contains(index) || contains(first_.idle, index)) continue;
      missing.push_back(Shard{index, first_.shard.count}.describe());
    }
    if (missing.empty()) return;
    problems_.push_back(fmt::format("there is no report of shard {}. Run what is missing again",
                                    text::summarize(missing, kMostNamed)));
  }

  void find_missing_results() {
    Strings names;
    for (auto& row : merged_.summary.projects) {
      for (auto& unit : row.result.units) {
        if (!is_elsewhere(unit) || is_failure(row.result.status)) continue;
        unit.verdict = UnitResult::Verdict::Cancelled;
        row.result.status = Status::Cancelled;
        names.push_back(unit.name);
      }
      if (!row.selected || is_verdict(row.result.status)) continue;
      row.result = {.status = Status::Cancelled, .note = "no shard has a result for it"};
      names.push_back(row.name);
    }
    if (names.empty()) return;
    problems_.push_back(fmt::format(
        "no shard has a result for {}.{}", text::summarize(names, kMostNamed),
        problems_.empty() ? " The shards selected differently: give them one base, or a plan file"
                          : ""));
  }

  const Expected& expected_;
  // By shard.
  std::map<unsigned, std::string> files_;
  Share first_;
  std::string first_file_;
  Merged merged_;
  Strings problems_;
};

}  // namespace

Merged merge_reports(const Strings& files, const Expected& expected) {
  Merger merger(expected);
  for (const auto& file : files) merger.add(file);
  return std::move(merger).finish();
}

}  // namespace testwake::ci
