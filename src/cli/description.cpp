#include "description.hpp"

#include "grammar.hpp"

namespace testwake::cli {
namespace {

// What CLI11 cannot hold, since the commands share one set of options.
struct Guidance {
  // Options, groups of them, and "--" if words may follow that.
  std::string_view options;
  std::vector<Example> examples;
  // These do nothing here, and are taken so that one line of options serves `test` too.
  std::string_view tolerated;
};

// By form. The first row is only what the program's own help shows.
const std::vector<std::pair<std::string, Guidance>>& guidance() {
  static const std::vector<std::pair<std::string, Guidance>> table{
      {"",
       {"--base --all --project --no-cache --cache-stats --cache-clear --json --version --",
        {{"", "Test what this branch and its uncommitted changes affect"},
         {"--base main", "The same, against a chosen branch"},
         {"why api", "Show why api is selected, or is not"}}}},
      {"test",
       {"Selection Cache Running Parts Output --shard --plan --",
        {{"test --all --no-cache", "Test everything afresh"},
         {"test --project api -- -v", "Pass -v to the test command of api"},
         {"test --budget 2m", "Spend two minutes on the likeliest failures"}}}},
      {"run",
       {"Selection Cache Running --budget Output --shard --plan --",
        {{"run lint", "Lint what this branch and its uncommitted changes affect"},
         {"run build --all", "Build every project, and restore what is cached"},
         {"run lint typecheck test", "Do all three in one run"}}}},
      {"plan",
       {"Selection Tasks Cache Shards --json --verbose --",
        {{"plan --files core/a.go", "Show what an edit of one file would run"},
         {"plan --shards 4 --out plan.json", "Split the run into four parts"}},
        "Running --budget --quiet"}},
      {"watch",
       {"Selection Tasks Cache Running Output --",
        {{"watch", "Keep testing until Ctrl-C"},
         {"watch --project api --bail", "Only api, and stop each run at a failure"}}}},
      {"hook",
       {"", {{"hook install", "Test before each push"}, {"hook run", "Try it without pushing"}}}},
      {"hook install",
       {"",
        {{"hook install", "Test before each push"},
         {"hook install -C backend", "The same, for a workspace below git's top folder"}}}},
      {"hook uninstall",
       {"",
        {{"hook uninstall", "Leave the rest of the hook as it is"},
         {"hook uninstall -C ../other", "The same, in another clone"}}}},
      {"hook run",
       {"--base --fetch --ignore Cache Running --budget --json --quiet --verbose --",
        {{"hook run", "Judge HEAD, as a push of it would"},
         {"hook run --bail -q", "Stop at the first failure, and say little"}}}},
      {"batch",
       {"--base --all --ignore --update-cache --jobs --timeout --retries --json --quiet --verbose "
        "--",
        {{"batch fix-tax new-cart", "Test both together, on top of the default branch"},
         {"batch fix-tax new-cart --setup 'npm install'", "Install dependencies there first"}}}},
      {"merge",
       {"--plan --json --junit --html --quiet",
        {{"merge reports/*.json", "Give one verdict for all shards"},
         {"merge 1.json 2.json --plan plan.json", "Also check that they followed this plan"}}}},
      {"why",
       {"Selection Tasks Cache --json --",
        {{"why api", "Show the chain from a changed file to api"},
         {"why api tests/test_tax.py", "The same, for one of its test files"}},
        "Running --budget --quiet"}},
      {"related",
       {"--ignore Cache --json --verbose --",
        {{"related core/tax.py", "List the test files that reach it"},
         {"related core/tax.py:12", "Only those that ran or use the code at that line"},
         {"related core/tax.py --run", "Run them"}}}},
      {"related --run", {"--ignore Cache Running Output --"}},
      {"history",
       {"--json",
        {{"history", "Show each project's failures, flakes and times"},
         {"history api --clear", "Forget the results of api"}}}},
      {"resume",
       {"--json",
        {{"resume api", "Reuse results of api again"},
         {"resume api --json", "Also tell a script whether it was suspended"}}}},
      {"init",
       {"--json",
        {{"init", "Write it at the workspace root"},
         {"init -C ../other", "The same, in another clone"}}}},
      {"keygen",
       {"--json",
        {{"keygen ~/signing.key", "Write the secret key, and print the public one"},
         {"keygen ~/signing.key --json", "The same, for a script"}}}},
      {"doctor",
       {"--base --fetch --ignore --json --verbose",
        {{"doctor", "Check the workspace"},
         {"doctor -n 500 -v", "Look further back, and list every detail"}}}},
      {"replay",
       {"--base --fetch --ignore --json --verbose",
        {{"replay -n 20 -v", "List the last 20 commits, and what each selects"},
         {"replay --ignore 'docs/**'", "See what ignoring the docs would save"}}}},
      {"graph",
       {"--ignore --json --html",
        {{"graph", "List them, with the source of each edge"},
         {"graph --html graph.html", "Draw them on a page"}}}},
      {"completions",
       {"",
        {{"completions bash > testwake.bash", "Write a file to source from ~/.bashrc"},
         {"completions fish | source", "Turn them on in this fish"}}}},
      {"manual",
       {"", {{"manual | man -l -", "Read it"}, {"manual > testwake.1", "Write it to a file"}}}},
      {"--cache-stats", {"--cache-stats --json"}},
      {"--cache-clear", {"--cache-clear --json"}},
  };
  return table;
}

bool is_listed(std::string_view list, const OptionName& option) {
  const auto listed = text::words(list);
  return contains(listed, option.name) || contains(listed, option.group);
}

bool has_effect(const Guidance& on, const OptionName& option) {
  return text::is_one_of(option.name, {"-C", "--help"}) || is_listed(on.options, option);
}

// In any of its forms.
bool has_effect_on(const std::string& command, const OptionName& option) {
  return std::any_of(guidance().begin(), guidance().end(), [&](const auto& row) {
    const bool is_its_form = row.first == command || row.first.starts_with(command + " --");
    return is_its_form && has_effect(row.second, option);
  });
}

}  // namespace

std::string Parameter::synopsis() const {
  const bool is_optional = takes == Takes::OneOrNone || (names.empty() && !is_required);
  std::string shown = takes == Takes::Many ? value + "..." : value;
  if (is_optional) shown = '[' + shown + ']';
  const bool is_apart = !names.empty() && takes != Takes::Nothing;
  return text::join(names, ", ") + (is_apart ? " " : "") + shown;
}

std::string CommandUsage::synopsis() const {
  Strings parts{"testwake", name.empty() ? "[COMMAND]" : name};
  if (has_commands && !name.empty()) parts.emplace_back("COMMAND");
  parts.emplace_back("[OPTIONS]");
  for (const auto& argument : arguments) parts.push_back(argument.synopsis());
  if (takes_test_arguments) parts.emplace_back("[-- TEST-ARGUMENTS]");
  return text::join(parts, " ");
}

std::vector<Parameter> CommandUsage::options() const {
  std::vector<Parameter> all = own_options;
  all.insert(all.end(), shared_options.begin(), shared_options.end());
  return all;
}

const CommandUsage* Description::find(std::string_view name) const {
  for (const auto& command : commands) {
    if (command.name == name) return &command;
  }
  return nullptr;
}

std::vector<const CommandUsage*> Description::below(const std::string& name) const {
  std::vector<const CommandUsage*> found;
  for (const auto& command : commands) {
    if (!command.has_commands && (name.empty() || command.name.starts_with(name + ' ')))
      found.push_back(&command);
  }
  return found;
}

Description describe_command_line() {
  Description description = describe_grammar();
  for (auto& command : description.commands) {
    for (const auto& [form, known] : guidance()) {
      if (form == command.name) command.examples = known.examples;
    }
    command.takes_test_arguments = has_effect_on(command.name, {"--"});
    for (const auto& option : description.options) {
      if (has_effect_on(command.name, {option.names.back(), option.group}))
        command.shared_options.push_back(option);
    }
  }
  return description;
}

bool takes_option(std::string_view form, const OptionName& option) {
  // Any command may have something to log.
  if (option.name == "--verbose") return true;
  return std::any_of(guidance().begin(), guidance().end(), [&](const auto& row) {
    return row.first == form &&
           (has_effect(row.second, option) || is_listed(row.second.tolerated, option));
  });
}

Strings forms_using(const OptionName& option) {
  Strings forms;
  for (const auto& [form, known] : guidance()) {
    const bool is_implied = contains(forms, form.substr(0, form.find(" --")));
    if (!form.empty() && !is_implied && has_effect(known, option)) forms.push_back(form);
  }
  return forms;
}

}  // namespace testwake::cli
