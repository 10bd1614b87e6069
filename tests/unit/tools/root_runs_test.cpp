#include "catch.hpp"
#include "discovered.hpp"

namespace testwake {
namespace {

Discovered with_scripts(const std::string& scripts, Contents more = {}) {
  more.insert({{"package.json", R"({"workspaces": ["p/*"], "scripts": {)" + scripts + "}}"},
               {"p/a/package.json", R"({"name": "a"})"},
               {"p/a/test/a.test.ts", ""},
               {"p/b/package.json", R"({"name": "b"})"},
               {"p/b/index.ts", ""}});
  return Discovered(std::move(more));
}

Discovered with_pytest(const std::string& settings, Contents more = {}) {
  more.insert({{"pyproject.toml",
                "[tool.uv.workspace]\nmembers = ['p/*']\n[tool.pytest.ini_options]\n" + settings},
               {"p/a/pyproject.toml", "project.name = 'a'"},
               {"p/a/tests/test_a.py", ""},
               {"p/b/pyproject.toml", "project.name = 'b'"},
               {"p/b/test_b.py", ""}});
  return Discovered(std::move(more));
}

TEST_CASE("a root's script is followed to its runner") {
  const std::string filter = " --passWithNoTests /p/a/";
  CHECK(with_scripts(R"("test": "cross-env A=1 jest -c jest.json")").test("p/a") ==
        "npm test --" + filter);
  CHECK(with_scripts(R"("test": "npm run j", "j": "jest --watch")").test("p/a") ==
        "npm test -- -- --watch=false" + filter);
  CHECK(with_scripts(R"("test": "yarn l && yarn j", "l": "eslint .", "j": "node bin/jest.js")",
                     {{"yarn.lock", ""}})
            .test("p/a") == "yarn j" + filter);
  CHECK(with_scripts(R"("test": "make test")", {{"Makefile", "test:\n\tnpx jest\n"}}).test("p/a") ==
        R"(export PATH="$PWD"/node_modules/.bin:"$PATH" && npx jest)" + filter);
}

TEST_CASE("a run that names files, or cannot be followed, stays whole") {
  for (const std::string script :
       {"jest src", "jest --testPathPattern=a", "vitest run --dir p", "vitest run; tsc",
        "jest | cat", "cd p && jest", "jest $FILES", "jest || true", "vitest --shard=1/2"}) {
    INFO(script);
    const auto found = with_scripts(R"("test": ")" + script + '"');
    CHECK(found.test("p/a") == "none");
    CHECK(found.test(".") != "none");
  }
  CHECK(with_scripts(R"("test": "jest --coverage")", {{"jest.config.js", "coverageThreshold: {}"}})
            .test("p/a") == "none");
}

TEST_CASE("a run stays whole if one type check covers all members") {
  const auto [options, settings, is_whole] = GENERATE(table<std::string, std::string, bool>({
      {" --typecheck", "", true},
      {" --typecheck.enabled", "", true},
      {" --typecheck.enabled=false", "", false},
      {"", "typecheck: {checker: 'tsc', enabled: true}", true},
      {"", "typecheck: {enabled: !!process.env.CI}", true},
      {"", "typecheck: {enabled: false}", false},
      {"", "typecheck: {enabled: true, ignoreSourceErrors: true}", false},
      {"", "projects: ['p/*'], typecheck: {enabled: true}", false},
      {"", "projects: [{test: {typecheck: {enabled: true}}}]", true},
  }));
  INFO(options << settings);
  const auto found =
      with_scripts(R"("test": "vitest run)" + options + '"', {{"vitest.config.ts", settings}});
  CHECK((found.test("p/a") == "none") == is_whole);
}

TEST_CASE("the root keeps just the tests outside its members") {
  const std::string jest = R"("test": "jest")";
  CHECK(with_scripts(jest).projects() == "p/a p/b");
  CHECK(with_scripts(jest, {{"e2e/x.test.js", ""}, {"test/y.test.js", ""}}).test(".") ==
        R"(npm test -- --passWithNoTests /e2e/ '/test/y\.test\.js$')");
}

TEST_CASE("a configuration's patterns and paths reach the members") {
  const auto with_config = [](const std::string& config) {
    return with_scripts(R"("test": "vitest")", {{"vitest.config.ts", config}});
  };
  CHECK(with_config("include: ['p/**/*.{test,spec}.ts']").test("p/b") == "none");
  CHECK(with_config("coverage: {include: ['p/b/**']}").test("p/b") == "none");
  CHECK(with_config("include: ['**/*.check.ts']").test("p/b") != "none");
  CHECK(with_config("import base from '@shop/config'").test("p/b") != "none");
  CHECK(with_scripts(R"("test": "vitest")", {{"vitest.config.ts", "projects: ['p/*/vitest.*.ts']"},
                                             {"p/b/vitest.unit.ts", "includeSource: ['*.ts']"}})
            .test("p/b") != "none");
  CHECK(with_config("setupFiles: ['./p/b/index.ts']").links("p/a") == "(p/b)");
  CHECK(with_config("exclude: ['p/b/index.ts']").links("p/a").empty());
}

TEST_CASE("pytest's members are given only what the root's run collects") {
  const std::string run = "uv run --all-packages --with pytest pytest";
  CHECK(with_pytest("").test("p/a") == run + " ./p/a");
  CHECK(with_pytest("testpaths = ['p/*/tests']").test("p/a") == run + " ./p/a/tests");
  CHECK(with_pytest("testpaths = ['p/*/tests']").test("p/b") == "none");
  CHECK(with_pytest("addopts = '--ignore p/b'").test("p/b") == "none");
  CHECK(with_pytest("addopts = '--doctest-modules'").test(".") == run);
}

TEST_CASE("pytest's members keep their own runs where the root's cannot be theirs") {
  const std::string own = "uv run --with pytest pytest";
  CHECK(with_pytest("testpaths = ['tests']").test("p/a") == own);
  CHECK(with_pytest("", {{"p/b/test_a.py", ""}}).test("p/a") == own);
  CHECK(with_pytest("", {{"p/a/pytest.ini", "[pytest]"}}).test("p/a") == own);
}

}  // namespace
}  // namespace testwake
