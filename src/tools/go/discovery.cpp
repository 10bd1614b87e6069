// Go modules and workspaces.
#include <set>
#include <unordered_set>

#include "../common/discovery/links.hpp"
#include "../common/discovery/manifest.hpp"
#include "../common/discovery/survey.hpp"
#include "build_tags.hpp"
#include "mod_file.hpp"
#include "parts.hpp"
#include "testwake/base/parallel.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::go {
namespace {

// The folders that stand in for module paths.
using Sources = std::unordered_multimap<std::string, RepoPath>;

struct Work {
  ModFile file;
  std::unordered_set<RepoPath> used;
  Sources sources;
};

// The go command passes over these in `./...`.
bool is_skipped(std::string_view relative) {
  const auto steps = text::split(relative, '/');
  return std::any_of(steps.begin(), steps.end(), [](std::string_view step) {
    return step.starts_with('_') || step.starts_with('.') || step == "testdata";
  });
}

bool is_certainly_built(const FileTree& tree, const FileEntry& file) {
  static const Pattern constraint(R"((?m)^// ?(?:go:build|\+build) )");
  static const Pattern platform(R"(_(?:windows|darwin|linux|js|wasm|\w+bsd)(?:_\w+)?\.go$)");
  return !platform.found_in(file.path) &&
         !constraint.found_in(read_source(tree, file).value_or(""));
}

// `go test` fails if no package matches, as in a module that only pins tools. `unsafe` is a
// standard package with no tests, so naming it changes nothing else.
std::string test_line(const FileTree& tree, const Files& sources) {
  const bool has_package = std::any_of(sources.begin(), sources.end(), [&](const FileEntry* file) {
    return is_certainly_built(tree, *file);
  });
  return has_package ? "go test ./..." : "go test ./... unsafe";
}

std::vector<RepoPath> held_by_root(const FileTree& tree, const Files& sources) {
  std::unordered_set<std::string_view> folders;
  for (const auto* file : sources) folders.insert(path::parent(file->path));
  std::vector<RepoPath> held;
  if (folders.erase("") > 0 && tree.has_folder("testdata")) held.emplace_back("testdata");
  for (const auto* file : sources) {
    if (path::parent(file->path).empty()) held.emplace_back(file->path);
  }
  for (const auto folder : folders) {
    const auto above = path::ancestors(folder);
    const auto is_held = [&](std::string_view step) { return folders.contains(step); };
    if (std::none_of(above.begin(), above.end(), is_held)) held.emplace_back(folder);
  }
  sort_unique(held);
  return held;
}

class Discovery {
 public:
  explicit Discovery(const Survey& survey) : survey_(survey) {
    const auto paths = survey.folders_with({"go.mod"});
    modules_.resize(paths.size());
    parallel_for(paths.size(), [&](size_t at) {
      modules_[at] = read_mod_file(survey.tree(), paths[at], "go.mod");
    });
    index_ = FolderIndex(modules_, &ModFile::folder);
    for (const auto& folder : survey.folders_with({"go.work"})) add_work(folder);
    work_index_ = FolderIndex(works_, [](const Work& work) { return work.file.folder; });
    for (const auto& module : modules_) {
      if (!survey.is_incidental(module.folder)) everywhere_.emplace(module.module, module.folder);
    }
  }

  std::vector<Package> run() const {
    auto sources = survey_.files_by_folder(
        index_, [](std::string_view file) { return file.ends_with(".go"); });
    std::vector<Package> packages(modules_.size());
    parallel_for(modules_.size(),
                 [&](size_t at) { packages[at] = describe(modules_[at], std::move(sources[at])); });
    return packages;
  }

 private:
  void add_work(const RepoPath& folder) {
    Work work{read_mod_file(survey_.tree(), folder, "go.work")};
    std::set<std::pair<std::string, RepoPath>> replaced;
    const auto add_replacements = [&](const ModFile& file) {
      for (const auto& each : file.replacements) {
        if (replaced.emplace(each.module, each.folder).second)
          work.sources.emplace(each.module, each.folder);
      }
    };
    for (const auto& used : work.file.uses) {
      const auto at = index_.at(used);
      if (!at || !work.used.insert(used).second) continue;
      replaced.emplace(modules_[*at].module, used);
      work.sources.emplace(modules_[*at].module, used);
      // In a workspace, each module's replacements apply to all.
      add_replacements(modules_[*at]);
    }
    add_replacements(work.file);
    works_.push_back(std::move(work));
  }

  Package describe(const ModFile& module, Files sources) const {
    const size_t prefix = module.folder.empty() ? 0 : module.folder.size() + 1;
    std::erase_if(sources, [&](const FileEntry* file) {
      const auto relative = file->path.substr(prefix);
      return is_skipped(relative) || relative.starts_with("vendor/");
    });
    const bool has_tests = std::any_of(sources.begin(), sources.end(), [](const FileEntry* file) {
      return file->path.ends_with("_test.go");
    });
    Package package{.path = module.folder,
                    .name = module.module,
                    .manifest = path::join(module.folder, "go.mod"),
                    .test = Command{test_line(survey_.tree(), sources), module.folder},
                    .has_test_files = has_tests,
                    .fences_nested = true,
                    .problem = module.problem};
    if (module.folder.empty()) package.holds = held_by_root(survey_.tree(), sources);
    for (const auto& tagged : tagged_tests(survey_.tree(), sources))
      package.unrun.push_back({{tagged.command(), module.folder}, tagged.origin});
    place(package, *package.test);
    link_requirements(package, module);
    share_versions(package, module);
    return package;
  }

