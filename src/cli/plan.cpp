#include <fmt/format.h>
#include <unistd.h>

#include "commands.hpp"
#include "output.hpp"
#include "reports.hpp"
#include "test_run.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/units.hpp"
#include "testwake/ci/shard_report.hpp"
#include "testwake/engine/plan_splitting.hpp"
#include "testwake/engine/planning.hpp"
#include "testwake/report/github.hpp"
#include "testwake/report/json.hpp"
#include "testwake/report/missing_commands.hpp"
#include "testwake/report/plan_text.hpp"

namespace testwake::cli {
namespace {

// A pipeline's first run has no earlier report, and balance is no reason to fail.
std::vector<SummaryRow> earlier_results(const Strings& reports) {
  std::vector<SummaryRow> rows;
  for (const auto& file : reports) {
    try {
      for (auto& row : ci::read_report(file).summary.projects) rows.push_back(std::move(row));
    } catch (const Error& error) {
      log::warn(fmt::format("{}. Its times are left out of the balance.", error.what()));
    }
  }
  return rows;
}

void show_split(report::Terminal& terminal, const ci::PlanFile& file) {
  constexpr size_t kMostNamed = 5;
  for (const unsigned index : file.busy_shards()) {
    Strings names;
    double seconds = 0;
    for (const auto& project : file.projects) {
      if (!project.selected || (project.shard != index && !project.units)) continue;
      names.push_back(project.units ? "a part of " + project.name : project.name);
      seconds +=
          static_cast<double>(project.milliseconds) / 1000 / (project.units ? file.shards : 1);
    }
    terminal.say(fmt::format("shard {}, about {}: {}", Shard{index, file.shards}.describe(),
                             units::format_seconds(seconds),
                             names.empty() ? "nothing" : text::summarize(names, kMostNamed)));
  }
}

// Only a matrix that was asked for is a reason to fail.
std::string matrix_of(const Plan& plan, const std::optional<ci::PlanFile>& file, bool is_asked) {
  try {
    return file ? report::shard_matrix(file->busy_shards(), file->shards)
                : report::project_matrix(plan);
  } catch (const Error& error) {
    if (is_asked) throw;
    log::warn(fmt::format("there is no `matrix` output: {}.", error.what()));
    return "";
  }
}

}  // namespace

int run_plan(const Arguments& arguments, const Environment& environment) {
  clear_report_files(arguments);
  const engine::Session session(arguments.request, environment, engine::Purpose::Plan);
  engine::Fingerprinter fingerprinter(session);
  const Plan plan = engine::make_plan(session, fingerprinter);
  std::optional<ci::PlanFile> file;
  if (arguments.shards > 0) {
    file = engine::split_plan(session, plan, arguments.shards, earlier_results(arguments.reports));
    write_report_file(arguments.out, ci::write_plan_file(*file));
  }
  const bool has_matrix = arguments.matrix || environment.is_on("GITHUB_ACTIONS");
  const std::string matrix = has_matrix ? matrix_of(plan, file, arguments.matrix) : "";
  tell_github(environment, "GITHUB_OUTPUT", report::plan_outputs(plan, matrix));
  if (arguments.json) {
    print_document(report::plan_json(plan));
  } else {
    if (arguments.matrix) print_document(matrix);
    report::Terminal terminal(arguments.matrix ? STDERR_FILENO : people_descriptor(arguments),
                              environment);
    report::show_plan(terminal, plan, arguments.verbose);
    if (file) show_split(terminal, *file);
  }
  const std::string missing = report::missing_commands(plan);
  if (!missing.empty()) log::warn(missing);
  return kPassed;
}

}  // namespace testwake::cli
