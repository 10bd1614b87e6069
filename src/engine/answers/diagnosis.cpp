#include "testwake/engine/diagnosis.hpp"

#include <fmt/core.h>

#include "testwake/base/error.hpp"
#include "testwake/engine/replaying.hpp"
#include "testwake/fingerprint/toolchains.hpp"

namespace testwake::engine {
namespace {

constexpr size_t kMostNamed = 5;

Finding missing_commands(const Workspace& workspace) {
  Finding finding{
      "missing-command",
      true,
      "Projects with test files and no command",
      {},
      "Give each a `test` in registry.toml, or `test = false`. `testwake init` writes the tables."};
  for (const auto& project : workspace.projects) {
    if (project.lacks_command) {
      finding.details.push_back(fmt::format("{} ({})", project.name, path::display(project.path)));
    }
  }
  const auto has_tests = [](const Project& each) { return !each.tests.empty(); };
  if (finding.details.empty() &&
      std::none_of(workspace.projects.begin(), workspace.projects.end(), has_tests)) {
    finding.title = "Nothing to test";
    finding.details.emplace_back("no project has a test command");
    finding.cure = "Describe one in registry.toml. `testwake init` writes an example.";
  }
  return finding;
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

Finding missing_toolchains(const Session& session) {
  fingerprint::DiskDigests digests(session.state());
  fingerprint::Toolchains toolchains(session.place.root, session.place.checkout.top, session.tree(),
                                     session.environment, digests);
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

Finding unusable_base(const Session& session) {
  Finding finding{"no-base",
                  true,
                  "No usable base",
                  {},
                  "Until there is one, every run selects every project."};
  try {
    session.base.get();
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

Finding full_run_causes(const Session& session, unsigned commits) {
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
    const Replay replay = replay_history(session.place, from_head, session.environment, commits);
    finding.title = fmt::format("Files that selected everything, in {} of the last {}",
                                replay.full_runs(), text::count(replay.commits.size(), "commit"));
    for (const auto& [cause, count] : replay.causes()) {
      if (finding.details.size() == kMostCauses) break;
      // A project's own file is rightly an input, and ignoring it would hide real changes.
      if (session.graph.holder_of(cause)) continue;
      finding.details.push_back(fmt::format("{} ({})", cause, text::count(count, "commit")));
    }
  } catch (const Error&) {
    // Without history there is no base either, and that finding gives the cause.
    finding.details.clear();
  }
  return finding;
}

}  // namespace

std::vector<Finding> diagnose(const Session& session, unsigned commits) {
  const Workspace& workspace = *session.workspace;
  std::vector<Finding> findings{missing_commands(workspace),      unreadable_manifests(workspace),
                                missing_toolchains(session),      unusable_base(session),
                                shallow_clone(session),           undeclared_edges(workspace),
                                full_run_causes(session, commits)};
  std::erase_if(findings, [](const Finding& each) { return each.details.empty(); });
  return findings;
}

}  // namespace testwake::engine
