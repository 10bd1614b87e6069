#include "projects.hpp"

#include <fmt/format.h>

#include <set>
#include <utility>

#include "declared_runs.hpp"
#include "settings.hpp"
#include "suites.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::graph {
namespace {

// Every marker in a folder counts.
Project merge_packages(std::string_view folder, const std::vector<const Package*>& packages) {
  Project project{.path = RepoPath(folder)};
  std::vector<Command> builds;
  bool has_declared_build = false;
  for (const Package* package : packages) {
    if (project.name.empty()) project.name = package->name;
    if (project.problem.empty()) project.problem = package->problem;
    project.types.push_back(package->type);
    for (const auto& test : package->own_tests()) add_command(project.tests, test);
    std::ranges::copy(package->unrun, std::back_inserter(project.unrun));
    if (package->build) add_command(builds, *package->build);
    has_declared_build |= package->build && !package->build_is_guessed;
    project.build_is_doubted |= package->build_is_doubted;
    project.lacks_command |= package->has_test_files && !package->test;
    project.holds.insert(project.holds.end(), package->holds.begin(), package->holds.end());
    // These guard build folders, so "./" confines them to the checkout.
    for (const auto& lock : package->locks) project.locks.push_back("./" + lock);
  }
  if (builds.size() == 1) project.build = builds.front();
  if (builds.size() > 1) project.build = Command{one_line(builds, project.path), project.path};
  project.build_is_guessed = project.build && !has_declared_build;
  sort_unique(project.types);
  if (project.types.size() == 1 && packages.front()->fences_nested) {
    project.fences = project.types.front();
  }
  if (project.name.empty()) project.name = path::display(folder);
  return project;
}

// A name that several projects share gives way to their paths. The registry's names stand.
void make_names_unique(std::vector<Draft>& drafts) {
  std::map<std::string, size_t> uses;
  for (const auto& draft : drafts) ++uses[draft.project.name];
  std::set<std::string> taken;
  const auto keeps_name = [&](const Draft& draft) {
    return draft.entry != nullptr || uses[draft.project.name] == 1;
  };
  for (const auto& draft : drafts) {
    if (keeps_name(draft)) taken.insert(draft.project.name);
  }
  for (auto& draft : drafts) {
    if (keeps_name(draft)) continue;
    const std::string folder = path::display(draft.project.path);
    draft.project.name = folder;
    for (int serial = 2; !taken.insert(draft.project.name).second; ++serial) {
      draft.project.name = fmt::format("{}-{}", folder, serial);
    }
  }
}

RepoPath folder_of(const RegistryEntry& entry, const std::vector<Draft>& discovered,
                   const FileTree& tree) {
  if (!entry.path) {
    Strings names;
    for (const auto& draft : discovered) {
      if (draft.project.name == entry.name.text) return draft.project.path;
      names.push_back(draft.project.name);
    }
    for (const auto& draft : discovered) {
      if (path::display(draft.project.path) == entry.name.text) return draft.project.path;
    }
    fail_in_registry(entry.name.line,
                     fmt::format("the package '{}' needs a `path`.{}", entry.name.text,
                                 text::suggestion(entry.name.text, names)));
  }
  const auto real = tree.follow_links(entry.path->text);
  if (!real || path::leaves_root(*real)) {
    fail_in_registry(entry.path->line,
                     fmt::format("the path '{}' leaves the workspace. Move {} to a folder above "
                                 "it, or list its files under `inputs`",
                                 entry.path->text, kRegistryFile));
  }
  return *real;
}

void apply_commands(const RegistryEntry& entry, bool discover, const DefaultTest& default_test,
                    Project& project) {
  if (entry.test) {
    project.tests.clear();
    project.unrun.clear();
    project.own_tests.clear();
    project.left_to.clear();
    project.lacks_command = false;
    if (!entry.test->text.empty()) project.tests.push_back({entry.test->text, project.path});
    if (!discover) project.build.reset();
  } else if (entry.type && project.tests.empty() && project.own_tests.empty()) {
    project.tests.push_back(default_test(entry.type->text, project.path));
    project.lacks_command = false;
  }
  if (!discover) project.lacks_command = false;
  if (!entry.build) return;
  project.build.reset();
  project.build_is_guessed = false;
  if (!entry.build->text.empty()) project.build = Command{entry.build->text, project.path};
}

// Without discovery, the members that a root's run was narrowed to leave out may be no projects.
void widen_commands(const std::vector<const Package*>& packages, Project& project) {
  project.tests.clear();
  for (const Package* package : packages) {
    if (const auto& first = package->whole_test ? package->whole_test : package->test)
      add_command(project.tests, *first);
    for (const auto& test : package->more_tests) add_command(project.tests, test);
  }
}

void apply_settings(const Registry& registry, std::vector<const Package*> packages,
                    const SuiteRoots& roots, const DefaultTest& default_test, Draft& draft) {
  Project& project = draft.project;
  const RegistryEntry* own = draft.entry;
  if (own != nullptr && own->type && !contains(project.types, own->type->text))
    project.types.push_back(own->type->text);
  draft.settings = settings_of(registry, project, own);
  const RegistryEntry& settings = draft.settings;
  if (settings.type) {
    // The type says which of the folder's suites is meant.
    std::erase_if(packages, [&](const Package* each) { return each->type != settings.type->text; });
    project.tests = merge_packages(project.path, packages).tests;
    if (!contains(project.types, settings.type->text)) project.types.push_back(settings.type->text);
  }
  if (!registry.discover) widen_commands(packages, project);
  take_parts(packages, roots, project);
  apply_commands(settings, registry.discover, default_test, project);
  project.always = settings.always;
  project.cacheable = settings.cacheable;
  project.locks.insert(project.locks.end(), settings.locks.begin(), settings.locks.end());
  project.timeout = settings.timeout;
  project.retries = settings.retries;
  project.tracing = settings.tracing;
  project.quarantined = settings.quarantined;
  if (settings.outputs) project.build_outputs = outputs_in(project.path, *settings.outputs);
}

// Whether the table is for the discovered project at its path, and not for a second suite there.
// A table of another name with a command of its own could be either.
bool takes_over(const RegistryEntry& entry, const Project& discovered, std::string& doubt) {
  static const Pattern kind_of_check(
      R"((?i)(?:^|[^a-z0-9])(?:(?:es|style)?lint(?:er|ing|s)?|e2e|integration|smoke|acceptance)"
      R"(|type-?check|types|tsc|mypy|pyright|ruff|clippy|vet|fmt|format|prettier|bench(?:marks?)?)"
      R"(|fuzz|checks?|audit|doctests?|playwright|cypress)(?:$|[^a-z0-9]))");
  if (entry.replaces) return *entry.replaces;
  const std::string& name = entry.name.text;
  const auto is_its_name = [&](std::string_view own) {
    return name == own || name == path::name(own);
  };
  const bool changes_tests = entry.test && !entry.test->text.empty() && !discovered.tests.empty() &&
                             entry.test->text != one_line(discovered.tests, discovered.path);
  if (!changes_tests || is_its_name(discovered.name) || is_its_name(path::display(discovered.path)))
    return true;
  if (kind_of_check.found_in(name) && !kind_of_check.found_in(discovered.name)) return false;
  doubt = fmt::format(
      "{}:{}: '{}' takes the place of the project '{}', so `{}` no longer runs. Add `replace = "
      "false` to run both, or `replace = true` if that is meant.",
      kRegistryFile, entry.name.line, name, discovered.name,
      one_line(discovered.tests, discovered.path));
  return true;
}

}  // namespace

