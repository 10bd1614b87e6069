#include "arguments.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "commands.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/parallel.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/units.hpp"
#include "testwake/ci/systems.hpp"

namespace testwake::cli {
namespace {

constexpr const char* kExamples = R"(Examples:
  testwake                     Test what this branch and its uncommitted changes affect
  testwake --base main         The same, against a chosen branch
  testwake --all --no-cache    Test everything afresh
  testwake why api             Show why api is selected, or is not
  testwake --project api -- -v Pass -v to the test command of api

Exit codes: 0 passed, 1 failed, 2 bad usage or configuration, 128 + N stopped by signal N.)";

// What needs a second look once it is parsed.
struct Unchecked {
  std::string folder = ".";
  std::string base;
  std::string timeout;
  unsigned retries = 0;
  std::string shard;
  std::string plan;
};

void add_selection(CLI::App& app, engine::Request& request, Unchecked& unchecked) {
  const std::string group = "Selection";
  app.add_option("--base", unchecked.base, "Compare with the merge base of REF and HEAD")
      ->type_name("REF")
      ->group(group);
  app.add_flag("--fetch", request.fetch, "Fetch from origin just enough to reach the merge base")
      ->group(group);
  app.add_flag("--all", request.all, "Select every project; the cache still applies")->group(group);
  app.add_option("--project", request.projects,
                 "Select just this; repeatable, takes * and a leading !")
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->group(group);
  app.add_option("--files", request.files, "Take these paths as the change")
      ->type_name("PATH")
      ->group(group);
  app.add_option("--ignore", request.ignore, "No test reads these files; repeatable")
      ->type_name("GLOB")
      ->allow_extra_args(false)
      ->group(group);
}

void add_cache(CLI::App& app, Arguments& arguments) {
  const std::string group = "Cache";
  engine::Request& request = arguments.request;
  auto* off =
      app.add_flag("--no-cache", request.no_cache, "Read and write no result")->group(group);
  app.add_flag("--update-cache", request.update_cache,
               "Run what is selected, and overwrite its entries")
      ->excludes(off)
      ->group(group);
  app.add_flag("--retry-failed", request.retry_failed, "Run again what has a cached failure")
      ->group(group);
  auto* stats = app.add_flag("--cache-stats")
                    ->description("Show the local cache, and run nothing")
                    ->group(group);
  app.add_option("--cache-clear", arguments.project,
                 "Clear the local cache, or one project's results")
      ->type_name("[PROJECT]")
      ->expected(0, 1)
      ->excludes(stats)
      ->group(group);
}

void add_running(CLI::App& app, engine::Request& request, Unchecked& unchecked) {
  constexpr unsigned kLargest = 9999;
  const std::string group = "Running";
  app.add_option("-j,--jobs", request.jobs, "Commands at once (default: usable cores)")
      ->option_text("N")
      ->check(CLI::Range(1U, kLargest))
      ->group(group);
  app.add_flag("--bail{1}", request.bail, "Stop after the first failure, or with =N after N")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
      ->check(CLI::Range(0U, kLargest))
      ->group(group);
  app.add_flag("--longest-first", request.longest_first,
               "Start tests by their length alone, not likely failures first")
      ->group(group);
  app.add_option("--timeout", unchecked.timeout, "Limit for each command, such as 90s or 10m")
      ->type_name("D")
      ->group(group);
  app.add_option("--retries", unchecked.retries, "Reruns of a failure")
      ->option_text("N")
      ->check(CLI::Range(0U, kLargest))
      ->group(group);
}

void add_output(CLI::App& app, Arguments& arguments, Unchecked& unchecked) {
  app.add_flag("--json", arguments.json, "One JSON document on standard output");
  app.add_option("--junit", arguments.junit, "Write a JUnit XML report")->type_name("FILE");
  app.add_option("--html", arguments.html, "Write the run or the graph as one web page")
      ->type_name("FILE");
  app.add_flag("-q,--quiet", arguments.quiet, "Show only failures and the summary");
  app.add_flag("-v,--verbose", arguments.verbose, "Show more of how it decides");
  app.add_option("-C", unchecked.folder, "Start in this folder")->type_name("DIR");
}

void add_sharding(CLI::App& app, Arguments& arguments, Unchecked& unchecked) {
  const std::string group = "Shards";
  auto* shard = app.add_option("--shard", unchecked.shard,
                               "Run one of N parts; `auto` takes I or both from the CI system")
                    ->type_name("I/N")
                    ->group(group);
  auto* plan =
      app.add_option("--plan", unchecked.plan, "Take the selection and the split from a plan file")
          ->type_name("FILE")
          ->group(group);
  for (const char* other : {"--base", "--all", "--project", "--files"}) plan->excludes(other);
  auto* out = app.add_option("--out", arguments.out, "plan: write the plan file here")
                  ->type_name("FILE")
                  ->group(group);
  auto* shards =
      app.add_option("--shards", arguments.shards, "plan: balance this many parts by recorded time")
          ->option_text("N")
          ->check(CLI::Range(1U, kMostShards))
          ->needs(out)
          ->excludes(shard, plan)
          ->group(group);
  out->needs(shards);
  app.add_option("--timings", arguments.reports, "plan: take times from earlier --json reports")
      ->type_name("FILE")
      ->needs(shards)
      ->group(group);
  app.add_flag("--matrix", arguments.matrix, "plan: print a job matrix for GitHub Actions")
      ->excludes("--json")
      ->group(group);
}

CLI::App* add_command(CLI::App& parent, const char* name, const char* summary,
                      CommandFunction command, Arguments& arguments) {
  return parent.add_subcommand(name, summary)->callback([&arguments, command] {
    arguments.command = command;
  });
}

void add_commands(CLI::App& app, Arguments& arguments) {
  const auto add = [&](const char* name, const char* summary, CommandFunction command) {
    return add_command(app, name, summary, command, arguments);
  };
  add("test", "Replay what is cached of the affected tests, and run the rest (default)", run_test);
  add("plan", "Decide as `test` does, and run nothing", run_plan);
  add("watch", "Test, and then test again what each save affects", run_watch);
  auto* hook =
      app.add_subcommand("hook", "Test each commit before git pushes it")->require_subcommand(1);
  add_command(*hook, "install", "Add testwake to git's pre-push hook", run_hook_install, arguments);
  add_command(*hook, "uninstall", "Take it out again", run_hook_uninstall, arguments);
  add_command(*hook, "run", "Judge the refs on standard input, as that hook does, or else HEAD",
              run_hook, arguments);
  add("merge", "Join the shards' --json reports, and fail unless all is there and passed",
      run_merge)
      ->add_option("REPORT", arguments.reports, "One for each shard")
      ->required();
  auto* why = add("why", "Explain one project's selection and cache state", run_why);
  why->add_option("PROJECT", arguments.project, "A name or a path")->required();
  why->add_option("TEST", arguments.test, "A test or a test file, to show its way to the change");
  auto* related = add("related", "List the test files that reach these files", run_related);
  related->add_option("FILE", arguments.related, "A file or a folder, which may be deleted")
      ->required();
  related->add_flag("--run", arguments.run, "Run them, as `test` would");
  auto* history =
      add("history", "Show earlier results, their times, and what is flaky", run_history);
  history->add_option("PROJECT", arguments.project, "A name or a path, to list each result")
      ->check([](const std::string& name) { return name.empty() ? "the name is empty" : ""; });
  history->add_flag("--clear", arguments.clear, "Forget them");
  add("resume", "Let a project reuse results again after a failed audit", run_resume)
      ->add_option("PROJECT", arguments.project, "A name or a path")
      ->required();
  add("init", "Write a short registry.toml that keeps discovery on", run_init);
  add("keygen", "Make a key pair for signing the shared cache's entries", run_keygen)
      ->add_option("FILE", arguments.key_file, "A new file for the secret key")
      ->required();
  for (auto* command :
       {add("doctor", "Report what keeps runs from being right or narrow", run_doctor),
        add("replay", "Show what recent commits would have selected", run_replay)}) {
    command->add_option("-n", arguments.commits, "How many commits to look at (default: 100)")
        ->option_text("N")
        ->check(CLI::Range(1U, 1'000'000U));
  }
  auto* graph = add("graph", "Show projects, commands and edges", run_graph);
  auto* json = app.get_option("--json");
  graph->add_flag("--mermaid", arguments.mermaid, "For Mermaid")
      ->excludes(graph->add_flag("--dot", arguments.dot, "For Graphviz")->excludes(json))
      ->excludes(json);
}

[[noreturn]] void reject_unknown(const CLI::App& app, const std::string& word) {
  if (app.count("--bail") > 0 && word.find_first_not_of("0123456789") == std::string::npos) {
    throw Error(fmt::format("write --bail={}, with the equals sign", word));
  }
  Strings known;
  for (const auto* command : app.get_subcommands({})) known.push_back(command->get_name());
  for (const auto* option : app.get_options()) known.push_back(option->get_name());
  const std::string hint = text::suggestion(word.substr(0, word.find('=')), known);
  throw Error(fmt::format(
      "unknown {} '{}'.{}", word.starts_with('-') ? "option" : "command", word,
      hint.empty() ? " See `testwake --help`; arguments for tests go after `--`." : hint));
}

void check(const CLI::App& app, const Unchecked& unchecked, Arguments& arguments) {
  engine::Request& request = arguments.request;
  const auto folder = files::real_path(unchecked.folder);
  if (!folder || !files::is_folder(*folder)) {
    throw Error(fmt::format("-C: there is no folder '{}'", unchecked.folder));
  }
  request.working_folder = *folder;
  if (app.count("--base") > 0) request.base = unchecked.base;
  if (app.count("--retries") > 0) request.retries = unchecked.retries;
  if (app.count("--timeout") > 0) {
    request.timeout = units::parse_seconds(unchecked.timeout);
    if (request.timeout.value_or(0) == 0) {
      throw Error(
          fmt::format("--timeout: '{}' is not a duration such as 90s or 10m", unchecked.timeout));
    }
  }
  if (app.count("--cache-stats") > 0) arguments.command = run_cache_stats;
  if (app.count("--cache-clear") > 0) arguments.command = run_cache_clear;
}

// A pipeline must not think that it has a report or a shard where the command gives none.
void check_commands_of_options(const CLI::App& app) {
  const auto chosen = app.get_subcommands();
  const std::string command = chosen.empty() ? "test" : chosen.front()->get_name();
  if (command == "related" || command == "hook") {
    for (const char* option : {"--all", "--project", "--files"}) {
      if (app.count(option) == 0) continue;
      throw Error(fmt::format("{} is not an option of `{}`, which makes its own selection", option,
                              command));
    }
  }
  const std::map<std::string, Strings> commands_of{{"--junit", {"test", "watch", "merge"}},
                                                   {"--html", {"test", "watch", "graph"}},
                                                   {"--shard", {"test", "plan"}},
                                                   {"--plan", {"test", "plan", "merge"}},
                                                   {"--shards", {"plan"}},
                                                   {"--matrix", {"plan"}}};
  for (const auto& [option, commands] : commands_of) {
    if (app.count(option) == 0 || contains(commands, command)) continue;
    const bool is_report = option == "--junit" || option == "--html";
    if (command == "related" && is_report && chosen.front()->count("--run") > 0) continue;
    throw Error(fmt::format("{} is not an option of `{}`, but of `{}`", option, command,
                            text::join(commands, "` and `")));
  }
}

void check_files_and_shard(const CLI::App& app, Unchecked& unchecked, Arguments& arguments,
                           const Environment& environment) {
  engine::Request& request = arguments.request;
  const auto take_file = [&](std::string_view option, std::string& file) {
    if (file.empty()) throw Error(fmt::format("{}: the file's name is empty", option));
    file = path::join(request.working_folder, file);
    if (!files::is_folder(file)) return request.own_files.push_back(file);
    throw Error(fmt::format("{}: {} is a folder. Name a file", option, file));
  };
  if (app.count("--junit") > 0) take_file("--junit", arguments.junit);
  if (app.count("--html") > 0) take_file("--html", arguments.html);
  if (app.count("--out") > 0) take_file("--out", arguments.out);
  for (auto& file : arguments.reports) take_file("a report", file);
  if (app.count("--plan") > 0) {
    take_file("--plan", unchecked.plan);
    request.plan = ci::read_plan_file(unchecked.plan);
  }
  if (app.count("--shard") > 0) {
    request.shard =
        ci::parse_shard(unchecked.shard, request.plan ? request.plan->shards : 0, environment);
  }
}

}  // namespace

