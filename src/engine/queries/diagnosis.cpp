#include "testwake/engine/diagnosis.hpp"

#include <fmt/format.h>

#include "testwake/base/error.hpp"
#include "testwake/engine/replaying.hpp"
#include "testwake/fingerprint/toolchains.hpp"
#include "testwake/fingerprint/unlisted_files.hpp"
#include "testwake/report/missing_commands.hpp"
#include "testwake/tools/discover.hpp"
#include "testwake/tools/uninstalled.hpp"
#include "testwake/trace/tool_state.hpp"
#include "unrun_findings.hpp"

namespace testwake::engine {
namespace {

constexpr size_t kMostNamed = 5;

bool matches_a_file(const Session& session, const RepoPath& pattern) {
  const FileTree& tree = session.tree();
  if (tree.has_file(pattern) || tree.has_folder(pattern)) return true;
  const bool is_glob = Glob::has_wildcard(pattern);
  const Glob glob(pattern);
  const auto is_covered = [&](const FileEntry& file) { return glob.covers(file.path); };
  if (is_glob && std::any_of(tree.files().begin(), tree.files().end(), is_covered)) return true;
  const auto unlisted = fingerprint::unlisted_files(session.place.root, tree, pattern, is_glob);
  return !unlisted || !unlisted->empty();
}

Finding missing_commands(const Session& session) {
  const Workspace& workspace = *session.workspace;
  Finding finding{"missing-command",
                  true,
                  "Projects with test files and no command",
                  {},
                  "Give each a `test` in registry.toml, or `test = false`."};
  report::RegistryEdit edit(session.place.registry.source);
  for (const auto& project : workspace.projects) {
    if (!project.lacks_command) continue;
    finding.details.push_back(fmt::format("{} ({})", report::ask_for_command(project, edit),
                                          path::display(project.path)));
  }
  finding.settings = text::join(edit.lines(), "\n");
  const auto has_tests = [](const Project& each) { return !each.tests.empty(); };
  if (finding.details.empty() && workspace.unknown_suites.empty() &&
      std::none_of(workspace.projects.begin(), workspace.projects.end(), has_tests)) {
    finding.title = "Nothing to test";
    finding.details.emplace_back("no project has a test command");
    finding.cure = "Describe one in registry.toml, as a table with its `path` and a `test`.";
  }
  return finding;
}

Finding unknown_toolchains(const Session& session) {
  report::RegistryEdit edit(session.place.registry.source);
  for (const auto& suite : session.workspace->unknown_suites)
    report::ask_for_command(*session.workspace, suite, edit);
  return {"unknown-toolchain",
          true,
          "Tests whose command testwake does not know",
          session.workspace->unknown_suites,
          "No run tests these. Give each folder a `test` in registry.toml, or `test = false`.",
          text::join(edit.lines(), "\n")};
}

Finding unreadable_manifests(const Workspace& workspace) {
  Finding finding{"unreadable-manifest",
                  true,
                  "Manifests that cannot be read",
                  {},
                  "Until they are mended, every change selects every project."};
  for (const auto& project : workspace.projects) {
    if (!project.problem.empty()) finding.details.push_back(project.problem);
  }
  sort_unique(finding.details);
  return finding;
}

Finding missing_toolchains(const Session& session, fingerprint::Toolchains& toolchains) {
  std::map<std::string, Strings> users;
  for (const auto& project : session.workspace->projects) {
    std::vector<Command> commands = project.tests;
    if (project.build) commands.push_back(*project.build);
    for (const auto& command : commands) {
      for (const auto& name : toolchains.missing_for(command)) users[name].push_back(project.name);
    }
  }
  Finding finding{"missing-toolchain",
                  true,
                  "Programs that are not on PATH",
                  {},
                  "Install them, or change the commands in registry.toml."};
  for (auto& [name, projects] : users) {
    sort_unique(projects);
    finding.details.push_back(
        fmt::format("{}, for {}", name, text::summarize(projects, kMostNamed)));
  }
  return finding;
}

Finding uninstalled_dependencies(const Session& session, fingerprint::Toolchains& toolchains) {
  const tools::Disk disk{session.place.root, session.place.checkout.top, session.tree(),
                         session.environment};
  return tools::uninstalled_dependencies(*session.workspace, disk, [&](const Project& project) {
    return toolchains.of(project.tests, project.types, false).package_folders;
  });
}

Finding unusable_base(const Session& session) {
  Finding finding{"no-base",
                  true,
                  "No usable base",
                  {},
                  "Until there is one, every run selects every project."};
  try {
    static_cast<void>(session.base.get());
  } catch (const Error& error) {
    finding.details.emplace_back(error.what());
  }
  return finding;
}

Finding shallow_clone(const Session& session) {
  Finding finding{"shallow-clone",
                  false,
                  "A shallow clone",
                  {},
                  "Run `git fetch --unshallow`, or check out with `fetch-depth: 0`."};
  const auto& repository = session.place.checkout.repository;
  if (repository && repository->is_shallow()) {
    finding.details.emplace_back(
        "a branch whose merge base lies beyond this history selects everything");
  }
  return finding;
}

Finding undeclared_edges(const Workspace& workspace) {
  Finding finding{"undeclared-edge",
                  false,
                  "Dependencies that no manifest declares",
                  {},
                  "testwake follows them anyway. Declare them, so that other tools do too."};
  for (const auto& project : workspace.projects) {
    for (const auto& edge : project.edges) {
      if (edge.declared) continue;
      finding.details.push_back(fmt::format("{} uses {} ({})", project.name,
                                            workspace.projects[edge.project].name,
                                            edge.origin.describe()));
    }
  }
  return finding;
}

Finding unlisted_projects(const Session& session) {
  Finding finding{
      "unlisted-project",
      false,
      "Projects that registry.toml leaves out",
      {},
      "Its tables replace discovery, so no run tests these. Turn it on to keep what is found."};
  if (session.place.registry.discover) return finding;
  report::RegistryEdit edit(session.place.registry.source);
  edit.set("discover", "true");
  finding.settings = text::join(edit.lines(), "\n");
  const ProjectIndex index(session.workspace->projects);
  for (const auto& package : tools::discover(session.tree())) {
    if (package.is_project && package.test && index.around(package.manifest).empty())
      finding.details.push_back(fmt::format("{} ({})", package.manifest, package.test->line));
  }
  return finding;
}

Finding unmatched_inputs(const Session& session) {
  Finding finding{"unmatched-input",
                  false,
                  "Inputs that match no file",
                  {},
                  "Unless they are made later, mend them: paths are from the workspace's root."};
  const auto check = [&](const Written& written) {
    const auto inside = session.tree().resolve("", written.text);
    if (written.text.starts_with('!') || !inside || matches_a_file(session, *inside)) return;
    finding.details.push_back(fmt::format("{} ({}:{})", written.text, kRegistryFile, written.line));
  };
  const Registry& registry = session.place.registry;
  for (const auto& glob : registry.shared) check({glob, registry.shared_line});
  for (const auto& entry : registry.entries) {
    for (const auto& input : entry.inputs) check(input);
  }
  return finding;
}

Finding full_run_causes(const Session& session, unsigned commits,
                        const ReplayProgress& on_progress) {
  constexpr size_t kMostCauses = 10;
  Finding finding{"full-run-cause",
                  false,
                  "",
                  {},
                  "If no test reads a file, list it under `ignore`. If only some do, list it under "
                  "their `inputs` too."};
  Request from_head = session.request;
  from_head.base.reset();
  try {
    const Replay replay =
        replay_history(session.place, from_head, session.environment, commits, on_progress);
    // Ignoring these would hide real changes.
    const auto is_input = [&](const std::string& file) {
      return session.graph.holder_of(file) || trace::is_toolchain_file(path::name(file));
    };
    size_t inputs = 0;
    for (const auto& group : replay.causes_by_folder(is_input)) {
      if (!group.is_input && finding.details.size() < kMostCauses)
        finding.details.push_back(
            fmt::format("{} ({})", group.place, text::count(group.commits, "commit")));
      inputs += group.is_input ? group.commits : 0;
    }
    finding.title = fmt::format(
        "Files that selected everything: {} of the last {} were full runs{}", replay.full_runs(),
        text::count(replay.commits.size(), "commit"),
        inputs == 0 ? ""
                    : fmt::format(", {} of them for manifests or projects' own files", inputs));
  } catch (const Error&) {
    // Without history there is no base either, and that finding gives the cause.
    finding.details.clear();
  }
  return finding;
}

}  // namespace

std::vector<Finding> diagnose(const Session& session, unsigned commits,
                              const ReplayProgress& on_progress) {
  const Workspace& workspace = *session.workspace;
  fingerprint::DiskDigests digests(session.state());
  fingerprint::Toolchains toolchains(session.place.root, session.place.checkout.top, session.tree(),
                                     session.environment, digests);
  std::vector<Finding> findings{missing_commands(session),
                                unknown_toolchains(session),
                                unreadable_manifests(workspace),
                                missing_toolchains(session, toolchains),
                                uninstalled_dependencies(session, toolchains),
                                unusable_base(session),
                                shallow_clone(session),
                                undeclared_edges(workspace),
                                unlisted_projects(session)};
  for (auto& finding : unrun_findings(session)) findings.push_back(std::move(finding));
  findings.push_back(unmatched_inputs(session));
  findings.push_back(full_run_causes(session, commits, on_progress));
  std::erase_if(findings, [](const Finding& each) { return each.details.empty(); });
  return findings;
}

}  // namespace testwake::engine
