#include "catch.hpp"
#include "discovered.hpp"

namespace testwake {
namespace {

TEST_CASE("the tests of a crate that its workspace excludes are named") {
  const auto left_out = [](const std::string& source) {
    return Discovered({{"Cargo.toml", "[workspace]\nmembers = ['a']\nexclude = ['b']"},
                       {"a/Cargo.toml", "package.name = 'a'"},
                       {"b/Cargo.toml", "package.name = 'b'"},
                       {"b/src/lib.rs", source}})
        .left_out("a");
  };
  CHECK(left_out("#[test] fn t() {}") == ".: cargo test --manifest-path b/Cargo.toml");
  CHECK(left_out("") == "none");
}

TEST_CASE("Go's tags are found without relying on the whole of a test file") {
  const FileTree tree = FileTree::in_memory({{"go.mod", "module m"},
                                             {"a.go", "package m"},
                                             {"b_test.go", "//go:build e2e\n\npackage m\n"}});
  CHECK(tools::discover(tree).front().unrun.front().command.line == "go test -tags e2e ./...");
  CHECK(tree.reliance_on(*tree.find("b_test.go")) == FileTree::Reliance::None);
}

TEST_CASE("a Gradle root that defines a test task by name is a project") {
  const auto projects = [](const std::string& script) {
    return Discovered({{"settings.gradle", "include 'a'"},
                       {"a/build.gradle", ""},
                       {"build.gradle", script}})
        .projects();
  };
  CHECK(projects("tasks.register('test') { doLast { verify() } }") == ". a");
  CHECK(projects("tasks.named(\"check\") { dependsOn('verify') }") == ". a");
  CHECK(projects("tasks.register('clean') {}") == "a");
  CHECK(projects("subprojects { tasks.named('test') {} }") == "a");
}

TEST_CASE("a Gradle build inside a Maven build is a project only with tests") {
  const auto is_project = [](const std::string& source) {
    return Discovered({{"pom.xml", "<project><artifactId>a</artifactId></project>"},
                       {"app/settings.gradle", ""},
                       {"app/build.gradle", ""},
                       {source, ""}})
        .at("app")
        .is_project;
  };
  CHECK(is_project("app/src/test/java/ATest.java"));
  CHECK_FALSE(is_project("app/src/main/java/A.java"));
}

}  // namespace
}  // namespace testwake