std::vector<Draft> draft_projects(const PackagesByFolder& packages, const Registry& registry,
                                  const FileTree& tree, const DefaultTest& default_test,
                                  Strings& warnings) {
  const auto packages_at = [&](const RepoPath& folder, bool only_projects) {
    const auto found = packages.find(folder);
    auto here = found == packages.end() ? std::vector<const Package*>() : found->second;
    std::erase_if(here, [&](const Package* each) { return only_projects && !each->is_project; });
    return here;
  };
  std::vector<Draft> drafts;
  for (const auto& [folder, all] : packages) {
    const auto here = packages_at(RepoPath(folder), true);
    if (registry.discover && !here.empty()) drafts.push_back({merge_packages(folder, here)});
  }
  make_names_unique(drafts);

  std::vector<Draft> listed;
  // By folder: why it is unclear that the project there was meant to go; empty if it is clear.
  std::map<RepoPath, std::string> replaced;
  for (const auto& entry : registry.entries) {
    const RepoPath folder = folder_of(entry, drafts, tree);
    Draft draft{merge_packages(folder, packages_at(folder, false)), &entry};
    draft.discovered_name = std::exchange(draft.project.name, entry.name.text);
    listed.push_back(std::move(draft));
    const auto there = std::ranges::lower_bound(
        drafts, folder, {}, [](const Draft& each) -> const RepoPath& { return each.project.path; });
    if (there == drafts.end() || there->project.path != folder) continue;
    if (std::string doubt; takes_over(entry, there->project, doubt)) {
      if (!replaced.emplace(folder, doubt).second && doubt.empty()) replaced[folder].clear();
    }
  }
  for (const auto& [folder, doubt] : replaced) {
    if (!doubt.empty()) warnings.push_back(doubt);
  }
  std::erase_if(drafts, [&](const Draft& each) { return replaced.contains(each.project.path); });
  std::move(listed.begin(), listed.end(), std::back_inserter(drafts));
  std::stable_sort(drafts.begin(), drafts.end(), [](const Draft& left, const Draft& right) {
    return left.project.path < right.project.path;
  });
  make_names_unique(drafts);
  const SuiteRoots roots = roots_in_force(packages, registry, drafts);
  for (auto& draft : drafts) {
    apply_settings(registry, packages_at(draft.project.path, draft.entry == nullptr), roots,
                   default_test, draft);
  }
  apply_declared_runs(registry, tree, drafts);
  return drafts;
}

}  // namespace testwake::graph
