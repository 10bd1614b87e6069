#include "arguments.hpp"

#include <fmt/format.h>

#include "commands.hpp"
#include "completion.hpp"
#include "grammar.hpp"
#include "output.hpp"
#include "report_files.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/parallel.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/units.hpp"
#include "testwake/ci/systems.hpp"
#include "testwake/model/task.hpp"

namespace testwake::cli {
namespace {

[[noreturn]] void reject_unknown(const Parsed& parsed, const std::string& word) {
  if (parsed.has("--bail") && word.find_first_not_of("0123456789") == std::string::npos) {
    throw Error(fmt::format("write --bail={}, with the equals sign", word));
  }
  Strings known;
  const Description description = describe_command_line();
  for (const auto& command : description.commands) {
    if (!command.name.empty()) known.push_back(command.name);
    if (command.name != parsed.command) continue;
    for (const auto& option : command.own_options) known.push_back(option.names.back());
  }
  for (const auto& option : description.options) known.push_back(option.names.back());
  const std::string hint = text::suggestion(word.substr(0, word.find('=')), known);
  throw Error(fmt::format(
      "unknown {} '{}'.{}", word.starts_with('-') ? "option" : "command", word,
      hint.empty() ? " See `testwake --help`; arguments for tests go after `--`." : hint));
}

void take_tasks(const Parsed& parsed, engine::Request& request) {
  const Strings& names = parsed.command == "run" ? parsed.values.tasks : parsed.values.named_tasks;
  if (names.empty()) return;
  request.tasks.clear();
  for (const auto& name : names) {
    if (name.empty()) throw Error("a task's name is empty. Name one, such as `lint`");
    if (contains(request.tasks, name)) continue;
    request.tasks.insert(name == kTestTask ? request.tasks.begin() : request.tasks.end(), name);
  }
}

double duration_of(std::string_view option, const std::string& written) {
  const double seconds = units::parse_seconds(written).value_or(0);
  if (seconds > 0) return seconds;
  throw Error(fmt::format("{}: '{}' is not a duration such as 90s or 10m", option, written));
}

void check_values(const Parsed& parsed, Arguments& arguments) {
  engine::Request& request = arguments.request;
  const auto folder = files::real_path(parsed.values.folder);
  if (!folder || !files::is_folder(*folder)) {
    throw Error(fmt::format("-C: there is no folder '{}'", parsed.values.folder));
  }
  request.working_folder = *folder;
  take_tasks(parsed, request);
  if (parsed.has("--base")) request.base = parsed.values.base;
  if (parsed.has("--retries")) request.retries = parsed.values.retries;
  if (parsed.has("--timeout")) request.timeout = duration_of("--timeout", parsed.values.timeout);
  if (parsed.has("--budget")) {
    request.budget = duration_of("--budget", parsed.values.budget);
    request.deadline = units::steady_seconds() + *request.budget;
  }
  for (auto& file : request.only_tests) file = path::join("", file);
  if (parsed.has("--cache-stats")) arguments.command = run_cache_stats;
  if (parsed.has("--cache-clear")) arguments.command = run_cache_clear;
}

std::string form_of(const Parsed& parsed, const Arguments& arguments) {
  if (arguments.run) return parsed.command + " --run";
  if (!text::is_one_of(parsed.command, {"", "test"})) return parsed.command;
  for (const char* instead : {"--cache-stats", "--cache-clear"}) {
    if (parsed.has(instead)) return instead;
  }
  return "test";
}

// A pipeline must not think that it has a report, a shard or a run where the command gives none.
bool would_mislead(std::string_view form, std::string_view option) {
  return text::is_one_of(
             option, {"--junit", "--html", "--shard", "--plan", "--task", "--budget", "--only"}) ||
         (form == "batch" &&
          text::is_one_of(option, {"--project", "--files", "--bail", "--no-cache"})) ||
         ((form.starts_with("--cache-") || form.starts_with("related")) &&
          text::is_one_of(option, {"--all", "--project", "--files", "--update-cache", "--"}));
}

void check_idle_options(const Parsed& parsed, const Arguments& arguments) {
  const std::string form = form_of(parsed, arguments);
  std::vector<OptionName> given = parsed.given;
  if (!arguments.request.test_arguments.empty()) given.push_back({"--"});
  for (const auto& option : given) {
    if (takes_option(form, option)) continue;
    const Strings users = forms_using(option);
    if (users == Strings{option.name}) {
      throw Error(fmt::format("{} stands instead of a command. Leave out `{}`", option.name, form));
    }
    const std::string complaint =
        fmt::format("{} is not an option of `{}`, but of `{}`. Leave it out",
                    option.name == "--" ? "-- ARGS" : option.name, form, text::join(users, "`, `"));
    if (would_mislead(form, option.name)) throw Error(complaint);
    log::warn(complaint);
  }
}

void check_files_and_shard(Parsed& parsed, Arguments& arguments, const Environment& environment) {
  engine::Request& request = arguments.request;
  const auto take_file = [&](std::string_view option, std::string& file) {
    if (file.empty()) throw Error(fmt::format("{}: the file's name is empty", option));
    file = path::join(request.working_folder, file);
    if (!files::is_folder(file)) return request.own_files.push_back(file);
    throw Error(fmt::format("{}: {} is a folder. Name a file", option, file));
  };
  if (parsed.has("--junit")) take_file("--junit", arguments.junit);
  if (parsed.has("--html")) take_file("--html", arguments.html);
  request.wants_spread = parsed.has("--html");
  if (parsed.has("--out")) take_file("--out", arguments.out);
  for (auto& file : arguments.reports) take_file("a report", file);
  if (parsed.has("--plan")) {
    take_file("--plan", parsed.values.plan);
    request.plan = ci::read_plan_file(parsed.values.plan);
  }
  if (parsed.has("--shard")) {
    request.shard =
        ci::parse_shard(parsed.values.shard, request.plan ? request.plan->shards : 0, environment);
  }
}

}  // namespace

std::variant<Arguments, int> parse_arguments(Strings words, const Environment& environment) {
  Arguments arguments{.command = run_test, .request = {.jobs = usable_cores()}};
  // A half-typed line is not for the grammar to judge.
  if (!words.empty() && words.front() == "__complete")
    return answer_shell({words.begin() + 1, words.end()}, environment);
  if (const auto dashes = std::find(words.begin(), words.end(), "--"); dashes != words.end()) {
    arguments.request.test_arguments.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  // An unset variable in a script must not clear everything.
  const Strings empty_clear{"--cache-clear", ""};
  if (contains(words, "--cache-clear=") ||
      std::search(words.begin(), words.end(), empty_clear.begin(), empty_clear.end()) !=
          words.end()) {
    throw Error("--cache-clear: the project's name is empty. Leave it out to clear everything");
  }
  Parsed parsed = parse_words(std::move(words), arguments);
  if (parsed.wants_help || parsed.wants_version) {
    const Description description = describe_command_line();
    print_document(parsed.wants_help ? help_text(description, parsed.command)
                                     : "testwake " + description.version);
    return kPassed;
  }
  if (!parsed.unknown.empty()) reject_unknown(parsed, parsed.unknown.front());
  check_idle_options(parsed, arguments);
  check_values(parsed, arguments);
  check_files_and_shard(parsed, arguments, environment);
  check_report_files(arguments, environment);
  return arguments;
}

}  // namespace testwake::cli
