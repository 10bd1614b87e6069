#include "suite_reader.hpp"

#include <fmt/format.h>

#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools {
namespace {

using Role = RootScript::Step::Role;

// Such a task may still write something, so what follows waits for it.
bool is_named_as_check(std::string_view name) {
  static const Pattern check(
      R"(^(?:test[:_-])?(?:(?:es|style)?lint|type-?check|check[:_-]?types|types|vet)(?:[:_-]|$))");
  return check.found_in(name) && !text::has(name, "fix");
}

// The type of the task runner whose `test` is the package's command. Else its own type.
std::string runner_type(const FileTree& tree, const Package& package) {
  for (const Tool& tool : all_tools()) {
    if (package.test && tool.task_runner.test_line != nullptr &&
        package.test->line.starts_with(tool.type()) &&
        tool.task_runner.test_line(tree, package.path) == package.test->line) {
      return std::string(tool.type());
    }
  }
  return package.type;
}

// As in `test(tsc)`, which no script or target is called.
std::string name_for(const Step& step) {
  const auto commands = shell::commands(step.line.text);
  const Strings words = commands.empty() ? Strings() : shell::without_prefixes(commands.front());
  if (words.empty()) return "";
  const bool runs_a_file =
      words.size() > 1 && !path::extension(words[1]).empty() && !words[1].starts_with('-');
  return fmt::format("test({})",
                     step.name.empty() ? path::name(words[runs_a_file ? 1 : 0]) : step.name);
}

class SuiteReader {
 public:
  SuiteReader(const FileTree& tree, const StepSources& sources, size_t root,
              const std::vector<size_t>& below, std::vector<Package>& packages)
      : tree_(tree), sources_(sources), root_(root), below_(below), packages_(packages) {
    for (const size_t at : below) {
      by_folder_.emplace(packages[at].path, at);
      if (packages[at].is_project) reading_.script.members.push_back(packages[at].path);
    }
  }

  SuiteReading read(const SuiteEntry& entry) && {
    const StepReader reader{tree_, sources_, [&](const ScriptLine& line) { return split(line); },
                            [&](const ScriptLine& line) { return assign(line); }};
    std::vector<Step> steps;
    bool is_read = true;
    for (const auto& script : entry.scripts) {
      auto found = reader.read(folder(), script);
      is_read = is_read && found;
      if (found) std::ranges::move(*found, std::back_inserter(steps));
    }
    if (is_read && std::ranges::any_of(steps, &Step::reaches_members) && add_all(steps))
      return std::move(reading_);
    reading_ = {.script = {.members = std::move(reading_.script.members)}};
    for (const auto& script : entry.scripts) {
      const Command command{script, folder()};
      const Outline outline(tree_, sources_, command);
      reading_.tests[root_].push_back(command);
      reading_.whole.push_back(command);
      note_cover(root_, outline, script);
    }
    return std::move(reading_);
  }

 private:
  const RepoPath& folder() const { return packages_[root_].path; }

  std::optional<RunParts> split(const ScriptLine& line) {
    for (const Tool& tool : all_tools()) {
      if (tool.ecosystem.split_run == nullptr) continue;
      if (auto parts = tool.ecosystem.split_run(tree_, line.bare_command(), packages_))
        return parts;
    }
    return std::nullopt;
  }

  // A test command that runs in one package's folder, and names nothing outside it, is its tests.
  std::optional<RunParts> assign(const ScriptLine& line) const {
    if (text::has(text::replace_all(line.text, "./...", ""), "..")) return std::nullopt;
    RepoPath home = line.folder;
    for (const StepSource* source : sources_) {
      const auto started = source->started_by(line.folder, line.words);
      if (!started.empty()) home = started.front().folder;
    }
    const Outline outline(tree_, sources_, line.bare_command());
    bool is_about_one = home != folder();
    Command command = line.command();
    for (const StepSource* source : sources_) {
      const Expansion expansion = source->expand(line).value_or(Expansion());
      if (expansion.in_own_folder) command = expansion.in_own_folder->command();
      const auto& named = expansion.home;
      if (!named || !outline.has_runner() || !outline.stays_in(*named)) continue;
      home = *named;
      is_about_one = true;
    }
    if (!is_about_one || (!outline.has_runner() && !outline.is_named_as_test()))
      return std::nullopt;
    std::optional<size_t> owner;
    for (auto [each, end] = by_folder_.equal_range(home); each != end; ++each) {
      const Package& package = packages_[each->second];
      if (package.is_project && (!owner || outline.may_test(package.type, {home})))
        owner = each->second;
    }
    return owner ? std::optional(RunParts{{*owner, {command}}}) : std::nullopt;
  }

