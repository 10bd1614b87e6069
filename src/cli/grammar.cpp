#include "grammar.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "commands.hpp"
#include "testwake/base/error.hpp"

namespace testwake::cli {
namespace {

void add_selection(CLI::App& app, engine::Request& request, Unchecked& unchecked) {
  const std::string group = "Selection";
  app.add_option("--base", unchecked.base, "Compare with the merge base of REF and HEAD")
      ->type_name("REF")
      ->group(group);
  app.add_flag("--fetch", request.fetch, "Fetch just enough to reach the merge base")->group(group);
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
  const std::string instead = "Instead of a command";
  auto* stats = app.add_flag("--cache-stats")
                    ->description("Show the local cache, and run nothing")
                    ->group(instead);
  app.add_option("--cache-clear", arguments.project,
                 "Clear the local cache, or one project's results")
      ->type_name("PROJECT")
      ->expected(0, 1)
      ->excludes(stats)
      ->group(instead);
}

void add_running(CLI::App& app, engine::Request& request, Unchecked& unchecked) {
  constexpr unsigned kLargest = 9999;
  const std::string group = "Running";
  app.add_option("-j,--jobs", request.jobs, "Commands at once (default: usable cores)")
      ->option_text("N")
      ->check(CLI::Range(1U, kLargest))
      ->group(group);
  app.add_flag("--bail{1}", request.bail, "Stop after the first failure, or with =N after N")
      ->option_text("[=N]")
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

void add_parts(CLI::App& app, engine::Request& request, Unchecked& unchecked) {
  const std::string group = "Parts";
  app.add_option("--budget", unchecked.budget,
                 "Run likely failures first, and stop after this long, such as 2m")
      ->type_name("D")
      ->group(group);
  app.add_option("--only", request.only_tests,
                 "Of --project, run just this test file, named from the root; repeatable")
      ->type_name("FILE")
      ->allow_extra_args(false)
      ->needs("--project")
      ->excludes("--budget")
      ->group(group);
}

void add_output(CLI::App& app, Arguments& arguments, Unchecked& unchecked) {
  const std::string group = "Output";
  app.add_flag("--json", arguments.json, "One JSON document on standard output")->group(group);
  app.add_option("--junit", arguments.junit, "Write a JUnit XML report")
      ->type_name("FILE")
      ->group(group);
  app.add_option("--html", arguments.html, "Write the run or the graph as one web page")
      ->type_name("FILE")
      ->group(group);
  app.add_flag("-q,--quiet", arguments.quiet, "Show only failures and the summary")->group(group);
  app.add_flag("-v,--verbose", arguments.verbose, "Show more of how it decides")->group(group);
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
  auto* out = app.add_option("--out", arguments.out, "Write the plan file here")
                  ->type_name("FILE")
                  ->group(group);
  auto* shards =
      app.add_option("--shards", arguments.shards, "Balance this many parts by recorded time")
          ->option_text("N")
          ->check(CLI::Range(1U, kMostShards))
          ->needs(out)
          ->excludes(shard, plan)
          ->group(group);
  out->needs(shards);
  app.add_option("--timings", arguments.reports, "Take times from earlier --json reports")
      ->type_name("FILE")
      ->needs(shards)
      ->group(group);
  app.add_flag("--matrix", arguments.matrix, "Print a job matrix for GitHub Actions")
      ->excludes("--json")
      ->group(group);
}

CLI::App* add_command(CLI::App& parent, const char* name, const char* summary,
                      CommandFunction command, Arguments& arguments) {
  return parent.add_subcommand(name, summary)->callback([&arguments, command] {
    arguments.command = command;
  });
}

void add_commands(CLI::App& app, Arguments& arguments, Unchecked& unchecked) {
  const auto add = [&](const char* name, const char* summary, CommandFunction command) {
    return add_command(app, name, summary, command, arguments);
  };
  add("test", "Replay what is cached of the affected tests, and run the rest (default)", run_test);
  add("run", "Do the same for other tasks, such as lint, typecheck or build", run_test)
      ->add_option("TASK", unchecked.tasks, "A package script, a target, or a task of the registry")
      ->required();
  add("plan", "Decide as `test` does, and run nothing", run_plan);
  add("watch", "Test, and then test again what each save affects", run_watch);
  auto* hook =
      app.add_subcommand("hook", "Test each commit before git pushes it")->require_subcommand(1);
  add_command(*hook, "install", "Add testwake to git's pre-push hook", run_hook_install, arguments);
  add_command(*hook, "uninstall", "Take it out again", run_hook_uninstall, arguments);
  add_command(*hook, "run", "Judge the refs on standard input, as that hook does, or else HEAD",
              run_hook, arguments);
  auto* batch =
      add("batch", "Test the merge of several branches, and name those to leave out", run_batch);
  batch->add_option("BRANCH", arguments.branches, "In the order in which they would be merged")
      ->required();
  batch->add_option("--setup", arguments.setup, "Install dependencies with this, after each merge")
      ->type_name("COMMAND");
  add("merge", "Join the shards' --json reports, and fail unless all is there and passed",
      run_merge)
      ->add_option("REPORT", arguments.reports, "One for each shard")
      ->required();
  auto* why = add("why", "Explain one project's selection and cache state", run_why);
  why->add_option("PROJECT", arguments.project, "A name or a path")->required();
  why->add_option("TEST", arguments.test, "A test or a test file, to show its way to the change");
  auto* related = add("related", "List the test files that reach these files", run_related);
  related
      ->add_option("FILE", arguments.related, "A file, FILE:LINE or a folder, which may be deleted")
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
  add("completions", "Print the completion script for a shell", run_completions)
      ->add_option("SHELL", arguments.shell, "bash, zsh or fish")
      ->required();
  add("manual", "Print the man page", run_manual);
}

void define(CLI::App& app, Arguments& arguments, Unchecked& unchecked) {
  app.name("testwake")
      ->description(
          "Runs the tests that a change can affect, and replays the results it already has");
  app.set_help_flag("-h,--help", "Show the usage, options and examples");
  app.set_version_flag("--version", TESTWAKE_VERSION)->description("Show the version");
  app.fallthrough()->allow_extras()->require_subcommand(0, 1);
  add_selection(app, arguments.request, unchecked);
  app.add_option("--task", unchecked.named_tasks,
                 "Take this task in place of the tests; repeatable")
      ->type_name("TASK")
      ->allow_extra_args(false)
      ->group("Tasks");
  add_cache(app, arguments);
  add_running(app, arguments.request, unchecked);
  add_parts(app, arguments.request, unchecked);
  add_output(app, arguments, unchecked);
  add_sharding(app, arguments, unchecked);
  add_commands(app, arguments, unchecked);
}

std::string chosen_command(const CLI::App& app) {
  Strings names;
  for (auto chosen = app.get_subcommands(); !chosen.empty();
       chosen = chosen.front()->get_subcommands()) {
    names.push_back(chosen.front()->get_name());
  }
  return text::join(names, " ");
}

Parameter parameter_of(const CLI::Option& option) {
  using Takes = Parameter::Takes;
  Parameter found{.value = option.get_option_text(),
                  .summary = option.get_description(),
                  .group = option.get_group(),
                  .is_required = option.get_required()};
  for (const auto& name : option.get_snames()) found.names.push_back("-" + name);
  for (const auto& name : option.get_lnames()) found.names.push_back("--" + name);
  if (option.get_items_expected_max() == 0) return found;
  if (found.value.empty())
    found.value = option.get_positional() ? option.get_name() : option.get_type_name();
  found.takes = option.get_allow_extra_args()    ? Takes::Many
                : option.get_expected_min() == 0 ? Takes::OneOrNone
                                                 : Takes::One;
  return found;
}

void describe(const CLI::App& app, const std::string& name, Description& description) {
  const auto commands = app.get_subcommands({});
  CommandUsage usage{
      .name = name, .summary = app.get_description(), .has_commands = !commands.empty()};
  for (const auto* option : app.get_options()) {
    if (name.empty()) {
      description.options.push_back(parameter_of(*option));
    } else if (option != app.get_help_ptr()) {
      (option->get_positional() ? usage.arguments : usage.own_options)
          .push_back(parameter_of(*option));
    }
  }
  description.commands.push_back(std::move(usage));
  for (const auto* command : commands)
    describe(*command, (name.empty() ? "" : name + ' ') + command->get_name(), description);
}

}  // namespace

Parsed parse_words(Strings words, Arguments& arguments) {
  Parsed parsed;
  CLI::App app;
  define(app, arguments, parsed.values);
  try {
    std::reverse(words.begin(), words.end());
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    parsed.wants_help = true;
  } catch (const CLI::CallForVersion&) {
    parsed.wants_version = true;
  } catch (const CLI::ParseError& error) {
    const std::string command = chosen_command(app);
    throw Error(fmt::format("{}. See `testwake {}--help`.", error.what(),
                            command.empty() ? "" : command + ' '));
  }
  parsed.command = chosen_command(app);
  parsed.unknown = app.remaining(true);
  for (const auto* option : app.get_options()) {
    if (option->count() > 0) parsed.given.push_back({option->get_name(), option->get_group()});
  }
  return parsed;
}

Description describe_grammar() {
  Arguments arguments;
  Unchecked unchecked;
  CLI::App app;
  define(app, arguments, unchecked);
  Description description{.version = TESTWAKE_VERSION};
  describe(app, "", description);
  return description;
}

}  // namespace testwake::cli
