#include "testwake/ci/split.hpp"

#include "catch.hpp"

namespace testwake {
namespace {

using Owners = std::vector<unsigned>;

Workspace unrelated_projects(size_t count) { return {.projects = std::vector<Project>(count)}; }

TEST_CASE("a split evens out the weights") {
  CHECK(ci::split(unrelated_projects(4), {10, 30, 10, 10}, 2) == Owners{2, 1, 2, 2});
}

TEST_CASE("what costs nothing starts no shard") {
  CHECK(ci::split(unrelated_projects(4), {0, 5, 0, 0}, 3) == Owners{1, 1, 1, 1});
  CHECK(ci::split(unrelated_projects(2), {0, 0}, 3) == Owners{1, 1});
}

TEST_CASE("projects that share a build stay together") {
  Workspace workspace = unrelated_projects(5);
  workspace.projects[0].edges = workspace.projects[1].edges = {{.project = 4}};
  CHECK(ci::split(workspace, {1, 1, 1, 1, 0}, 2) == Owners{1, 2, 1, 2, 1});
  workspace.projects[4].build = Command{"make"};
  CHECK(ci::split(workspace, {1, 1, 1, 1, 0}, 2) == Owners{1, 1, 2, 2, 1});
}

TEST_CASE("members of a batch part only for balance") {
  Workspace workspace = unrelated_projects(4);
  for (const size_t member : {0, 1}) {
    workspace.projects[member].tests = {{.membership = Membership{{.line = "run {members}"}}}};
  }
  CHECK(ci::split(workspace, {10, 11, 10, 9}, 2) == Owners{1, 1, 2, 2});
  CHECK(ci::split(workspace, {50, 50, 1, 1}, 2) == Owners{1, 2, 1, 2});
}

}  // namespace
}  // namespace testwake
