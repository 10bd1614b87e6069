#include "catch.hpp"
#include "loaded.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake {
namespace {

// `app` depends on `lib`, and `demo` on nothing.
RepoFiles js_root(const std::string& scripts, RepoFiles changes = {}) {
  const std::string own = "'scripts': {'test': 'mocha', 'build': 'b', 'types': 'tsc --noEmit'}";
  changes.insert(
      {{"package.json", "{'workspaces': ['p/*'], 'scripts': {" + scripts + "}}"},
       {"p/lib/package.json", "{'name': 'lib', " + own + "}"},
       {"p/lib/a.test.js", ""},
       {"p/app/package.json", "{'name': 'app', 'dependencies': {'lib': '*'}, " + own + "}"},
       {"p/demo/package.json", "{'name': 'demo', 'scripts': {'test': 'playwright test'}}"}});
  return changes;
}

// Two Go modules and a JavaScript package.
RepoFiles make_root(const std::string& makefile, RepoFiles changes = {}) {
  changes.insert({{"Makefile", makefile},
                  {"a/go.mod", "module a"},
                  {"a/a_test.go", "package a"},
                  {"b/go.mod", "module b"},
                  {"b/b_test.go", "package b"},
                  {"web/package.json", "{'name': 'web', 'scripts': {'test': 'jest'}}"}});
  return changes;
}

// Each project's tests, then what is left out in brackets, then the other steps with their order.
std::string suite_of(RepoFiles files) {
  static const Pattern surroundings(R"(export (?:PATH|npm_)[^&]*&& | --passWithNoTests|"\$PWD"/)");
  const Loaded loaded(std::move(files));
  Strings shown;
  for (const auto& project : loaded.workspace.projects) {
    Strings parts;
    for (const auto& test : project.tests) parts.push_back(surroundings.replace(test.line, ""));
    if (!project.left_to.empty()) parts.push_back("left to " + project.left_to);
    for (const auto& each : project.unrun) parts.push_back('[' + each.command.line + ']');
    if (project.lacks_command) parts.emplace_back("lacks a command");
    if (!parts.empty()) shown.push_back(project.name + ": " + text::join(parts, ", "));
  }
  const std::string order = loaded.order();
  for (const auto step : text::words(order)) {
    if (!step.ends_with("#test") || text::has(step, "<")) shown.emplace_back(step);
  }
  return text::join(shown, "; ");
}

const std::string kMembersTests = "app: npm test; demo: npm test; lib: npm test";

using Row = std::pair<std::string, std::string>;

TEST_CASE("a root's fan-out keeps its names, filters, variables and arguments") {
  const auto [scripts, suite] = GENERATE(values<Row>({
      {"'test': 'npm test -ws'", kMembersTests},
      {"'test': 'npm run all', 'all': 'npx lerna run test'", kMembersTests},
      {"'test': 'npm test -w p/lib'", "app: [npm test]; demo: [npm test]; lib: npm test"},
      {"'test': '(cd p/lib && npm test) && npm --prefix p/app test'",
       "app: npm test; demo: [npm test]; lib: npm test"},
      {"'test': 'cross-env TZ=UTC npm test -w lib -- --bail'",
       "app: [npm test]; demo: [npm test]; lib: TZ=UTC npm test -- --bail"},
      {"'test': 'testwake --all'", kMembersTests},
  }));
  INFO(scripts);
  CHECK(suite_of(js_root(scripts)) == suite);
}

TEST_CASE("a member runs the script that the root names") {
  const RepoFiles files = js_root(
      "'test': 'npm run test:ci -ws --if-present'",
      {{"p/lib/package.json",
        "{'name': 'lib', 'scripts': {'test': 'mocha', 'test:ci': 'npm test && node slow.js'}}"}});
  CHECK(suite_of(files) == "app: [npm test]; demo: [npm test]; lib: npm run test:ci");
}

TEST_CASE("a root's script that only repeats a step of its suite is not said to be left out") {
  const Loaded loaded(
      js_root("'test': 'npm run test:ci -w lib', 'test:ci': 'npm run test:ci -ws', 'test:e2e': 'x'",
              {{"p/lib/package.json", "{'name': 'lib', 'scripts': {'test:ci': 'mocha'}}"}}));
  REQUIRE(loaded.workspace.unrun.size() == 1);
  CHECK(loaded.workspace.unrun[0].command.line == "npm run test:e2e");
}

TEST_CASE("a root's other steps are actions, in the order that they need") {
  const auto [scripts, steps] = GENERATE(values<Row>({
      {"'test': 'tsc --noEmit && npm test -ws'", ".#test(tsc)"},
      {"'test': 'npm test -ws && npm run lint', 'lint': 'eslint .'", ".#lint"},
      {"'test': 'npm run types -ws --if-present && npm test -ws'", "app#types lib#types"},
      {"'pretest': 'node gen.js', 'test': 'npm test -ws'",
       ".#pretest app#test<.#pretest demo#test<.#pretest lib#test<.#pretest"},
      {"'test': 'npm run build -ws --if-present && npm test -ws'",
       "app#build<lib#build app#test<app#build,lib#build lib#build lib#test<lib#build"},
      {"'test': 'npm test -ws', 'posttest': 'nyc check-coverage'",
       ".#posttest<app#test,demo#test,lib#test"},
  }));
  INFO(scripts);
  CHECK(suite_of(js_root(scripts)) == kMembersTests + "; " + text::replace_all(steps, " ", "; "));
}

TEST_CASE("only a step that is not known may change what any test reads") {
  const auto prepares_all = [](const std::string& step) {
    const Loaded loaded(js_root("'test': '" + step + " && npm test -ws'"));
    return std::ranges::any_of(loaded.tasks, &Task::prepares_all);
  };
  CHECK(prepares_all("node gen.js"));
  CHECK(prepares_all("eslint --fix ."));
  CHECK(prepares_all("echo 1 > p/lib/made.js"));
  CHECK_FALSE(prepares_all("tsc -b"));
  CHECK_FALSE(prepares_all("prettier --check ."));
}

TEST_CASE("a member whose test script builds comes before its dependents") {
  const RepoFiles files =
      js_root("'test': 'pnpm -r test'",
              {{"p/lib/package.json", "{'name': 'lib', 'scripts': {'test': 'tsc && mocha'}}"}});
  CHECK(suite_of(files) == kMembersTests + "; app#test<lib#test");
}

TEST_CASE("what cannot be read with certainty runs whole") {
  const std::string script =
      GENERATE("npm test -ws || true", "npm test -ws; knip", "dotenv -- turbo run test", "mocha",
               "turbo run test --filter=[HEAD^]", "npm test -ws -- $ARGS", "sh all.sh",
               "node up.js && npm test -ws && node down.js",
               "npm test -ws && node seed.js && npm test -ws -- --again",
               "npm run test:gone -ws && mocha p");
  INFO(script);
  const std::string suite = suite_of(
      js_root("'test': '" + script + "'", {{"all.sh", "for p in p/*; do npm test -w $p; done"}}));
  CHECK(suite ==
        ".: npm test; app: left to npm test; demo: left to npm test; lib: left to npm test");
}

TEST_CASE("a root whose test is not about its members leaves them their own") {
  const std::string script = GENERATE("eslint .", "mocha e2e", "node e2e/run.js");
  INFO(script);
  CHECK(suite_of(js_root("'test': '" + script + "'", {{"e2e/run.js", ""}})) ==
        ".: npm test; " + kMembersTests);
}

TEST_CASE("a root's runner is the suite, whatever scripts its members have") {
  CHECK(suite_of(js_root("'test': 'eslint . && jest'")) ==
        "app: [npm test]; demo: [npm test]; lib: jest /p/lib/, [npm test]; .#test(eslint)");
  // With no `test`, it only adds to theirs.
  CHECK(suite_of(js_root("'test:unit': 'jest'")) ==
        "app: npm test; demo: npm test; lib: npm test, npm run test:unit -- /p/lib/");
}

TEST_CASE("turbo.json and nx.json are a suite, with all that the tests come after") {
  const std::string root = GENERATE("", "'test': 'turbo run test'");
  CHECK(
      suite_of(js_root(
          root, {{"turbo.json", "{'tasks': {'test': {'dependsOn': ['^build']}, 'build': {}}}"}})) ==
      kMembersTests + "; app#test<lib#build; lib#build");
  const std::string test = "'test': {'command': 'check', 'options': {'cwd': '{projectRoot}'}}";
  CHECK(suite_of({{"nx.json", "{'targetDefaults': {'test': {'dependsOn': ['gen']}}}"},
                  {"a/a.test.js", ""},
                  {"package.json", "{}"},
                  {"a/project.json", "{'name': 'a', 'targets': {" + test + "}}"},
                  {"b/project.json", "{'name': 'b', 'targets': {'gen': {'command': 'g'}, " + test +
                                         "}}"}}) == "a: check; b: check; b#gen; b#test<b#gen");
}

TEST_CASE("only a task runner's own command follows its order") {
  const RepoFiles turbo{
      {"turbo.json", "{'tasks': {'test': {}, 'types': {'dependsOn': ['^build']}, 'build': {}}}"}};
  CHECK(suite_of(js_root("'test': 'turbo run types test'", turbo)) ==
        kMembersTests + "; app#types<lib#build; lib#build; lib#types");
  CHECK(suite_of(
            js_root("'test': 'pnpm -r types && pnpm --filter app build && pnpm -r test'", turbo)) ==
        kMembersTests + "; app#build; app#test<app#build; app#types; lib#types");
}

TEST_CASE("a test that another comes after runs, though a filter leaves it out") {
  CHECK(suite_of(js_root("'test': 'turbo run test --filter=app'",
                         {{"turbo.json", "{'tasks': {'test': {'dependsOn': ['^test']}}}"}})) ==
        "app: npm test; demo: [npm test]; lib: npm test; app#test<lib#test");
}

TEST_CASE("the registry comes before a root's suite") {
  const auto with = [](const std::string& registry) {
    return suite_of(
        js_root("'test': 'tsc --noEmit && npm test -w lib'", {{"registry.toml", registry}}));
  };
  const std::string root = "discover = true\n[packages.root]\npath = '.'\n";
  CHECK(with(root + "test = false") == kMembersTests);
  CHECK(with("discover = true\npackages.demo.test = 'x'\npackages.app.test = false") ==
        "demo: x; lib: npm test; .#test(tsc)");
  CHECK(with("packages.demo.path = 'p/demo'") == "demo: npm test");
  CHECK(with(root + "test = 'x'") ==
        "root: x; app: [npm test]; demo: [npm test]; lib: npm test; root#test(tsc)");
}

TEST_CASE("with no `test`, every test script runs that needs no person") {
  const auto with = [](const std::string& scripts) {
    return suite_of({{"package.json", "{'name': 'a', 'scripts': {" + scripts + "}}"}});
  };
  CHECK(with("'test:unit': 'a', 'test:e2e': 'b', 'test:watch': 'c', 'test:snap': 'jest -u'") ==
        "a: npm run test:unit, npm run test:e2e");
  CHECK(with("'test:unit': 'a', 'test:all': 'npm run test:unit && b'") == "a: npm run test:all");
  CHECK(with("'test': 'jest', 'test:e2e': 'b', 'test:cov': 'jest --coverage'") ==
        "a: npm test, [npm run test:e2e]");
}

TEST_CASE("a listed package is found in package.yaml, unless it is a fixture") {
  const Loaded loaded(
      RepoFiles{{"pnpm-workspace.yaml", "packages: [p/*, p/a/test/apps/*]"},
                {"p/a/package.yaml", "name: a\nscripts: {test: jest}"},
                {"p/a/test/apps/x/package.json", "{'name': 'x', 'scripts': {'dev': 'vite'}}"}});
  CHECK(loaded.workspace.names() == Strings{"a"});
  CHECK(loaded.project("a").tests.at(0).line == "pnpm run test");
}

TEST_CASE("a root's Makefile is read as steps") {
  const std::string both = "a: go test ./...; b: go test ./...; web: npm test";
  const auto [makefile, suite] = GENERATE_COPY(values<Row>({
      {"test:\n\t@echo go\n\tcd a && go test ./...\n\tcd b && go test ./...\n", both},
      {"DIRS := a b\ntest:\n\tfor d in $(DIRS); do (cd $$d && go test ./...) || exit 1; done\n",
       both},
      {"export TZ = UTC\nGO := go\ntest: one\none:\n\tcd a && $(GO) test -race ./...\n",
       "a: TZ=UTC go test -race ./...; b: [go test ./...]; web: npm test"},
      {"test: gen\n\tcd a && go test ./...\n\tcd b && go test ./...\ngen:\n\tprotoc x\n",
       both + "; .#gen; a#test<.#gen; b#test<.#gen"},
      {"test:\n\tcd a && go test ./...\n\tcd b && go test ./...\n\tsh t/integration.sh\n",
       ".: sh t/integration.sh; " + both},
      {"ALL := $(shell find . -name go.mod -exec dirname {} \\; | grep -v ^./x | sort)\n"
       "DIRS := $(filter-out ./none, $(ALL))\ntest: $(DIRS:%=test/%)\ntest/%: DIR=$*\n"
       "test/%:\n\tcd $(DIR) && go list ./... | xargs go test $(ARGS)\n",
       "a: make test/./a; b: make test/./b; web: npm test"},
      {"DIRS = $(patsubst %/go.mod,%,$(wildcard */go.mod))\ntest: $(addsuffix .test,$(DIRS))\n"
       "%.test:\n\tcd $* && go test ./...\n",
       "a: make a.test; b: make b.test; web: npm test"},
      {"test:\n\t./check\n", ".: make test; " + both},
  }));
  INFO(makefile);
  CHECK(suite_of(make_root(makefile)) == suite);
}

TEST_CASE("a Makefile that make may read otherwise runs whole") {
  const std::string recipe = "\tcd a && go test $(FLAGS) ./...\n";
  const std::string makefile = GENERATE_COPY(values<std::string>(
      {"test:\n" + recipe, "FLAGS ?= -v\ntest:\n" + recipe,
       "FLAGS = -v\nifdef CI\nFLAGS = -race\nendif\ntest:\n" + recipe,
       "FLAGS = -v\ntest: FLAGS = -race\ntest:\n" + recipe,
       "FLAGS = -v\n.ONESHELL:\ntest:\n" + recipe,
       "FLAGS = -v\n-include local.mk\ntest:\n" + recipe, "FLAGS = $(FLAGS)\ntest:\n" + recipe,
       "test:\n\t-cd a && go test ./...\n",
       "SHELL = bash -o pipefail\ntest:\n\tcd a && go test ./... | tee log\n",
       "TZ = UTC\ntest:\n\tcd a && go test ./...\n", "x:\n  echo\ntest:\n\tcd a && go test ./...\n",
       "test: one two\none two: setup\n\tcd a && go test ./...\nsetup:\n\tmkdir x\n",
       "te%: export A = 1\ntest:\n\tcd a && go test ./...\n",
       "test: $(MODULES:%=test/%)\ntest/%:\n\tcd $* && go test ./...\n"}));
  INFO(makefile);
  CHECK(suite_of(make_root(makefile)) ==
        ".: make test; a: left to make test; b: left to make test; web: npm test");
}

TEST_CASE("a recipe's members keep their order where one builds, and their own folders") {
  const std::string both = "test:\n\t$(MAKE) -C a test\n\t$(MAKE) -C b test\n";
  const std::string plain = "test:\n\tgo test ./...\n";
  const Loaded apart(make_root(both, {{"a/Makefile", plain}, {"b/Makefile", plain}}));
  CHECK(apart.tasks.empty());
  CHECK(apart.project("b").tests.at(0).folder == "b");
  CHECK(apart.project("b").edges.empty());
  CHECK(
      suite_of(make_root(both, {{"a/Makefile", plain + "\tgo build\n"}, {"b/Makefile", plain}})) ==
      "a: make test; b: make test; web: npm test; b#test<a#test");
  const Loaded by_pattern(
      make_root("test: t/a t/b\nt/%:\n\tcd $* && go test ./...\nx:\n\tcat a/go.mod\n"));
  CHECK(by_pattern.project("b").tests.at(0).line == "make t/b");
  CHECK(by_pattern.project("b").edges.empty());
  const RepoFiles root_module{{"go.mod", "module top"}, {"top_test.go", "package top"}};
  CHECK(suite_of(make_root("test: t/. t/a\nt/%:\n\tcd $* && go list ./... | xargs go test\n",
                           root_module)) ==
        "top: make t/.; a: make t/a; b: [go test ./...]; web: npm test");
}

TEST_CASE("a command that runs a part of a project's tests does not stand for them all") {
  CHECK(suite_of(make_root("test:\n\tcd a && go test ./x\n")) ==
        "a: go test ./x, [go test ./...]; b: [go test ./...]; web: npm test");
  CHECK_THAT(suite_of(js_root("'test': 'pnpm -r test:unit'",
                              {{"pnpm-lock.yaml", ""},
                               {"p/lib/package.json",
                                "{'name': 'lib', 'scripts': {'test': 'a', 'test:unit': 'b'}}"}})),
             Catch::Contains("lib: pnpm run test:unit, [pnpm run test]"));
}

TEST_CASE("a command that runs whole takes the settings of the projects left to it") {
  const Loaded loaded(js_root(
      "'test': 'mocha'",
      {{"registry.toml",
        "discover = true\npackages.lib = { cache = false, always = true, locks = ['db'] }"}}));
  CHECK_FALSE(loaded.project(".").cacheable);
  CHECK(loaded.project(".").always);
  CHECK(loaded.project(".").locks == Strings{"db"});
}

TEST_CASE("a script runs whole where its tool would refuse it, or gives it settings") {
  const RepoFiles files =
      GENERATE(js_root("'test': 'turbo run test'", {{"turbo.json", "{'tasks': {'build': {}}}"}}),
               js_root("'test': 'turbo run test'",
                       {{"turbo.json", "{'tasks': {'test': {'dependsOn': ['x']}}}"}}),
               js_root("'test': 'turbo run test'",
                       {{"turbo.json", "{'tasks': {'test': {}}}"},
                        {"p/lib/package.json", "{'name': 'lib', 'dependencies': {'app': '*'}}"}}),
               js_root("'test': 'node gen.js && npm test -ws'",
                       {{".npmrc", "node-options=--import=./x.js"}}),
               js_root("'test': 'npm test -ws'", {{"p/lib/package.json", "{'name': 'lib'}"}}));
  CHECK(suite_of(files).starts_with(".: npm test; app: left to npm test"));
}

TEST_CASE("members that the root tests one at a time share a lock") {
  CHECK(Loaded(js_root("'test': 'pnpm -r test'")).project("lib").locks.empty());
  CHECK(Loaded(js_root("'test': 'pnpm -r --workspace-concurrency=1 test'"))
            .project("lib")
            .locks.size() == 1);
}

TEST_CASE("a Makefile's test counts through an include, and in a folder with nothing else") {
  const std::string rule = "test:\n\t./check\n";
  CHECK(suite_of({{"mk/go.mk", rule},
                  {"a/Makefile", "include ../mk/go.mk"},
                  {"a/go.mod", "module a"},
                  {"c/Makefile", rule},
                  {"c/fixtures/x/Makefile", rule}}) == "a: make test; c: make test");
}

}  // namespace
}  // namespace testwake
