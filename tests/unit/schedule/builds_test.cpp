#include "testwake/schedule/builds.hpp"

#include "catch.hpp"

namespace {

using testwake::Project;
using testwake::schedule::BuildOrder;

Project built(const std::string& path, const std::vector<size_t>& needs,
              const std::string& build_folder) {
  Project project{.name = path, .path = path};
  project.build = testwake::Command{"make", build_folder};
  for (const size_t needed : needs) project.edges.push_back({.project = needed});
  return project;
}

std::vector<size_t> built_before(const BuildOrder& order, size_t tested) {
  auto steps = order.all_before(tested);
  std::sort(steps.begin(), steps.end());
  std::vector<size_t> projects;
  for (const size_t step : steps) {
    if (const auto project = order.steps()[step].project) projects.push_back(*project);
  }
  return projects;
}

}  // namespace

TEST_CASE("dependencies are built first, once each, and nothing else is") {
  std::vector<Project> projects{built("app", {1, 2}, "app"), built("ui", {2}, "ui"),
                                built("core", {3}, "core"), built("mocks", {}, "mocks")};
  projects[2].edges[0].test_only = true;
  CHECK(built_before(BuildOrder(projects, {0}), 0) == std::vector<size_t>{2, 1, 0});
  CHECK(BuildOrder(projects, {0}).steps().size() == 3);
  CHECK(BuildOrder(projects, {2}).all_before(2).size() == 2);
}

TEST_CASE("a root builds its members once, before any build of their own") {
  const std::vector<Project> projects{built("a", {}, ""), built("b", {}, ""), built("c", {}, "c")};
  const BuildOrder order(projects, {0, 1, 2});
  CHECK(order.steps().size() == 2);
  CHECK(order.awaited_by(0) == order.awaited_by(1));
  CHECK(built_before(order, 2) == std::vector<size_t>{0, 2});
}

TEST_CASE("the builds of a cycle follow one another") {
  const std::vector<Project> projects{built("a", {1}, "a"), built("b", {0}, "b")};
  const BuildOrder order(projects, {0});
  REQUIRE(order.steps().size() == 2);
  CHECK(order.steps()[1].after == std::vector<size_t>{0});
  CHECK(order.all_before(0).size() == 2);
}
