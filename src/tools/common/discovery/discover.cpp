#include "testwake/tools/discover.hpp"

#include <fmt/core.h>

#include <tuple>
#include <unordered_set>

#include "../../tool.hpp"
#include "survey.hpp"
#include "task_runners.hpp"
#include "testwake/base/error.hpp"

namespace testwake::tools {
namespace {

const Ecosystem* find_ecosystem(std::string_view name) {
  const std::string wanted = text::lower(name);
  for (const Tool& tool : all_tools()) {
    if (contains(tool.ecosystem.names, wanted)) return &tool.ecosystem;
  }
  return nullptr;
}

// One link for each target, which is test-only if every mention is.
void merge_links(Package& package) {
  auto& links = package.links;
  std::erase_if(links, [&](const Link& link) { return link.target == package.path; });
  std::stable_sort(links.begin(), links.end(), [](const Link& left, const Link& right) {
    return std::tie(left.target, left.test_only) < std::tie(right.target, right.test_only);
  });
  for (size_t at = links.size(); at > 1; --at) {
    if (links[at - 2].target == links[at - 1].target)
      links[at - 2].uses_tests |= links[at - 1].uses_tests;
  }
  const auto same = [](const Link& left, const Link& right) { return left.target == right.target; };
  links.erase(std::unique(links.begin(), links.end(), same), links.end());
}

// A Makefile above other projects tends to test them all, and one that serves several ecosystems
// may test just one. There it is used only if there is no other command.
void prefer_makefiles(const FileTree& tree, std::vector<Package>& packages) {
  std::unordered_set<std::string_view> above_projects;
  std::unordered_map<std::string_view, int> suites;
  for (const auto& package : packages) {
    if (!package.is_project) continue;
    for (const auto folder : path::ancestors(package.path)) above_projects.insert(folder);
    if (package.test || package.has_test_files) ++suites[package.path];
  }
  std::unordered_set<std::string_view> served;
  for (auto& package : packages) {
    const bool is_suite = package.test || package.has_test_files;
    const bool is_alone =
        !above_projects.contains(package.path) && suites[package.path] == (is_suite ? 1 : 0);
    const bool wants_make = package.test ? is_alone && !find_ecosystem(package.type)->has_scripts
                                         : is_alone || package.has_test_files;
    if (!package.is_project || !wants_make) continue;
    const auto line = test_task_line(tree, package.path);
    if (!line) continue;
    if (served.insert(package.path).second) {
      // A Makefile cannot build the package as its workspace's run does, so that run stays.
      const auto* member =
          package.test && package.test->membership ? &*package.test->membership : nullptr;
      if (member != nullptr && member->run.folder != package.path &&
          companions_of(member->run.runner) != nullptr) {
        package.more_tests.insert(package.more_tests.begin(), *package.test);
      } else {
        package.more_tests.clear();
      }
      package.test = Command{*line, package.path};
    } else if (!package.test) {
      package.has_test_files = false;
    }
  }
}

}  // namespace

std::vector<Package> discover(const FileTree& tree) {
  std::vector<std::string_view> markers;
  for (const Tool& tool : all_tools()) {
    const Ecosystem& ecosystem = tool.ecosystem;
    markers.insert(markers.end(), ecosystem.markers.begin(), ecosystem.markers.end());
  }
  const Survey survey(tree, markers);
  std::vector<Package> packages;
  for (const Tool& tool : all_tools()) {
    if (tool.ecosystem.discover == nullptr) continue;
    for (auto& package : tool.ecosystem.discover(survey)) {
      package.type = tool.type();
      if (!package.is_project) package.problem.clear();
      // Only its tool can tell whether the workspace is broken, or just not understood.
      if (!package.problem.empty() && !package.test)
        package.test = Command{tool.ecosystem.default_test(tree, package.path), package.path};
      merge_links(package);
      packages.push_back(std::move(package));
    }
  }
  std::stable_sort(packages.begin(), packages.end(), [](const Package& left, const Package& right) {
    return left.path < right.path;
  });
  prefer_makefiles(tree, packages);
  return packages;
}

std::vector<Finding> diagnose(const Workspace& workspace, const FileTree& tree) {
  std::vector<Finding> findings;
  for (const Tool& tool : all_tools()) {
    if (tool.diagnose != nullptr) findings.push_back(tool.diagnose(workspace, tree));
  }
  return findings;
}

Strings type_names() {
  Strings names;
  for (const Tool& tool : all_tools()) {
    const Ecosystem& ecosystem = tool.ecosystem;
    names.insert(names.end(), ecosystem.names.begin(), ecosystem.names.end());
  }
  return names;
}

std::string canonical_type(std::string_view written) {
  const Ecosystem* ecosystem = find_ecosystem(written);
  return std::string(ecosystem == nullptr ? written : ecosystem->names.front());
}

Command default_test(std::string_view type, const FileTree& tree, const RepoPath& folder) {
  const Ecosystem* ecosystem = find_ecosystem(type);
  if (ecosystem == nullptr) {
    throw Error(fmt::format("unknown type '{}'.{}", type, text::suggestion(type, type_names())));
  }
  for (const auto& [spelling, line] : ecosystem->tests_by_spelling) {
    if (spelling == text::lower(type)) return {std::string(line), folder};
  }
  return {ecosystem->default_test(tree, folder), folder};
}

}  // namespace testwake::tools
