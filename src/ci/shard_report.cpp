#include "testwake/ci/shard_report.hpp"

#include <fmt/format.h>

#include <cmath>

#include "reading.hpp"
#include "testwake/base/error.hpp"

namespace testwake::ci {
namespace {

double seconds_in(const formats::Node& node) {
  const double seconds = node["seconds"].as_number();
  return std::isfinite(seconds) && seconds > 0 ? seconds : 0;
}

// A status that is not known is no pass.
std::vector<UnitResult> read_units(const formats::Node& list) {
  std::vector<UnitResult> units;
  for (const auto& node : list.items()) {
    units.push_back(
        {node["name"].text(), node["file"].text(),
         unit_verdict_named(node["status"].text()).value_or(UnitResult::Verdict::OtherShard),
         seconds_in(node), node["cached"].is_true() ? Reusing::Reused : Reusing::Nothing,
         node["reason"].text()});
  }
  return units;
}

std::vector<SummaryRow> read_rows(const formats::Node& list, const std::string& file,
                                  std::string_view usual_task) {
  std::vector<SummaryRow> rows;
  for (const auto& node : list.items()) {
    const auto status = status_named(node["status"].text());
    if (!status) {
      throw Error(fmt::format("{}: '{}' has the unknown status '{}'", file, node["name"].text(),
                              node["status"].text()));
    }
    rows.push_back({node["name"].text(),
                    node["path"].text(),
                    node["affected"].is_true() || *status != Status::Unaffected,
                    node["reason"].text(),
                    {.status = *status,
                     .cached = node["cached"].is_true(),
                     .seconds = seconds_in(node),
                     .exit_code = static_cast<int>(node["exit_code"].as_count()),
                     .note = node["note"].text(),
                     .units = read_units(node["units"]),
                     .quarantined = node["quarantined"].is_true()},
                    0,
                    node.has("task") ? node["task"].text() : std::string(usual_task)});
  }
  return rows;
}

Share read_share(const formats::Node& node, const std::string& file) {
  const std::uint64_t index = node["index"].as_count();
  const std::uint64_t count = node["count"].as_count();
  if (index == 0 || index > count || count > kMostShards || node["split"].text().empty()) {
    throw Error(file + ": its `shard` is damaged");
  }
  Share share{{static_cast<unsigned>(index), static_cast<unsigned>(count)},
              {node["commit"].text(), node["tree"].text()},
              node["split"].text(),
              node["plan"].text()};
  for (const auto& idle : node["idle"].items()) {
    share.idle.push_back(static_cast<unsigned>(idle.as_count()));
  }
  return share;
}

}  // namespace

ShardReport read_report(const std::string& file) {
  const formats::Node document = read_versioned(file);
  if (document.has("id")) throw Error(file + ": it is a plan file, not a report");
  if (document["projects"].items().empty()) throw Error(file + ": it lists no project");
  ShardReport report{file};
  if (document["shard"].is_map()) report.share = read_share(document["shard"], file);
  if (const auto& code = document["exit_code"]; code.kind() == formats::Node::Kind::Number) {
    report.exit_code = code.text() == "0" ? 0 : std::max(static_cast<int>(code.as_count()), 1);
  }
  if (const auto& base = document["base"]; base.is_map()) {
    report.changes.base = Base{base["ref"].text(), base["commit"].text()};
  }
  for (auto& changed : document["changed"].strings()) {
    report.changes.changes.push_back({std::move(changed)});
  }
  report.summary = {.projects = read_rows(document["projects"], file, kTestTask),
                    .builds = read_rows(document["builds"], file, kBuildTask),
                    .seconds = seconds_in(document)};
  return report;
}

}  // namespace testwake::ci
