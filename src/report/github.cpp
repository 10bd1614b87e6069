#include "testwake/report/github.hpp"

#include <fmt/format.h>
#include <set>

#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/units.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/policy/admit.hpp"
#include "testwake/report/plan_text.hpp"

namespace testwake::report {
namespace {

// GitHub's limits. It drops a summary of more than 1 MiB whole.
constexpr size_t kMostAnnotations = 10;
constexpr size_t kMostMatrixJobs = 256;
constexpr size_t kLongestTable = 256 * 1024;

Strings failed_cases(const Result& result) {
  Strings names;
  for (const auto& test : result.cases) {
    if (test.verdict == TestCase::Verdict::Failed) names.push_back(test.name);
  }
  return names;
}

std::string what_happened(const Result& result) {
  constexpr size_t kMostCasesNamed = 5;
  const std::string start = failed_in_quarantine(result) ? "quarantined, " : "";
  if (const Strings names = failed_cases(result); !names.empty()) {
    return start + "failed: " + text::summarize(names, kMostCasesNamed);
  }
  std::string words = start + std::string(name_of(result.status));
  if (result.status == Status::Failed) words += fmt::format(" (exit {})", result.exit_code);
  return result.note.empty() ? words : words + ": " + result.note;
}

// Markdown reads any punctuation after a backslash as itself.
std::string as_markdown(const std::string& words) {
  static const Pattern active(R"(([\\`*_\[\]<>|~&#@$!:]))");
  return active.replace(text::printable(words), R"(\\\1)");
}

std::string as_matrix(formats::Node jobs) {
  if (jobs.items().size() > kMostMatrixJobs) {
    throw Error(fmt::format("a matrix can hold {} jobs, not {}. Pass --shards {} or fewer",
                            kMostMatrixJobs, jobs.items().size(), kMostMatrixJobs));
  }
  return formats::write_json(formats::Node::map().set("include", std::move(jobs)));
}

std::string output_line(std::string_view name, const Strings& projects) {
  return fmt::format("{}={}\n", name, formats::write_json(formats::Node::list(projects)));
}

}  // namespace

void annotate(Terminal& terminal, const Summary& summary, const Masker& mask) {
  std::map<std::string_view, size_t> counts;
  const auto add = [&](const char* level, const std::string& title, const std::string& message) {
    if (++counts[level] <= kMostAnnotations) terminal.annotation(level, mask(title), mask(message));
  };
  for (const auto& problem : summary.problems) add("error", "testwake", problem);
  for (const auto& row : summary.builds) {
    if (is_failure(row.result.status)) add("error", title_of(row), what_happened(row.result));
  }
  for (const auto& row : summary.projects) {
    if (is_fatal(row.result)) add("error", row.name, what_happened(row.result));
    if (failed_in_quarantine(row.result)) add("warning", row.name, what_happened(row.result));
    if (row.result.status == Status::Flaky) add("warning", row.name, "passed only on a retry");
  }
}

std::string step_summary(const Summary& summary, const Masker& mask) {
  const auto cell = [&](const std::string& words) { return as_markdown(mask(words)); };
  std::string page = fmt::format("### testwake {}\n\n{}\n\n{}\n\n",
                                 policy::has_passed(summary) ? "passed" : "failed",
                                 cell(summary.headline), tally(summary.results()));
  for (const auto& problem : summary.problems) page += fmt::format("- {}\n", cell(problem));
  if (const Strings quarantined = summary.quarantined(); !quarantined.empty())
    page += fmt::format("- {}\n", cell(about_quarantine(quarantined)));
  std::vector<const SummaryRow*> rows;
  for (const auto& row : summary.projects) {
    if (row.selected && row.result.status != Status::OtherShard) rows.push_back(&row);
  }
  if (rows.empty()) return page + '\n';
  std::stable_partition(rows.begin(), rows.end(),
                        [](const SummaryRow* row) { return is_failure(row->result.status); });
  page += "\n| Project | Result | Time | Selected because |\n|---|---|---|---|\n";
  for (size_t at = 0; at < rows.size(); ++at) {
    const Result& result = rows[at]->result;
    const std::string line =
        fmt::format("| {} | {}{} | {} | {} |\n", cell(rows[at]->name), cell(what_happened(result)),
                    result.cached ? ", cached" : "", units::format_seconds(result.seconds),
                    cell(rows[at]->reason));
    if (page.size() + line.size() > kLongestTable) {
      return page + fmt::format("\nAnd {} more.\n\n", rows.size() - at);
    }
    page += line;
  }
  return page + '\n';
}

std::string run_outputs(const Summary& summary) {
  Strings selected;
  Strings failed;
  for (const auto& row : summary.projects) {
    if (row.selected) selected.push_back(row.name);
    if (is_fatal(row.result)) failed.push_back(row.name);
  }
  return fmt::format("result={}\ncount={}\n", policy::has_passed(summary) ? "passed" : "failed",
                     selected.size()) +
         output_line("projects", selected) + output_line("failed", failed) +
         output_line("quarantined", summary.quarantined());
}

std::string plan_outputs(const Plan& plan, const std::string& matrix) {
  Strings selected;
  for (size_t at = 0; at < plan.goals; ++at) {
    if (plan.decisions[at].selected) selected.push_back(plan.name_of(at));
  }
  return fmt::format("count={}\n", selected.size()) + output_line("projects", selected) +
         (matrix.empty() ? "" : fmt::format("matrix={}\n", matrix));
}

std::string shard_matrix(const std::vector<unsigned>& busy, unsigned count) {
  formats::Node jobs = formats::Node::list();
  for (const unsigned index : busy) {
    formats::Node job = formats::Node::map();
    job.set("index", formats::Node::number(index));
    jobs.add(std::move(job.set("shard", formats::Node::string(Shard{index, count}.describe()))));
  }
  return as_matrix(std::move(jobs));
}

std::string project_matrix(const Plan& plan) {
  std::set<std::string_view> listed;
  formats::Node jobs = formats::Node::list();
  const auto add = [&](std::string_view name, std::string_view folder) {
    formats::Node job = formats::Node::map();
    job.set("project", formats::Node::string(name));
    jobs.add(std::move(job.set("path", formats::Node::string(path::display(folder)))));
  };
  for (size_t at = 0; at < plan.goals; ++at) {
    const Project& project = plan.project_of(at);
    const bool has_work = !plan.actions[at].commands.empty() || project.lacks_command;
    if (!plan.decisions[at].selected || !has_work || !listed.insert(project.name).second) continue;
    if (project.name.starts_with('!')) {
      throw Error(fmt::format("--project would leave '{}' out. Rename it, or pass --shards N",
                              project.name));
    }
    add(project.name, project.path);
  }
  // To --project, this means none.
  if (jobs.items().empty()) add("!*", "");
  return as_matrix(std::move(jobs));
}

}  // namespace testwake::report
