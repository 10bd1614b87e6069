#include <fmt/format.h>

#include "description.hpp"

namespace testwake::cli {
namespace {

using HelpRows = std::vector<std::pair<std::string, std::string>>;

std::string help_section(std::string_view title, const HelpRows& rows, size_t width = 0) {
  if (rows.empty()) return "";
  for (const auto& row : rows) width = std::max(width, row.first.size());
  std::string out = fmt::format("\n\n{}:", title);
  for (const auto& [term, meaning] : rows)
    out += fmt::format("\n  {:<{}}  {}", term, width, meaning);
  return out;
}

// A short list reads better in one piece.
std::string help_on_options(const std::vector<Parameter>& options) {
  constexpr size_t kMostUngrouped = 12;
  const auto group_of = [&](const Parameter& option) {
    return options.size() > kMostUngrouped ? option.group : "Options";
  };
  Strings groups;
  size_t width = 0;
  for (const auto& option : options) {
    if (!contains(groups, group_of(option))) groups.push_back(group_of(option));
    width = std::max(width, option.synopsis().size());
  }
  std::string out;
  for (const auto& group : groups) {
    HelpRows rows;
    for (const auto& option : options) {
      if (group_of(option) == group) rows.emplace_back(option.synopsis(), option.summary);
    }
    out += help_section(group, rows, width);
  }
  return out;
}

}  // namespace

std::string help_text(const Description& description, const std::string& command) {
  const CommandUsage& usage = *description.find(command);
  HelpRows commands;
  for (const auto* each : description.below(command))
    commands.emplace_back(each->name, each->summary);
  HelpRows arguments;
  for (const auto& each : usage.arguments) arguments.emplace_back(each.value, each.summary);
  HelpRows examples;
  for (const auto& each : usage.examples) examples.emplace_back(each.line(), each.meaning);
  std::string out = fmt::format("{}.\n\nUsage: {}", usage.summary, usage.synopsis());
  out += help_section("Commands", commands);
  out += help_section("Arguments", arguments);
  out += help_on_options(usage.options());
  out += help_section("Examples", examples);
  if (!command.empty()) return out;
  return fmt::format(
      "{}\n\n`testwake test --help` lists all options of a run, and each command has its own "
      "help.\nExit codes: {}",
      out, kExitCodes);
}

}  // namespace testwake::cli
