#include "suites.hpp"

#include "settings.hpp"
#include "testwake/base/glob.hpp"

namespace testwake::graph {
namespace {

bool is_overridden(const Package& root, const Registry& registry,
                   const std::vector<Draft>& drafts) {
  bool is_discovered = false;
  bool has_setting = false;
  for (const auto& draft : drafts) {
    if (draft.project.path != root.path) continue;
    const auto test = settings_of(registry, draft.project, draft.entry).test;
    // A table at a root that has no tests of its own adds a check, unless it says otherwise.
    const bool only_adds = test && !test->text.empty() && !root.is_project &&
                           draft.entry != nullptr && draft.entry->replaces != true &&
                           !contains(text::words(test->text), "test");
    is_discovered |= !test && draft.entry == nullptr;
    has_setting |= test && !only_adds;
  }
  return has_setting && !is_discovered;
}

void append_new(std::vector<Command>& commands, const std::vector<Command>& more) {
  for (const auto& command : more) add_command(commands, command);
}

}  // namespace

SuiteRoots roots_in_force(const PackagesByFolder& packages, const Registry& registry,
                          const std::vector<Draft>& drafts) {
  SuiteRoots roots;
  if (!registry.discover) return roots;
  for (const auto& [folder, here] : packages) {
    for (const Package* package : here) {
      if (package->suite && !is_overridden(*package, registry, drafts)) roots.emplace(folder);
    }
  }
  return roots;
}

void take_parts(const std::vector<const Package*>& packages, const SuiteRoots& roots,
                Project& project) {
  if (std::ranges::none_of(packages, [](const Package* each) { return each->part.has_value(); }))
    return;
  std::vector<Command> tests;
  project.unrun.clear();
  project.lacks_command = false;
  for (const Package* package : packages) {
    const std::vector<Command> own = package->own_tests();
    const SuitePart* part = package->part ? &*package->part : nullptr;
    const bool holds = part != nullptr && roots.contains(part->root);
    // A package with no command of its own still has a use for its part of the root's.
    append_new(tests, holds || (part != nullptr && own.empty()) ? part->tests : own);
    std::ranges::copy(holds ? part->unrun : package->unrun, std::back_inserter(project.unrun));
    if (holds) append_new(project.own_tests, own);
    if (holds && project.left_to.empty()) project.left_to = part->left_to;
    project.lacks_command |= package->has_test_files && own.empty() && !holds &&
                             (part == nullptr || (part->tests.empty() && part->left_to.empty()));
  }
  project.tests = std::move(tests);
}

void pass_settings_on(std::vector<Project>& projects) {
  for (auto& tester : projects) {
    for (const auto& edge : tester.edges) {
      const Project& covered = projects[edge.project];
      if (!is_left_to(covered, tester)) continue;
      tester.always |= covered.always;
      tester.cacheable &= covered.cacheable;
      tester.locks.insert(tester.locks.end(), covered.locks.begin(), covered.locks.end());
      sort_unique(tester.locks);
    }
  }
}

void add_suites(const PackagesByFolder& packages, const SuiteRoots& roots, const Registry& registry,
                Workspace& workspace) {
  for (const auto& root : roots) {
    const bool is_project =
        std::ranges::binary_search(workspace.projects, root, {}, &Project::path);
    for (const Package* package : packages.at(root)) {
      if (!package->suite || !package->part) continue;
      workspace.suites.push_back({root, *package->suite});
      if (!package->is_project || !is_project)
        std::ranges::copy(package->part->unrun, std::back_inserter(workspace.unrun));
    }
  }
  const GlobSet ignore(registry.ignore);
  const auto is_ignored = [&](const UnrunTests& each) { return ignore.matches(each.origin.file); };
  std::erase_if(workspace.unrun, is_ignored);
  for (auto& project : workspace.projects) std::erase_if(project.unrun, is_ignored);
}

}  // namespace testwake::graph
