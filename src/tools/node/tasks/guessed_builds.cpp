// Which discovered builds the repository's own way of testing does not run first.
#include "../guessed_builds.hpp"

#include "../../common/discovery/task_runners.hpp"
#include "../../common/suite/steps.hpp"
#include "../scripts.hpp"
#include "source.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::node {
namespace {

class BuildGuesser {
 public:
  BuildGuesser(const FileTree& tree, Members members)
      : tree_(tree),
        tasks_(tree, std::move(members)),
        members_(tasks_.members()),
        turbo_(tasks_.turbo()),
        nx_(tasks_.nx()) {}

  // Whether testing the folder may first build what lies in it.
  bool may_build_within(const RepoPath& root) const {
    if (test_task_line(tree_, root)) return true;
    const auto found = members_.find(root);
    if (found == members_.end()) return false;
    Strings names{"test"};
    if (may_build(found->second, names)) return true;
    // A root's own runner starts no member's script.
    const bool starts_members =
        !scripts_of(root).has("test") || tasks_.hands_work_on(found->second, "test");
    for (const auto& [folder, member] : members_) {
      if (!starts_members) break;
      if (folder != root && !contains(member.listed_by, root)) continue;
      Strings own = names;
      // Without a root's `test`, each member's own scripts are the suite.
      if (!scripts_of(root).has("test"))
        std::ranges::move(test_scripts(scripts_of(folder)), std::back_inserter(own));
      for (const auto& name : own) {
        if (has_order(folder, name) || (folder != root && reaches_siblings(member, name)))
          return true;
      }
    }
    return false;
  }

 private:
  const Node& scripts_of(const RepoPath& folder) const {
    static const Node none;
    const auto member = members_.find(folder);
    return member == members_.end() ? none : member->second.manifest["scripts"];
  }

  bool has_order(const RepoPath& folder, const std::string& name) const {
    const auto ordered = turbo_.find(folder, name);
    if (ordered && !ordered->after->empty()) return true;
    const auto project = nx_.projects().find(folder);
    if (project == nx_.projects().end()) return false;
    const auto links = nx_.links(project->second, name);
    const auto target = nx_.find(folder, name);
    const bool is_plugins = target->command && !project->second.targets[name].has("executor");
    return links ? !links->empty() : is_plugins;
  }

  bool reaches_siblings(const Member& member, const std::string& name) const {
    static const Pattern outside(R"(\.\.(?:/|$| )|\btsc (?:.* )?(?:-b|--build)\b)");
    const Strings commands = tasks_.commands_in(member, name);
    return std::ranges::any_of(commands, [](const std::string& command) {
      return is_delegation(command) || (outside.found_in(command) && !starts_runner(command));
    });
  }

  // True unless its tests are known to start nothing but runners, and members' test scripts, whose
  // names go into `started`.
  bool may_build(const Member& member, Strings& started) const {
    if (!member.manifest.problem.empty()) return true;
    const Node& scripts = member.manifest["scripts"];
    for (const auto& name : test_scripts(scripts)) {
      if (!tasks_.hands_work_on(member, name)) {
        if (!only_runs_tests(scripts, with_hooks(tree_, member.installation, scripts, name)))
          return true;
        continue;
      }
      const auto steps = StepReader{tree_, {&tasks_}}.read(RepoPath(member.manifest.folder()),
                                                           run_line(member.installation, name));
      if (!steps) return true;
      for (const auto& step : *steps) {
        if (!step.fan_out) return true;
        for (const auto& each : step.fan_out->names) {
          if (!each.starts_with("test") || text::has(each, "build")) return true;
          started.push_back(each);
        }
      }
    }
    // An installation that builds comes before every test.
    const Strings installing = commands_of(scripts, {"prepare", "postinstall", "install"});
    return std::ranges::any_of(installing, [&](const std::string& command) {
      return is_delegation(command) || text::has(command, "build") ||
             contains(commands_of(scripts, {"build"}), command);
    });
  }

  const FileTree& tree_;
  NodeTasks tasks_;
  const Members& members_;
  const Turbo& turbo_;
  const Nx& nx_;
};

}  // namespace

void mark_guessed_builds(const FileTree& tree, Members members, std::vector<Package>& packages) {
  try {
    const BuildGuesser guesser(tree, std::move(members));
    std::map<RepoPath, bool> builds_by_root;
    for (auto& package : packages) {
      if (!package.build) continue;
      bool is_declared = false;
      // A Makefile or a manifest anywhere above may be what tests it.
      auto places = path::ancestors(package.path);
      places.push_back(package.path);
      for (const auto place : places) {
        const auto [known, is_new] = builds_by_root.try_emplace(RepoPath(place));
        if (is_new) known->second = guesser.may_build_within(known->first);
        is_declared = is_declared || known->second;
      }
      package.build_is_guessed = !is_declared;
    }
  } catch (const Error&) {
    // With a broken turbo.json or nx.json it is in doubt, and every build runs.
    for (auto& package : packages) package.build_is_guessed = false;
  }
}

}  // namespace testwake::tools::node
