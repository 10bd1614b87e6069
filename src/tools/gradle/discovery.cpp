// Gradle builds: which modules are projects, and how each is tested.
#include <fmt/format.h>

#include <utility>

#include "../common/discovery/literal_call.hpp"
#include "../common/discovery/manifest.hpp"
#include "../common/discovery/survey.hpp"
#include "builds.hpp"
#include "parts.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/model/limits.hpp"

namespace testwake::tools::gradle {
namespace {

std::string invocation(const FileTree& tree, std::string_view folder) {
  return wrapper_or(tree, folder, "gradlew", "gradle") + " --continue";
}

Command check_in(const Batch& run, const Module& module) {
  const std::string task = shell::quote((module.path == ":" ? "" : module.path) + ":check");
  return {run.line_for({task}), run.folder, Membership{run, task, module.path}};
}

// `check` runs the tests under every plugin. `test` is missing or empty under some.
Command command_for(const FileTree& tree, const Settings& settings, const Module& module) {
  // Started in a module's folder, Gradle finds the module whatever its name.
  if (module.is_guessed) return {invocation(tree, module.folder) + " check", module.folder};
  return check_in({"gradle", settings.folder, invocation(tree, settings.folder) + " {members}"},
                  module);
}

class Discovery {
 public:
  explicit Discovery(const Survey& survey)
      : survey_(survey), tree_(survey.tree()), scripts_(tree_) {}

  std::vector<Package> run() && {
    find_builds();
    for (size_t at = 0; at < builds_.size(); ++at) gather_composite(at);
    FolderIndex projects;
    for (auto& build : builds_) {
      describe(build);
      for (const auto& package : build.packages) {
        if (package.is_project) projects.add(package.path);
      }
    }
    link_builds(tree_, scripts_, builds_, index_, projects);
    std::vector<Package> packages;
    for (auto& build : builds_) {
      for (size_t at = 0; at < build.packages.size(); ++at) {
        const bool only_groups =
            !build.packages[at].is_project && build.settings.modules[at].scripts.empty();
        if (!only_groups) packages.push_back(std::move(build.packages[at]));
      }
    }
    return packages;
  }

 private:
  void find_builds() {
    auto roots = survey_.folders_with({"settings.gradle", "settings.gradle.kts"});
    const auto scripted = survey_.folders_with({"build.gradle", "build.gradle.kts"});
    for (const auto& folder : scripted) {
      if (path::name(folder) == "buildSrc" && !has_settings(tree_, folder)) roots.push_back(folder);
    }
    for (const auto& folder : roots) index_.add(folder);
    std::set<RepoPath> claimed;
    for (const auto& folder : roots) {
      builds_.push_back({read_settings(tree_, folder, index_)});
      for (const auto& module : builds_.back().settings.modules) claimed.insert(module.folder);
      for (const auto& inclusion : builds_.back().settings.inclusions)
        included_.insert(inclusion.folder);
    }
    // Gradle refuses to run in a folder that the settings above it leave out.
    const FolderIndex settled = index_;
    for (const auto& folder : scripted) {
      if (claimed.contains(folder) || (settled.nearest(folder) && !included_.contains(folder)))
        continue;
      index_.add(folder);
      builds_.push_back({read_settings(tree_, folder, index_)});
    }
  }

  void gather_composite(size_t at) {
    Build& build = builds_[at];
    build.composite = {at};
    std::vector<size_t> level{at};
    for (size_t depth = 0; !level.empty(); ++depth) {
      if (depth > kDeepestScript) {
        return keep_first(build.settings.problem,
                          chain_too_long(path::display(build.settings.folder)));
      }
      for (const size_t member : std::exchange(level, {})) {
        builds_[member].includers.push_back(at);
        for (const auto& inclusion : builds_[member].settings.inclusions) {
          const auto other = index_.at(inclusion.folder);
          if (other && build.composite.insert(*other).second) level.push_back(*other);
        }
      }
    }
  }

  bool has_tests(const Module& module) const {
    static const Pattern source_set(R"(^/(?:test|\w+Test)\w*/)");
    const RepoPath sources = path::join(module.folder, "src");
    const auto files = tree_.under(sources);
    return std::any_of(files.begin(), files.end(), [&](const FileEntry* file) {
      return source_set.found_in(file->path.substr(sources.size()));
    });
  }

  bool is_live(const Settings& settings) const {
    const RepoPath& folder = settings.folder;
    const bool is_tested = std::any_of(settings.modules.begin(), settings.modules.end(),
                                       [&](const Module& each) { return has_tests(each); });
    if (path::name(folder) == "buildSrc") return is_tested && !survey_.is_incidental(folder);
    // A Flutter or React Native app's shell builds only through its own tool.
    const auto above = path::parent(folder);
    if (path::name(folder) == "android" && !is_tested &&
        (survey_.has(above, "pubspec.yaml") || survey_.has(above, "package.json"))) {
      return false;
    }
    // Inside a Maven build, one with no tests is a sample or a shell that Maven never starts.
    if (!is_tested && !folder.empty() && !included_.contains(folder) &&
        file_above(tree_, above, "pom.xml")) {
      return false;
    }
    static const Pattern resources(R"((?:^|/)src/\w+/(?:resources|projects|fixtures)/)");
    return !resources.found_in(folder) &&
           survey_.stands_alone(folder, is_tested || included_.contains(folder));
  }

