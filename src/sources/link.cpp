#include "testwake/sources/link.hpp"

#include <fmt/format.h>

#include "lex/lex.hpp"
#include "project_walk.hpp"
#include "testwake/base/parallel.hpp"

namespace testwake::sources {
namespace {

using Files = std::vector<const FileEntry*>;

std::vector<Files> files_by_project(const FileTree& tree, const ProjectIndex& index, size_t count) {
  std::vector<Files> files(count);
  std::optional<std::string_view> folder;
  std::span<const size_t> holders;
  for (const auto& file : tree.files()) {
    if (const auto parent = path::parent(file.path); parent != folder) {
      folder = parent;
      holders = index.around(parent);
    }
    for (const size_t holder : holders) files[holder].push_back(&file);
  }
  return files;
}

// Where each project's commands were written.
class CommandOrigins {
 public:
  CommandOrigins(const std::vector<Package>& packages, const Registry& registry) {
    for (const auto& package : packages) manifests_.emplace(package.path, package.manifest);
    for (const auto& entry : registry.entries) entries_.emplace(entry.name.text, &entry);
  }

  std::vector<LexedCommand> lex_commands(const Project& project) const {
    std::vector<LexedCommand> commands;
    const auto add = [&](const Command& command, Use use, Field field) {
      const Origin origin = origin_of(project, field);
      commands.push_back(
          {lex_command(command.line, use, origin.line), command.folder, origin.file});
    };
    if (project.build) add(*project.build, Use::Settings, &RegistryEntry::build);
    for (const auto& test : project.tests) {
      // A root's target for one member stays in that member, whatever its other recipes name.
      const bool is_roots_target =
          !test.membership && test.folder != project.path && test.line.starts_with("make ");
      if (!is_roots_target) add(test, Use::Tests, &RegistryEntry::test);
    }
    return commands;
  }

 private:
  using Field = std::optional<Written> RegistryEntry::*;

  Origin origin_of(const Project& project, Field field) const {
    if (const auto entry = entries_.find(project.name); entry != entries_.end()) {
      if (const auto& written = entry->second->*field)
        return {RepoPath(kRegistryFile), written->line};
    }
    const auto manifest = manifests_.find(project.path);
    return {RepoPath(manifest == manifests_.end() ? kRegistryFile : manifest->second)};
  }

  std::unordered_map<std::string_view, std::string_view> manifests_;
  std::unordered_map<std::string_view, const RegistryEntry*> entries_;
};

// go.mod does not say which requirements are for tests, but the imports do.
void narrow_go_requirements(Project& project, const Findings& findings) {
  if (project.types != Strings{"go"}) return;
  std::unordered_map<size_t, bool> only_tests;
  for (const Edge& found : findings.edges) {
    only_tests.try_emplace(found.project, true).first->second &= found.test_only;
  }
  for (Edge& edge : project.edges) {
    const auto use = only_tests.find(edge.project);
    if (use != only_tests.end() && use->second && path::name(edge.origin.file) == "go.mod") {
      edge.test_only = true;
    }
  }
}

void apply(Findings findings, size_t at, Workspace& workspace) {
  Project& project = workspace.projects[at];
  project.imports = std::move(findings.imports);
  if (findings.unreadable.empty()) {
    narrow_go_requirements(project, findings);
    project.test_only_files = std::move(findings.test_only_files);
  } else {
    const auto& [file, cause] = findings.unreadable.front();
    workspace.warnings.push_back(
        fmt::format("{}{}. Until it can be read, {} is taken to import every project.",
                    cause.starts_with(file) ? "" : file + ": ", cause, project.name));
    for (size_t other = 0; other < workspace.projects.size(); ++other) {
      findings.edges.push_back(
          {.project = other, .origin = {file}, .uses_tests = true, .declared = false});
    }
  }
  std::move(findings.edges.begin(), findings.edges.end(), std::back_inserter(project.edges));
  std::move(findings.references.begin(), findings.references.end(),
            std::back_inserter(project.references));
}

}  // namespace

void link(Workspace& workspace, const std::vector<Package>& packages, const Registry& registry,
          const FileTree& tree, ScanCache& cache) {
  const auto& projects = workspace.projects;
  const ScannedTree sources(tree, cache);
  const Resolver resolver(workspace, packages, sources);
  const Surroundings surroundings{workspace, sources, resolver, GlobSet(workspace.ignore),
                                  std::vector<TestConventions>(projects.begin(), projects.end())};
  const auto files = files_by_project(tree, resolver.index(), projects.size());
  const CommandOrigins origins(packages, registry);
  std::vector<Findings> findings(projects.size());
  parallel_for(projects.size(), [&](size_t at) {
    findings[at] = ProjectWalk(surroundings, at).run(files[at], origins.lex_commands(projects[at]));
  });
  for (size_t at = 0; at < projects.size(); ++at) apply(std::move(findings[at]), at, workspace);
}

}  // namespace testwake::sources