  // False if the steps cannot be put in an order that does the same.
  bool add_all(const std::vector<Step>& steps) {
    const auto last = std::find_if(steps.rbegin(), steps.rend(), &reaches_members).base() - 1;
    for (auto step = steps.begin(); step != steps.end(); ++step) {
      if (step->fan_out) {
        add_fan_out(*step->fan_out, *step->source);
      } else if (step->parts) {
        add_tests({}, *step->parts);
      } else {
        add_own(*step, step > last);
      }
    }
    return keeps_its_order();
  }

  static bool reaches_members(const Step& step) { return step.reaches_members(); }

  // A project's tests are one action, and so is each of its tasks.
  bool keeps_its_order() const {
    bool has_tested = false;
    bool has_prepared = false;
    bool has_changed_since = false;
    std::set<std::pair<RepoPath, std::string>> started;
    for (const auto& step : reading_.script.steps) {
      if (step.role == Role::Tests && has_changed_since) return false;
      has_tested |= step.role == Role::Tests;
      if (step.role == Role::Tests) continue;
      has_changed_since |= has_tested && step.role != Role::Checks;
      // What sets something up and what takes it down again must not be replayed apart.
      if (step.role == Role::Prepares && has_tested && has_prepared) return false;
      has_prepared |= step.role == Role::Prepares && !has_tested;
      for (const auto& member : step.folders) {
        for (const auto& name : step.names) {
          if (!started.emplace(member, name).second) return false;
        }
      }
    }
    return true;
  }

  void add_tests(RootScript::Step step, const RunParts& parts) {
    step.role = Role::Tests;
    for (const auto& [at, commands] : parts) {
      std::ranges::copy(commands, std::back_inserter(reading_.tests[at]));
      reading_.types.insert(packages_[at].type);
      if (step.is_serial) reading_.serial.insert(at);
      const RepoPath& home = packages_[at].path;
      if (step.names.empty()) step.folders.push_back(home);
      for (const auto& command : commands) {
        if (command.membership) continue;
        const Outline outline(tree_, sources_, command);
        if (outline.builds(home)) step.makers.push_back(home);
        // A member's own script may test the packages inside it. A root's target for it does not.
        const bool is_own = command.folder == home && (at == root_ || home != folder());
        if (outline.is_a_script() && is_own) note_cover(at, outline, command.line);
      }
    }
    step.commands.clear();
    reading_.script.steps.push_back(std::move(step));
  }

  std::optional<size_t> package_at(const RepoPath& member, const StepSource& source) const {
    if (member == folder() && packages_[root_].type == source.type()) return root_;
    for (auto [each, end] = by_folder_.equal_range(member); each != end; ++each) {
      if (packages_[each->second].type == source.type()) return each->second;
    }
    return std::nullopt;
  }

  // By member.
  static std::map<RepoPath, Command> commands_of(const RootScript::Step& step,
                                                 const StepSource& source,
                                                 const std::string& name) {
    std::map<RepoPath, Command> commands;
    for (const auto& command : step.commands) commands.emplace(command.folder, command);
    for (const auto& member : step.commands.empty() ? step.folders : std::vector<RepoPath>()) {
      if (auto command = source.task_of(member, name))
        commands.emplace(member, std::move(*command));
    }
    return commands;
  }