  bool has_content(const Settings& settings, const Module& module, bool has_children) {
    if (module.is_guessed && survey_.is_incidental(module.folder)) return false;
    if (tree_.has_folder(path::join(module.folder, "src")) ||
        scripts_.any(module, &ScriptFacts::has_own_code)) {
      return true;
    }
    if (module.path == ":")
      return settings.modules.size() == 1 && (!module.scripts.empty() || !settings.problem.empty());
    return !module.scripts.empty() || !has_children;
  }

  void describe(Build& build) {
    const Settings& settings = build.settings;
    const bool live = is_live(settings);
    Strings locks;
    for (const size_t member : build.composite)
      locks.push_back("gradle:" + builds_[member].settings.folder);
    std::string problem = settings.problem;
    for (const auto& file : settings.modules.front().scripts)
      keep_first(problem, scripts_[file].problem);
    std::set<std::string> paths;
    for (const auto& module : settings.modules) paths.insert(module.path);
    for (const auto& module : settings.modules) {
      const bool is_root = module.path == ":";
      const auto next = paths.lower_bound(module.path + ":");
      const bool has_children = next != paths.end() && next->starts_with(module.path + ":");
      build.packages.push_back(
          {.path = module.folder,
           .name = is_root ? settings.name : module.path.substr(1),
           .manifest = module.scripts.empty() ? module.folder : module.scripts.front(),
           .is_project = live && !path::leaves_root(module.folder) &&
                         has_content(settings, module, has_children),
           .test = command_for(tree_, settings, module),
           .has_test_files = has_tests(module),
           .references = shared_files(settings),
           .fences_nested = true,
           .holds = {"src"},
           .problem = problem});
      build.packages.back().locks = locks;
    }
  }

  // At the workspace's root these are inputs of everything already. Elsewhere a module may lie
  // outside the build's folder, and another project may hold that folder.
  std::vector<Reference> shared_files(const Settings& settings) const {
    if (settings.folder.empty() || settings.files.empty()) return {};
    std::vector<RepoPath> files = settings.files;
    const auto& root_scripts = settings.modules.front().scripts;
    files.insert(files.end(), root_scripts.begin(), root_scripts.end());
    for (const auto* name : {"gradle", "gradle.properties"})
      files.push_back(path::join(settings.folder, name));
    std::vector<Reference> references;
    references.reserve(files.size());
    for (auto& file : files) references.push_back({std::move(file), {settings.files.front()}});
    return references;
  }

  const Survey& survey_;
  const FileTree& tree_;
  Scripts scripts_;
  std::vector<Build> builds_;
  // Parallel to builds_.
  FolderIndex index_;
  std::set<RepoPath> included_;
};

// A task's bare name means that task in each module that has it, which only Gradle knows. So a run
// is divided only in a build of one module, or for `check`, which the init script gives to all.
std::optional<RunParts> split_run(const FileTree& tree, const Command& command,
                                  std::vector<Package>& packages) {
  static const Pattern program(R"(^(?:gradle|\./gradlew)$)");
  static const Pattern option(
      R"(^(?:-[qis]|-[DP].+|--(?:quiet|info|stacktrace|offline|parallel|continue|(?:no-)?daemon|console=plain))$)");
  auto call = LiteralCall::read(command.line);
  if (!call || !program.found_in(call->words.front())) return std::nullopt;
  Strings& words = call->words;
  const auto task = std::ranges::find_if(
      words, [](const std::string& word) { return word == "test" || word == "check"; });
  if (task == words.end()) return std::nullopt;
  const bool is_check = *task == "check";
  words.erase(task);
  if (!std::all_of(words.begin() + 1, words.end(),
                   [](const std::string& word) { return option.found_in(word); }))
    return std::nullopt;
  if (!contains(words, "--continue")) words.emplace_back("--continue");
  const Batch run{
      "gradle", command.folder,
      fmt::format("{}{} {{members}}", call->variables, text::trim(as_arguments(words)))};
  FolderIndex builds;
  builds.add(command.folder);
  const Settings settings = read_settings(tree, command.folder, builds);
  std::map<RepoPath, size_t> projects;
  for (size_t at = 0; at < packages.size(); ++at) {
    if (packages[at].type == "gradle" && packages[at].is_project)
      projects.emplace(packages[at].path, at);
  }
  if (!settings.problem.empty() || (settings.files.empty() && !command.folder.empty()))
    return std::nullopt;
  RunParts parts;
  for (const Module& module : settings.modules) {
    const auto project = projects.find(module.folder);
    if (project == projects.end() && module.scripts.empty()) continue;
    if (project == projects.end() || module.is_guessed) return std::nullopt;
    parts[project->second] = {settings.modules.size() == 1 ? command : check_in(run, module)};
  }
  if (parts.empty() || (!is_check && settings.modules.size() > 1)) return std::nullopt;
  return parts;
}

}  // namespace

Ecosystem ecosystem() {
  return {
      .names = {"gradle"},
      .markers = {"settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"},
      .discover = [](const Survey& survey) { return Discovery(survey).run(); },
      .default_test = [](const FileTree& tree,
                         const RepoPath& folder) { return invocation(tree, folder) + " check"; },
      .test_signs = R"((?i)\bgradlew?\b[^\n;&|]*[\s:](?:\w*test\w*|check|build)(?:\s|$))",
      .split_run = split_run};
}

}  // namespace testwake::tools::gradle
