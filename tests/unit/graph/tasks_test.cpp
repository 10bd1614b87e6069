#include "catch.hpp"
#include "loaded.hpp"

namespace testwake {
namespace {

using Catch::Contains;

const std::string kEveryLint = "app#lint lib#lint mid#lint";

TEST_CASE("a build follows its dependencies' through a project that has none") {
  const Loaded loaded(three_members(), {"build", "lint"});
  CHECK(loaded.order() == "app#build<lib#build app#lint lib#build lib#lint mid#lint");
  CHECK_FALSE(loaded.task("mid#build").command);
  CHECK(loaded.workspace.names() == Strings{"app", "lib", "mid"});
}

TEST_CASE("a script runs through the workspace's package manager") {
  for (const auto& [lockfile, line] : RepoFiles{{"package-lock.json", "npm run lint"},
                                                {"yarn.lock", "yarn run lint"},
                                                {"bun.lock", "bun run lint"},
                                                {"pnpm-lock.yaml", "pnpm run lint"}}) {
    CHECK(Loaded(three_members({{lockfile, ""}}), {"lint"}).line("lib#lint") == line);
  }
}

TEST_CASE("tasks in a cycle run one at a time, and each project's own order holds") {
  const Loaded loaded(
      three_members(
          {{"p/lib/package.json",
            "{'name': 'lib', 'scripts': {'build': 'b', 'gen': 'g'}, "
            "'dependencies': {'app': '*'}}"},
           {"turbo.json",
            "{'tasks': {'build': {'dependsOn': ['gen']}, 'gen': {'dependsOn': ['^build']}}}"}}),
      {"build"});
  CHECK_THAT(loaded.order(), Contains("lib#build<lib#gen"));
  for (size_t at = 1; at < loaded.tasks.size(); ++at)
    CHECK(loaded.tasks[at].after == std::vector{at - 1});
}

TEST_CASE("a name that no project has is refused, with those that there are") {
  CHECK_THROWS_WITH(Loaded(three_members(), {"lnit"}), Contains("Did you mean 'lint'?"));
  CHECK_THROWS_WITH(Loaded(three_members(), {"lint", "zzzzz"}), Contains("build, gen, lint, test"));
}

TEST_CASE("turbo.json gives the order") {
  const auto [settings, own, order] = GENERATE(table<std::string, std::string, std::string>({
      {"{'tasks': {'lint': {}}} // a comment", "", kEveryLint},
      {"{'pipeline': {'lint': {'dependsOn': ['^lint', '$CI']}}}", "",
       "app#lint<mid#lint lib#lint mid#lint<lib#lint"},
      {"{'tasks': {'lint': {'dependsOn': ['gen']}}}", "",
       "app#lint lib#gen lib#lint<lib#gen mid#lint"},
      {"{'tasks': {'lint': {'dependsOn': ['^build']}, 'build': {'dependsOn': ['^build']}}}", "",
       "app#lint<lib#build lib#build lib#lint mid#lint<lib#build"},
      {"{'tasks': {'lint': {'dependsOn': ['^lint']}, 'app#lint': {'dependsOn': ['lib#gen']}}}", "",
       "app#lint<lib#gen lib#gen lib#lint mid#lint<lib#lint"},
      {"{'tasks': {'mid#lint': {'dependsOn': ['//#fetch']}, '//#fetch': {}}}", "",
       ".#fetch app#lint lib#lint mid#lint<.#fetch"},
      {"{'tasks': {'lib#lint': {'dependsOn': ['build']}}}",
       "{'extends': ['//'], 'tasks': {'lint': {'dependsOn': ['gen']}}}",
       "app#lint lib#gen lib#lint<lib#gen mid#lint"},
      {"{'tasks': {'lib#lint': {'dependsOn': ['build']}}}",
       "{'extends': ['//'], 'tasks': {'lint': {'dependsOn': ['$TURBO_EXTENDS$', 'gen']}}}",
       "app#lint lib#build lib#gen lib#lint<lib#build,lib#gen mid#lint"},
      {"{'tasks': {'lib#lint': {'dependsOn': ['gen']}}}",
       "{'extends': ['//'], 'tasks': {'lint': {'outputs': []}}}",
       "app#lint lib#gen lib#lint<lib#gen mid#lint"},
  }));
  RepoFiles files = three_members({{"turbo.json", settings}}, "'fetch': 'f'");
  if (!own.empty()) files["p/lib/turbo.json"] = own;
  INFO(settings << own);
  CHECK(Loaded(files, {"lint"}).order() == order);
}

TEST_CASE("turbo.json's other settings") {
  const auto with = [](const std::string& lint) {
    return Loaded(three_members({{"turbo.jsonc", "{'tasks': {'lint': " + lint + "}}"}}), {"lint"});
  };
  CHECK_FALSE(with("{'cache': false}").task("lib#lint").cacheable);
  CHECK_FALSE(with("{'outputs': ['dist/**']}").task("lib#lint").outputs);
  CHECK_THROWS_WITH(with("{'persistent': true}"), Contains("turbo.jsonc says that 'lint'"));
  CHECK_THROWS_WITH(with("{'dependsOn': ['gone#x']}"), Contains("no package 'gone'"));
  CHECK_THROWS_WITH(with("{"), Contains("turbo.jsonc"));
  // A change to lib has to select the project whose task follows lib's.
  const Loaded named = with("{'dependsOn': ['app#build']}");
  REQUIRE(named.project("lib").edges.size() == 1);
  CHECK(named.workspace.projects[named.project("lib").edges[0].project].name == "app");
}

TEST_CASE("nx.json gives the order") {
  const std::string after_gen = "app#lint<lib#gen lib#gen lib#lint<lib#gen mid#lint<lib#gen";
  const std::string own_gen = "app#lint lib#gen lib#lint<lib#gen mid#lint";
  const std::string of_dependencies = "app#lint<lib#gen lib#gen lib#lint mid#lint<lib#gen";
  for (const auto& [entry, order] : RepoFiles{
           {"'gen'", own_gen},
           {"'g*'", own_gen},
           {"{'target': 'gen'}", own_gen},
           {"{'target': 'gen', 'projects': 'self'}", own_gen},
           {"'^gen'", of_dependencies},
           {"{'target': 'gen', 'dependencies': true}", of_dependencies},
           {"{'target': 'gen', 'projects': 'dependencies'}", of_dependencies},
           {"'lib:gen'", after_gen},
           {"{'target': 'gen', 'projects': 'lib'}", after_gen},
           {"{'target': 'gen', 'projects': ['tag:core']}", after_gen},
           {"{'target': 'gen', 'projects': ['p/*', '!mid']}", after_gen},
       }) {
    INFO(entry);
    const RepoFiles files =
        three_members({{"nx.json", "{'targetDefaults': {'lint': {'dependsOn': [" + entry + "]}}}"},
                       {"p/lib/project.json", "{'tags': ['core']}"}});
    CHECK(Loaded(files, {"lint"}).order() == order);
  }
}

TEST_CASE("an Nx target runs directly where that does the same") {
  const std::string nx =
      "NX_DAEMON=false NX_TUI=false nx run api:x --exclude-task-dependencies --skip-nx-cache";
  const std::string commands = "{'executor': 'nx:run-commands', 'options': ";
  const auto [target, line, folder] = GENERATE_COPY(table<std::string, std::string, std::string>({
      {"{'command': 'tsc -p {projectRoot}'}", "tsc -p s/api", ""},
      {"{'command': 'echo {projectName}', 'options': {'cwd': '{projectRoot}'}}", "echo api",
       "s/api"},
      {commands + "{'commands': ['a', {'command': 'b'}], 'parallel': false}}", "sh -c a && sh -c b",
       ""},
      {commands + "{'command': 'a', 'env': {'K': 'v w'}}}", "export K='v w' && a", ""},
      {"{'command': 'a', 'defaultConfiguration': 'ci', 'configurations': {'ci': {'command': 'c'}}}",
       "c", ""},
      {"{'executor': 'nx:run-script', 'options': {'script': 's'}}", "npm run s", "s/api"},
      {"{'executor': 'nx:noop'}", "true", "s/api"},
      {"{'command': 'a {args.b}'}", nx, ""},
      {commands + "{'command': 'a', 'strict': true}}", nx, ""},
      {"{'executor': '@nx/js:tsc'}", nx, ""},
  }));
  INFO(target);
  const Loaded loaded({{"nx.json", "{}"},
                       {"package.json", "{}"},
                       {"s/api/project.json", "{'name': 'api', 'targets': {'x': " + target + "}}"}},
                      {"x"});
  CHECK(loaded.line("api#x") == line);
  CHECK(loaded.task("api#x").command->folder == folder);
}

TEST_CASE("Nx's projects, defaults and plugins") {
  RepoFiles files{
      {"nx.json",
       "{'targetDefaults': {'build': {'command': 'make', 'cache': true, 'dependsOn': "
       "['^build']}}}"},
      {"package.json", "{}"},
      {"tsconfig.base.json", "{'compilerOptions': {'paths': {'@x/b': ['b/index.ts']}}}"},
      {"a/project.json",
       "{'name': 'a', 'implicitDependencies': ['c'], 'targets': {'build': {}, 'ship': {'command': "
       "'s'}}}"},
      {"a/index.ts", "import '@x/b';"},
      {"b/project.json", "{'name': 'b', 'targets': {'build': {}}}"},
      {"b/index.ts", ""},
      {"c/project.json", "{'name': 'c', 'targets': {'build': {}}}"},
      {"old/project.json", "{'name': 'old', 'targets': {'build': {}}}"},
      {".nxignore", "old\n"}};
  const Loaded loaded(files, {"build", "ship"});
  CHECK(loaded.order() == "a#build<b#build,c#build a#ship b#build c#build");
  CHECK(loaded.line("b#build") == "make");
  CHECK(loaded.task("a#build").cacheable);
  CHECK_FALSE(loaded.task("a#ship").cacheable);
  CHECK(Loaded(files).workspace.find("a"));
  files["nx.json"] =
      "{'plugins': [{'plugin': '@nx/eslint/plugin', 'options': {'targetName': 'es'}}]}";
  CHECK_THAT(Loaded(files, {"es"}).line("b#es"), Contains("nx run-many -t es -p b"));
  files[".env"] = "A=1";
  CHECK_THAT(Loaded(files, {"ship"}).line("a#ship"), Contains("nx run a:ship"));
}

TEST_CASE("a root's script that fans out is no task, and its filters count") {
  const std::string packages = "lib#lint mid#lint";
  for (const auto& [script, order] : RepoFiles{
           {"turbo run lint", kEveryLint},
           {"npx turbo lint --continue --concurrency 4", kEveryLint},
           {"pnpm -r --parallel run lint", kEveryLint},
           {"npm run lint --workspaces --if-present", kEveryLint},
           {"yarn workspaces foreach -Apt run lint", kEveryLint},
           {"lerna run lint --stream", kEveryLint},
           {"nx affected -t lint --parallel 3", kEveryLint},
           {"testwake run lint", kEveryLint},
           {"npm run other", kEveryLint},
           {"turbo --filter=./p/* lint", packages},
           {"turbo lint --filter mid...", packages},
           {"pnpm --filter app^... lint", packages},
           {"pnpm -r --filter !app lint", packages},
           {"npm run lint -w lib -w p/mid", packages},
           {"lerna run lint --ignore app", packages},
           {"bun run --filter ./p/* lint", packages},
           {"nx run-many --targets=lint --projects=lib,mid", packages},
           {"nx run-many -t lint --exclude app", packages},
           {"turbo lint -F ...mid", "app#lint mid#lint"},
           {"yarn workspace lib lint", "lib#lint"},
           {"nx run lib:lint", "lib#lint"},
           {"turbo run gen", "lib#gen"},
       }) {
    INFO(script);
    RepoFiles files = three_members({}, "'other': 'turbo lint', 'lint': '" + script + "'");
    if (script.starts_with("nx")) files["nx.json"] = "{}";
    CHECK(Loaded(files, {"lint"}).order() == order);
  }
  const RepoFiles filtered = three_members({}, "'lint': 'turbo lint --filter lib'");
  CHECK(Loaded(filtered, {"lint"}, {"app"}).order() == "app#lint lib#lint");
}

TEST_CASE("no step of a root's script is dropped") {
  for (const auto& [scripts, order] : RepoFiles{
           {"'x': 'turbo lint && prettier --check .'", ".#x " + kEveryLint},
           {"'x': 'turbo lint', 'postx': 'prettier --check .'", ".#x " + kEveryLint},
           {"'x': 'run-s y z', 'y': 'turbo lint', 'z': 'knip'", ".#x " + kEveryLint},
           {"'x': 'turbo run gen && node bundle.js'", ".#x<lib#gen lib#gen"},
           {"'x': 'node fetch.js && turbo run gen'", ".#x lib#gen<.#x"},
           {"'x': 'a && turbo run gen && b'",
            ".#x:step1 .#x:step3<.#x:step1,lib#gen lib#gen<.#x:step1"},
           {"'x': 'pnpm -r gen && pnpm -r lint'",
            "app#lint<lib#gen lib#gen lib#lint<lib#gen mid#lint<lib#gen"},
       }) {
    INFO(scripts);
    CHECK(Loaded(three_members({}, scripts), {"x"}).order() == order);
  }
  CHECK(Loaded(three_members({}, "'lint': 'turbo lint && prettier --check .'"), {"lint"})
            .line(".#lint")
            .ends_with("&& prettier --check ."));
  const RepoFiles with_root_task =
      three_members({{"turbo.json", "{'tasks': {'lint': {}, '//#docs': {}}}"}},
                    "'lint': 'turbo lint docs', 'docs': 'd'");
  CHECK(Loaded(with_root_task, {"lint"}).order() == ".#docs " + kEveryLint);
}

TEST_CASE("a root's script that is not understood runs whole") {
  const std::string script =
      GENERATE("pnpm -r lint --parallel", "turbo lint -- *.js", "turbo lint || true",
               "turbo lint; knip", "cd p && turbo lint", "turbo lint $ARGS",
               "turbo lint --filter=[HEAD^]", "turbo lint --filter=gone", "turbo lint --only",
               "dotenv -- turbo run lint", "pnpm -r exec eslint", "turbo lint | tee log");
  INFO(script);
  const Loaded loaded(three_members({}, "'lint': '" + script + "'"), {"lint"});
  CHECK(loaded.order() == ".#lint");
  CHECK(loaded.line(".#lint") == "npm run lint");
}

TEST_CASE("a request stands for what the root's script or a group starts, and no more") {
  const RepoFiles files =
      three_members({{"go/go.mod", "module go\n"},
                     {"go/Makefile", "lint:\n\tvet\n"},
                     {"registry.toml", "tasks.all.after = ['gen', 'test']"}},
                    "'build': 'turbo build --filter app', 'ci': 'testwake run lint build'");
  for (const auto& [name, wanted] : RepoFiles{
           {"build", "app#build"},
           {"ci", "app#build app#lint go#lint lib#lint mid#lint"},
           {"all", "app#test go#test lib#gen lib#test mid#test"},
       }) {
    const Loaded loaded(files, {name});
    Strings requested;
    for (const auto& task : loaded.tasks) {
      if (task.is_requested)
        requested.push_back(loaded.workspace.projects[task.project].name + '#' + task.name);
    }
    std::ranges::sort(requested);
    CHECK(text::join(requested, " ") == wanted);
  }
}

TEST_CASE("a member that is a workspace itself keeps its own script") {
  const RepoFiles files = three_members(
      {{"p/mid/package.json",
        "{'name': 'mid', 'workspaces': ['in'], 'scripts': {'lint': 'npm run lint -w in'}}"},
       {"p/mid/in/package.json", "{'name': 'in', 'scripts': {'lint': 'l'}}"}},
      "'lint': 'pnpm -r lint'");
  CHECK(Loaded(files, {"lint"}).line("mid#lint") == "npm run lint");
}

TEST_CASE("a root that does the work itself becomes a project that any file reaches") {
  const Loaded loaded(three_members({}, "'lint': 'eslint .'"), {"lint"});
  CHECK(loaded.order() == ".#lint " + kEveryLint);
  CHECK(loaded.workspace.names() == Strings{".", "app", "lib", "mid"});
  CHECK(loaded.project(".").references.back().path.empty());
  CHECK(loaded.workspace.projects[loaded.project("mid").edges.at(0).project].name == "lib");
}

TEST_CASE("make targets and tox environments are tasks") {
  const RepoFiles files{
      {"go/go.mod", "module go\n"},
      {"go/Makefile",
       "include ../common.mk\nX := a\nidle:\ndocs: ; d\nagain:\n\ttestwake run lint\n"},
      {"go/docs/a.md", ""},
      {"common.mk", "vet lint: tools\n\tgolangci-lint run\n"},
      {"py/pyproject.toml", "[project]\nname = 'py'\n"},
      {"py/tox.ini", "[tox]\nenvlist = py3{9,10}\n[testenv:{lint,types}]\ncommands = x\n"},
      {"new/pyproject.toml", "[project]\nname = 'new'\n[tool.tox.env.types]\n"}};
  const Loaded loaded(files, {"lint", "docs", "types", "py310"});
  CHECK(loaded.order() == "go#docs go#lint new#types py#lint py#py310 py#types");
  CHECK(loaded.line("go#lint") == "make lint");
  CHECK(loaded.line("go#docs") == "make -B docs");
  CHECK(loaded.line("py#lint") == "tox -e lint");
  for (const char* name : {"X", "idle", "again"}) CHECK_THROWS(Loaded(files, {name}));
}

TEST_CASE("a Makefile runs beside a script only where there is another toolchain") {
  RepoFiles files = three_members({{"Makefile", "lint:\n\tall\n"}}, "'lint': 'turbo lint'");
  CHECK(Loaded(files, {"lint"}).order() == kEveryLint);
  files["go/go.mod"] = "module go\n";
  CHECK(Loaded(files, {"lint"}).line(".#lint") == "make lint");
}

TEST_CASE("a build is guessed only if the repository's tests do not run it first") {
  const auto is_guessed = [](RepoFiles changes, const std::string& root, const std::string& own) {
    changes["p/lib/package.json"] =
        "{'name': 'lib', 'main': 'dist/i.js', 'scripts': {'build': 'tsc', " + own + "}}";
    const Loaded loaded(three_members(changes, root));
    REQUIRE(loaded.project("lib").build);
    return loaded.project("lib").build_is_guessed;
  };
  const std::string plain = "'test': 'jest'";
  CHECK(is_guessed({}, "", plain));
  CHECK(is_guessed({}, "'test': 'vitest'", plain));
  CHECK(is_guessed({{"turbo.json", "{'tasks': {'test': {}}}"}}, "'test': 'turbo test'", plain));
  for (const char* root : {"'test': 'npm run build && vitest', 'build': 'tsc -b'",
                           "'test': 'vitest', 'pretest': 'tsc -b'", "'test': 'turbo build test'",
                           "'test': 'turbo test $X'", "'postinstall': 'pnpm -r build'"}) {
    INFO(root);
    CHECK_FALSE(is_guessed({}, root, plain));
  }
  CHECK_FALSE(is_guessed({}, "", "'test': 'tsc && jest'"));
  CHECK_FALSE(is_guessed({}, "", plain + ", 'pretest': 'npm run build'"));
  for (const auto& [file, content] :
       RepoFiles{{"turbo.json", "{'tasks': {'test': {'dependsOn': ['^build']}}}"},
                 {"turbo.jsonc", "{"},
                 {"nx.json", "{'targetDefaults': {'test': {'dependsOn': ['^build']}}}"},
                 {"Makefile", "test: build\n\tnpm test\n"},
                 {"registry.toml", "[packages.lib]\nbuild = 'tsc'"}}) {
    INFO(file);
    CHECK_FALSE(is_guessed({{file, content}}, "", plain));
  }
}

}  // namespace
}  // namespace testwake