  // Each name is a step of its own, since it has a role of its own.
  void add_fan_out(const RootScript::Step& step, const StepSource& source) {
    const size_t first = reading_.script.steps.size();
    std::vector<std::pair<RootScript::Step, RunParts>> testing;
    for (const auto& name : step.names) {
      RootScript::Step one = step;
      one.names = {name};
      one.root_names.clear();
      if (contains(step.root_names, name)) one.folders.push_back(folder());
      bool has_runner = false;
      bool only_checks = true;
      bool only_compiles = true;
      RunParts parts;
      for (const auto& [member, command] : commands_of(one, source, name)) {
        const Outline outline(tree_, sources_, command);
        has_runner |= outline.has_runner();
        only_checks &= outline.only_checks();
        only_compiles &= outline.only_compiles();
        const auto at = package_at(member, source);
        // A package outside the root's folder has no part of its own.
        parts[at.value_or(root_)].push_back(command);
        if (at && at != root_) packages_[*at].is_project = true;
      }
      if (is_test_name(name) || has_runner) {
        reading_.types.emplace(source.type());
        testing.emplace_back(std::move(one), std::move(parts));
        continue;
      }
      one.role = only_checks                                                      ? Role::Checks
                 : only_compiles || name == kBuildTask || is_named_as_check(name) ? Role::Compiles
                                                                                  : Role::Prepares;
      reading_.script.steps.push_back(std::move(one));
    }
    for (auto& [one, parts] : testing) add_tests(std::move(one), parts);
    for (size_t at = first + 1; at < reading_.script.steps.size(); ++at)
      reading_.script.steps[at].joins_previous = true;
  }

  void add_own(const Step& step, bool follows_members) {
    const Command command = step.line.command();
    const Outline outline(tree_, sources_, step.line.bare_command());
    const auto is_same = [&](const Command& each) {
      return each.line == command.line && each.folder == command.folder;
    };
    if (!step.line.words.empty() && text::is_one_of(step.line.words[0], {"echo", "true", ":"}))
      return;
    reading_.whole.push_back(command);
    note_cover(root_, outline, step.line.text);
    if (outline.only_tests() ||
        (follows_members && !outline.only_checks() && outline.is_separate_test())) {
      reading_.tests[root_].push_back(command);
      return reading_.script.steps.push_back({.folders = {folder()}, .role = Role::Tests});
    }
    const bool builds_members = std::ranges::any_of(
        below_, [&](size_t at) { return packages_[at].build && is_same(*packages_[at].build); });
    const bool compiles = builds_members || outline.only_compiles() || is_named_as_check(step.name);
    const Role role = outline.only_checks() ? Role::Checks
                      : compiles            ? Role::Compiles
                                            : Role::Prepares;
    const bool is_roots = step.line.folder == folder() && step.line.variables.empty();
    reading_.script.steps.push_back(
        {.command = command,
         .name = is_roots && !step.name.empty() ? step.name : name_for(step),
         .role = role});
  }

  // The packages below the tester that its command may test too.
  void note_cover(size_t tester, const Outline& outline, const std::string& shown) {
    const RepoPath& home = packages_[tester].path;
    std::map<std::string, std::vector<size_t>> by_type;
    for (auto each = by_folder_.lower_bound(home);
         each != by_folder_.end() && each->first.starts_with(home); ++each) {
      const Package& package = packages_[each->second];
      if (!package.is_project || each->second == tester || !path::within(package.path, home))
        continue;
      for (const auto& type : {package.type, runner_type(tree_, package)})
        by_type[type].push_back(each->second);
    }
    for (const auto& [type, inside] : by_type) {
      std::vector<RepoPath> folders;
      folders.reserve(inside.size());
      for (const size_t at : inside) folders.push_back(packages_[at].path);
      if (!outline.may_test(type, folders)) continue;
      for (const size_t at : inside)
        reading_.left_to.emplace(at, SuiteReading::Cover{tester, shown});
    }
  }

  const FileTree& tree_;
  const StepSources& sources_;
  size_t root_;
  const std::vector<size_t>& below_;
  std::vector<Package>& packages_;
  std::multimap<RepoPath, size_t> by_folder_;
  SuiteReading reading_;
};

}  // namespace

SuiteReading read_suite(const FileTree& tree, const StepSources& sources, const SuiteEntry& entry,
                        size_t root, const std::vector<size_t>& below,
                        std::vector<Package>& packages) {
  return SuiteReader(tree, sources, root, below, packages).read(entry);
}

}  // namespace testwake::tools
