#include "task_runner_packages.hpp"

#include "../../tool.hpp"
#include "../discovery/folder_index.hpp"
#include "outline.hpp"

namespace testwake::tools {
namespace {

const Tool& tool_of(const Package& package) {
  return *std::ranges::find(all_tools(), package.type, &Tool::type);
}

bool has_suite(const Package* package) { return package->test || package->has_test_files; }

void take_command(Package& package, const Command& command, const Outline& outline) {
  // A Makefile cannot build the package as its workspace's run does, so that run stays.
  const auto* member =
      package.test && package.test->membership ? &*package.test->membership : nullptr;
  if (member != nullptr && member->run.folder != package.path &&
      companions_of(member->run.runner) != nullptr) {
    package.more_tests.insert(package.more_tests.begin(), *package.test);
  } else {
    std::ranges::copy(further_runs(package), std::back_inserter(package.unrun));
    package.more_tests.clear();
  }
  package.test = command;
  std::erase_if(package.unrun,
                [&](const UnrunTests& each) { return outline.has_arguments_of(each.command); });
}

// True if one of the packages in its folder now stands for it.
bool hand_over(const FileTree& tree, const StepSources& sources, const Package& runner,
               const std::vector<Package*>& beside, const std::vector<Package*>& below) {
  const Command& command = runner.test.value();
  const Outline outline(tree, sources, command);
  for (Package* package : beside) {
    if (!package->test || !tool_of(*package).ecosystem.has_scripts) continue;
    const Outline script(tree, sources, *package->test);
    const bool is_included = script.includes(outline, false);
    // A recipe that starts the script, and does more, is the whole suite.
    if (!is_included && outline.includes(script, false)) continue;
    const auto is_its_own = [&](const Package* other) {
      return other->type == package->type || !has_suite(other);
    };
    if (!is_included &&
        !(std::ranges::all_of(beside, is_its_own) && std::ranges::all_of(below, is_its_own)))
      continue;
    if (!is_included) package->unrun.push_back({command, {runner.manifest}});
    return true;
  }
  if (!below.empty() || std::ranges::count_if(beside, has_suite) > 1) return false;
  const auto tested = std::ranges::find_if(beside, has_suite);
  take_command(tested != beside.end() ? **tested : *beside.front(), command, outline);
  return true;
}

}  // namespace

void settle_task_runners(const FileTree& tree, const std::function<const StepSources&()>& sources,
                         std::vector<Package>& packages) {
  const auto is_runner = [](const Package& each) {
    return tool_of(each).task_runner.test_line != nullptr;
  };
  if (std::ranges::none_of(packages, is_runner)) return;
  const FolderIndex index(packages, &Package::path);
  std::vector<bool> is_dropped(packages.size());
  for (size_t at = packages.size(); at-- > 0;) {
    Package& runner = packages[at];
    if (!is_runner(runner)) continue;
    std::vector<Package*> beside;
    std::vector<Package*> below;
    const size_t start = index.at(runner.path).value();
    for (size_t other = start;
         other < packages.size() && packages[other].path.starts_with(runner.path); ++other) {
      Package& package = packages[other];
      if (other != at && package.is_project && !is_dropped[other] &&
          path::within(package.path, runner.path))
        (package.path == runner.path ? beside : below).push_back(&package);
    }
    if (!beside.empty()) {
      is_dropped[at] = hand_over(tree, sources(), runner, beside, below);
      runner.is_project = runner.may_be_root = true;
    } else if (start != at && below.empty()) {
      // Its toolchain has already found that the folder is no project.
      is_dropped[at] = true;
    } else if (const auto outer = index.above(runner.path);
               outer && packages[*outer].is_project && !is_runner(packages[*outer])) {
      // Nothing says which of the files around it a recipe uses.
      runner.links.push_back({packages[*outer].path, {runner.manifest}, true});
    }
  }
  size_t at = 0;
  std::erase_if(packages, [&](const Package&) { return is_dropped[at++]; });
}

}  // namespace testwake::tools
