#include "catch.hpp"
#include "discovered.hpp"

namespace testwake {
namespace {

std::string named(const std::string& name, const std::string& fields = "") {
  return R"({"scripts": {"test": "node --test"}, "name": ")" + name + '"' +
         (fields.empty() ? "" : ", " + fields) + "}";
}

std::string test_of(const std::string& scripts, const std::string& lockfile = "package-lock.json") {
  return Discovered({{"package.json", R"({"scripts": {)" + scripts + "}}"}, {lockfile, ""}})
      .test(".");
}

TEST_CASE("every form of JavaScript specifier leads to its package") {
  Contents files{{"package.json", R"({"devDependencies": {"tool": "workspace:*"},
                           "pnpm": {"overrides": {"x>@up/y@1": "link:./forks/y"}}})"},
                 {"pnpm-workspace.yaml", "packages: [p/*]\r\ncatalog:\r\n  nick: npm:e@1\r\n"},
                 {"p/app/package.json", named("app", R"("dependencies": {
          "a": "^1", "x": "workspace:b@*", "y": "workspace:../c", "z": "portal:../d",
          "nick": "catalog:", "w": "workspace:p/f", "left-pad": "1"},
          "devDependencies": {"g": "*"})")}};
  for (const std::string name : {"a", "b", "c", "d", "e", "f", "g", "tool"}) {
    files["p/" + name + "/package.json"] = named(name);
  }
  const Discovered found(files);
  CHECK(found.links("p/app") == "forks/y p/a p/b p/c p/d p/e p/f (p/g) p/tool");
  CHECK(found.links("p/a") == "forks/y p/tool");
  CHECK(found.test("p/a") == "pnpm run test");
  CHECK_FALSE(found.at(".").is_project);
}

TEST_CASE("names do not cross from one workspace into another") {
  const Discovered found(
      {{"one/package.json", R"({"workspaces": {"packages": ["*"]}})"},
       {"one/core/package.json", named("core")},
       {"two/lerna.json", "{}"},
       {"two/packages/core/package.json", named("core")},
       {"two/packages/app/package.json", named("app", R"("dependencies": {"core": "^1"})")}});
  CHECK(found.projects() == "one/core two/packages/app two/packages/core");
  CHECK(found.links("two/packages/app") == "two/packages/core");
}

TEST_CASE("a member list decides, but a separate installation keeps its tests") {
  const Discovered found(
      {{"package.json", R"({"workspaces": ["./p/**", "test/fixtures/kit/", "!**/samples/**"]})"},
       {"p/a/package.json", named("a")},
       {"p/a/esm/package.json", R"({"type": "module"})"},
       {"p/a/samples/package.json", named("sample")},
       {"p/a/node_modules/y/package.json", named("y")},
       {"test/fixtures/kit/package.json", named("kit")},
       {"stray/package.json", "{ broken"},
       {"site/package.json", named("site")},
       {"site/yarn.lock", ""}});
  CHECK(found.projects() == "p/a site test/fixtures/kit");
  CHECK(found.test("site") == "yarn run test");
  CHECK(found.at("stray").problem.empty());
}

TEST_CASE("a folder's name alone does not make a project a fixture") {
  const Discovered found({{"services/vendor/package.json", named("vendor")},
                          {"e2e/package.json", named("e2e")},
                          {"web/package.json", named("web")},
                          {"web/template/package.json", named("template")},
                          {"web/test/app/package.json", named("app")},
                          {"third_party/x/package.json", named("x")},
                          {".config/package.json", named("hidden")}});
  CHECK(found.projects() == "e2e services/vendor web");
}

TEST_CASE("the test script is the one that people run unattended") {
  CHECK(test_of(R"("test": "echo \"Error: no test specified\" && exit 1")") == "none");
  CHECK(test_of(R"("test": "echo no tests")") == "none");
  CHECK(test_of(R"("test:watch": "jest", "test:u": "jest", "test:x": "jest -u")") == "none");
  CHECK(test_of(R"("test": "testwake -q")") == "none");
  CHECK(test_of(R"("test": "bun test")", "bun.lock") == "bun run test");
}

TEST_CASE("no script is left in watch mode") {
  CHECK(test_of(R"("test": "vitest")") == "npm test -- --run");
  CHECK(test_of(R"("test": "vitest run")") == "npm test");
  CHECK(test_of(R"("test": "jest --watchAll")", "yarn.lock") == "yarn run test --watchAll=false");
  CHECK(test_of(R"("test": "react-scripts test")") == "npm test -- --watchAll=false");
  CHECK(test_of(R"("test": "ng test")") == "npm test -- --watch=false");
  CHECK(test_of(R"("test": "vitest && tsc")") == "CI=true npm test");
  CHECK(test_of(R"("test": "npm run w", "w": "jest --watch")") == "npm run w -- --watch=false");
  CHECK(test_of(R"("test": "node --watch --test")").ends_with(R"(sh -c 'node --test "$@"' sh)"));
}

TEST_CASE("a package whose entry point is git-ignored is built, from its dev dependencies too") {
  const Discovered found(
      {{"a/package.json", R"({"exports": {".": {"import": "./dist/a.js"}},
                              "scripts": {"build": "tsc"}, "devDependencies": {"b": "file:../b"}})"},
       {"b/package.json", R"({"main": "index.js", "scripts": {"build": "tsc"}})"}},
      {"**/dist/**"});
  CHECK(found.at("a").build.value_or(Command{}).line == "npm run build");
  CHECK_FALSE(found.at("b").build);
  CHECK(found.links("a") == "b");
}

TEST_CASE("a broken JavaScript manifest or member list is a problem") {
  const Discovered found({{"a/package.json", "{\n<<<<<<<"},
                          {"b/package.json", R"({"dependencies": ["a"]})"},
                          {"w/pnpm-workspace.yaml", "packages: ["},
                          {"w/c/package.json", named("c")}});
  CHECK(found.at("a").problem.starts_with("a/package.json:2: "));
  CHECK(found.test("a") == "npm test");
  CHECK(text::has(found.at("b").problem, "'dependencies' must be"));
  CHECK(found.at("w/c").problem.starts_with("w/pnpm-workspace.yaml:"));
}

}  // namespace
}  // namespace testwake
