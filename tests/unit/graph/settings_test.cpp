#include "catch.hpp"
#include "loaded.hpp"

namespace testwake {
namespace {

Loaded with_registry(const std::string& registry, const Strings& names = {}) {
  return Loaded(three_members({{"registry.toml", registry}, {"go/go.mod", "module go\n"}}), names);
}

TEST_CASE("a task's table gives its command, projects, order and outputs") {
  const Loaded loaded = with_registry(
      "[tasks.types]\ncommand = 'tsc'\nprojects = ['p/*', 'app', '!lib']\n"
      "after = ['^build', 'lib#gen']\noutputs = ['out/**', '!out/tmp', '../shared']\ncache = false",
      {"types"});
  CHECK(loaded.order() ==
        "app#types<lib#build,lib#gen lib#build lib#gen mid#types<lib#build,lib#gen");
  const Task& task = loaded.task("mid#types");
  CHECK(task.command->folder == "p/mid");
  CHECK(task.outputs == Strings{"p/mid/out/**", "!p/mid/out/tmp", "p/shared"});
  CHECK_FALSE(task.cacheable);
}

TEST_CASE("a task's table without projects") {
  CHECK(with_registry("tasks.gen.command = 'x'", {"gen"}).order() == "lib#gen");
  CHECK(with_registry("tasks.x.command = 'x'", {"x"}).order() == "app#x go#x lib#x mid#x");
  CHECK(with_registry("tasks.x = {command = 'x', projects = ['.']}", {"x"}).order() == ".#x");
  CHECK(with_registry("tasks.x.after = ['gen', 'build']", {"x"}).order() ==
        "app#build<lib#build lib#build lib#gen");
}

TEST_CASE("[tasks.build] is also what tests wait for") {
  const Loaded loaded = with_registry(
      "[tasks.build]\ncommand = 'all'\nprojects = ['p/*']\noutputs = ['dist']\n"
      "[packages.mid]\nbuild = 'own'\noutputs = ['out']");
  CHECK(loaded.project("lib").build->line == "all");
  CHECK(loaded.project("lib").build_outputs == Strings{"p/lib/dist"});
  CHECK(loaded.project("mid").build->line == "own");
  CHECK(loaded.project("mid").build_outputs == Strings{"p/mid/out"});
  CHECK_FALSE(loaded.project("app").build);
}

TEST_CASE("a project's own table wins over globs, and those over the defaults") {
  const Loaded loaded = with_registry(
      "[packages.mid]\nretries = 4\nlocks = ['c']\n"
      "[packages.'p/*']\nretries = 3\nlocks = ['b']\ntrace = false\n"
      "[defaults]\nretries = 1\ntimeout = '1m'\nlocks = ['a']\n[defaults.js]\nretries = 2");
  for (const auto& [name, retries] :
       std::map<std::string, unsigned>{{"go", 1}, {"app", 2}, {"lib", 3}, {"mid", 4}}) {
    CHECK(loaded.project(name).retries == retries);
    CHECK(loaded.project(name).timeout == 60.0);
    CHECK(loaded.project(name).tracing.trace == (retries < 3));
  }
  CHECK(loaded.project("mid").locks == Strings{"a", "b", "c"});
  CHECK(with_registry("[packages.'app/*']\ntest = false").workspace.warnings ==
        Strings{
            "registry.toml:1: 'app/*' matches no project's path or name. Did you mean 'apps/*'?"});
}

TEST_CASE("not_depends_on cuts what manifests and sources show") {
  RepoFiles files = three_members(
      {{"p/mid/index.js", "require('../../apps/app/main.js');"}, {"apps/app/main.js", ""}});
  CHECK(Loaded(files).project("mid").edges.size() == 2);
  files["registry.toml"] = "[packages.mid]\nnot_depends_on = ['lib', 'apps/app']";
  const Loaded cut(files);
  CHECK(cut.project("mid").edges.empty());
  CHECK(cut.project("mid").references.empty());
  files["registry.toml"] += "\ndepends_on = ['lib']";
  CHECK(Loaded(files).project("mid").edges.size() == 1);
}

TEST_CASE("a second table at a project's path") {
  const auto with_table = [](const std::string& name, const std::string& more = "") {
    return Loaded(RepoFiles{{"api/package.json", "{'name': '@x/api', 'scripts': {'test': 'jest'}}"},
                            {"registry.toml", "discover = true\n[packages." + name +
                                                  "]\npath = 'api'\ntest = 'x'\n" + more}})
        .workspace;
  };
  for (const auto& both :
       {with_table("lint"), with_table("api-e2e"), with_table("b", "replace = false")}) {
    CHECK(both.projects.size() == 2);
    CHECK(both.projects[both.find("@x/api").value()].tests.at(0).line == "npm test");
    CHECK(both.warnings.empty());
  }
  for (const auto& one : {with_table("api"), with_table("lint", "replace = true")}) {
    CHECK(one.projects.size() == 1);
    CHECK(one.warnings.empty());
  }
  const Workspace renamed = with_table("server");
  CHECK(renamed.names() == Strings{"server"});
  CHECK_THAT(renamed.warnings.at(0), Catch::Contains("registry.toml:2: 'server' takes the place"));
}

TEST_CASE("mistakes in tasks and defaults name their line") {
  for (const auto& [registry, message] : RepoFiles{
           {"\n[tasks.test]", ":2: tests are not set in [tasks.test]"},
           {"[tasks.lint]\ncomand = 'x'", ":2: unknown key 'comand'. Did you mean 'command'?"},
           {"[tasks.lint]\ncommand = ' '", ":2: `command` must be a command"},
           {"[tasks.lint]\nafter = ['^biuld']", ":2: `after` names the task 'biuld'"},
           {"[tasks.lint]\nafter = ['lbi#gen']",
            ":2: 'lbi' matches no project's path or name. Did"},
           {"[tasks.lint]\nprojects = ['x/*']", ":2: 'x/*' matches no project"},
           {"[tasks.lint]\nprojects = ['go']", ":1: none of its projects has a task 'lint'"},
           {"[tasks.lint]\noutputs = ['../../../x']", "is not inside the workspace"},
           {"[defaults]\npath = 'x'", ":2: unknown key 'path'"},
           {"[defaults.pyhton]", ":1: there is no type 'pyhton'. Did you mean 'python'?"},
           {"[packages.mid]\nnot_depends_on = ['lbi']", ":2: 'mid' is cut off from 'lbi'"},
           {"[packages.mdi]", ":1: the package 'mdi' needs a `path`. Did you mean 'mid'?"},
       }) {
    CHECK_THROWS_WITH(with_registry(registry, {"lint"}), Catch::Contains(message));
  }
}

}  // namespace
}  // namespace testwake