  void place(Package& package, Command& test) const {
    const bool stands_alone = survey_.stands_alone(package.path, package.has_test_files) &&
                              (package.has_test_files || !is_skipped(package.path));
    const Work* work = work_above(package.path);
    package.is_project = stands_alone;
    if (work == nullptr) return;
    if (work->used.contains(package.path)) {
      package.is_project = !survey_.is_incidental(work->file.folder);
    } else if (work->file.problem.empty()) {
      // The list says what is developed together, but go still tests a module outside it.
      package.is_project = stands_alone && package.has_test_files;
      test.line.insert(0, "GOWORK=off ");
      for (auto& unrun : package.unrun) unrun.command.line.insert(0, "GOWORK=off ");
    }
    keep_first(package.problem, work->file.problem);
  }

  const Work* work_above(const RepoPath& folder) const {
    const auto at = work_index_.nearest(folder);
    return at ? &works_[*at] : nullptr;
  }

  // Many repositories keep go.work out of git, and then it may use any of their modules.
  const Sources* shared_sources(const RepoPath& folder) const {
    if (const Work* work = work_above(folder)) {
      return work->used.contains(folder) ? &work->sources : nullptr;
    }
    return work_is_ignored_ ? &everywhere_ : nullptr;
  }

  // A workspace builds with the highest version of an outside module that any member leads to.
  void share_versions(Package& package, const ModFile& module) const {
    const Work* work = work_above(module.folder);
    if (work == nullptr || !work->used.contains(module.folder)) return;
    for (const auto& requirement : module.requirements) {
      if (work->sources.contains(requirement.module)) continue;
      const RepoPath manifests = path::join(without_wildcards(work->file.folder), "**/go.mod");
      return package.references.push_back(
          {.path = manifests, .origin = requirement.origin, .is_glob = true});
    }
  }

  void link_requirements(Package& package, const ModFile& module) const {
    const Sources* shared = shared_sources(module.folder);
    std::unordered_set<std::string_view> required;
    for (const auto& requirement : module.requirements) {
      if (!required.insert(requirement.module).second || shared == nullptr) continue;
      const auto [first, last] = shared->equal_range(requirement.module);
      for (auto source = first; source != last; ++source) {
        package.links.push_back({source->second, requirement.origin});
      }
    }
    std::vector<const Replacement*> unnamed;
    for (const auto& replacement : module.replacements) {
      if (required.contains(replacement.module)) {
        package.links.push_back({replacement.folder, replacement.origin});
      } else {
        unnamed.push_back(&replacement);
      }
    }
    if (!module.lists_indirect && module.requirements.size() > package.links.size()) {
      // A module that is not in the repository may require any of them.
      for (const auto* other : unnamed) package.links.push_back({other->folder, other->origin});
    } else if (!unnamed.empty()) {
      link_indirect(package, unnamed);
    }
  }

  // Only the main module's replacements count, so they also decide for what its dependencies need.
  void link_indirect(Package& package, const std::vector<const Replacement*>& unnamed) const {
    std::unordered_multimap<std::string_view, const Replacement*> waiting;
    for (const auto* replacement : unnamed) waiting.emplace(replacement->module, replacement);
    for (size_t next = 0; next < package.links.size() && !waiting.empty(); ++next) {
      const auto at = index_.at(package.links[next].target);
      if (!at) continue;
      for (const auto& requirement : modules_[*at].requirements) {
        const auto [first, last] = waiting.equal_range(requirement.module);
        for (auto found = first; found != last; ++found) {
          package.links.push_back({found->second->folder, found->second->origin});
        }
        waiting.erase(first, last);
      }
    }
  }

  const Survey& survey_;
  bool work_is_ignored_ = survey_.tree().is_git_ignored("go.work");
  std::vector<ModFile> modules_;
  FolderIndex index_;
  std::vector<Work> works_;
  FolderIndex work_index_;
  Sources everywhere_;
};

}  // namespace

Ecosystem ecosystem() {
  return {
      .names = {"go", "golang"},
      .markers = {"go.mod", "go.work"},
      .discover = [](const Survey& survey) { return Discovery(survey).run(); },
      .default_test = [](const FileTree&, const RepoPath&) -> std::string {
        return "go test ./...";
      },
      .test_signs =
          R"((?i)\bgo(?:_?(?:cmd|bin))?[)}"]*\s+(?:-C[\s=]\S+\s+)?test\b|\b(?:gotestsum|ginkgo)\b|\$[({]go_?test\b)",
      .split_run = split_run};
}

}  // namespace testwake::tools::go