std::variant<Arguments, int> parse_arguments(Strings words, const Environment& environment) {
  Arguments arguments{.command = run_test, .request = {.jobs = usable_cores()}};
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
  CLI::App app("Runs the tests that a change can affect, and replays the results it already has.",
               "testwake");
  app.set_version_flag("--version", "testwake " TESTWAKE_VERSION);
  app.footer(kExamples)->fallthrough()->allow_extras()->require_subcommand(0, 1);
  Unchecked unchecked;
  add_selection(app, arguments.request, unchecked);
  add_cache(app, arguments);
  add_running(app, arguments.request, unchecked);
  add_output(app, arguments, unchecked);
  add_sharding(app, arguments, unchecked);
  add_commands(app, arguments);
  try {
    std::reverse(words.begin(), words.end());
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    // The commands share their options, so each one's help lists them all.
    const auto chosen = app.get_subcommands();
    app.clear();
    for (const auto* command : chosen) {
      if (!text::is_one_of(command->get_name(), {"test", "plan"})) {
        fmt::print("{}\n", command->help("", CLI::AppFormatMode::Sub));
      }
    }
    fmt::print("{}", app.help());
    return kPassed;
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    throw Error(fmt::format("{}. See `testwake --help`.", error.what()));
  }
  if (const auto unknown = app.remaining(true); !unknown.empty())
    reject_unknown(app, unknown.front());
  check(app, unchecked, arguments);
  check_commands_of_options(app);
  check_files_and_shard(app, unchecked, arguments, environment);
  return arguments;
}

}  // namespace testwake::cli
