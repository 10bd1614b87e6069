#include "testwake/tools/discover.hpp"

#include <fmt/format.h>

#include <tuple>

#include "../tool.hpp"
#include "discovery/survey.hpp"
#include "suite/suites.hpp"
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
      packages.push_back(std::move(package));
    }
  }
  std::stable_sort(packages.begin(), packages.end(), [](const Package& left, const Package& right) {
    return left.path < right.path;
  });
  read_suites(tree, packages);
  for (auto& package : packages) merge_links(package);
  return packages;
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
