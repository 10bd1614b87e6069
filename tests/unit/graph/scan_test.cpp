// What the scan of sources selects on a machine that has no record.
#include "catch.hpp"
#include "loaded.hpp"
#include "testwake/graph/input_graph.hpp"

namespace testwake {
namespace {

// The paths of the projects that a change to the file selects.
std::string selected_by(const std::string& file, const RepoFiles& files) {
  const Loaded loaded(files);
  const graph::InputGraph graph(loaded.workspace, FileTree::in_memory(files));
  std::vector<graph::InputGraph::Seed> seeds;
  graph.add_seeds(file, graph::InputGraph::Lockfiles::Narrowed, seeds);
  const auto reasons = graph.reach(seeds);
  Strings paths;
  for (size_t at = 0; at < reasons.size(); ++at) {
    if (reasons[at].kind != Reason::Kind::Unaffected)
      paths.push_back(loaded.workspace.projects[at].path);
  }
  return text::join(paths, " ");
}

RepoFiles api_and_db(RepoFiles more) {
  more.insert({{"registry.toml",
                "discover = false\n[packages]\napi = { path = 'api', test = 'check' }\n"
                "db = { path = 'db', test = 'check' }\n"},
               {"CHANGELOG.md", ""},
               {"LICENSE", ""},
               {"api/code.txt", ""},
               {"db/sql/1.sql", ""},
               {"db/sql/2.sql", ""},
               {"db/sql/first run.sql", ""},
               {"db/sql/$id.sql", ""},
               {"db/_colours.scss", ""}});
  return more;
}

using Source = std::pair<const char*, const char*>;

TEST_CASE("a path that climbs out and ends in something unknown counts for all that it may reach") {
  for (const auto& [file, content] : std::initializer_list<Source>{
           {"api/a.py", "R = Path(__file__).resolve().parents[1]\ndef f(n): return R / n"},
           {"api/a.py", "open(os.path.join(os.path.dirname(__file__), os.pardir, name))"},
           {"api/a.py", "R = Path(__file__).parent.parent\nfor f in R.rglob(kind): pass"},
           {"api/a.py", "R = Path(__file__).parent.parent\nopen(f'{R}/{name}')"},
           {"api/a.py", "ROOT = Path(__file__).parent.parent"},
           {"api/a.py", "open(Path.cwd().parent / name)"},
           {"api/a.py", "os.walk('..')"},
           {"api/a.py", "run(command, cwd='..')"},
           {"api/src/a.js", "read(path.join(__dirname, '..', '..', name))"},
           {"api/src/a.js", "read(new URL(`../../${name}`, import.meta.url))"},
           {"api/src/a.js", "read('../' + name)"},
           {"api/src/a.js", "read(path.resolve(process.cwd(), '..', name))"},
           {"api/src/a.js", "export const top = resolve(__dirname, '../..'); join(top, 'x.json')"},
           {"api/src/a.js", "await import(`../../${name}`)"},
           {"api/x/a.go", "os.ReadFile(filepath.Join('..', '..', name))"},
           {"api/x/a.go",
            "_, f, _, _ := runtime.Caller(0)\nread(filepath.Join(filepath.Dir(f), '../..', n))"},
           {"api/x/a.go", "top, err := filepath.Abs('../..')\nfilepath.Walk(top, visit)"},
           {"api/src/a.rs", "Path::new(env!('CARGO_MANIFEST_DIR')).parent().unwrap().join(name)"},
           {"api/src/a.rs", "read(format!('{}/../{}', env!('CARGO_MANIFEST_DIR'), name))"},
           {"api/src/A.java", "Files.readString(Paths.get('..').resolve(name));"},
           {"api/src/a.kt", "File('../$name').readText()"},
           {"api/src/a.cs", "File.ReadAllText(Path.Combine('..', name));"},
           {"api/lib/a.rb", "File.read(File.join(File.expand_path('../..', __dir__), name))"},
           {"api/lib/a.dart", "File('../$name').readAsStringSync();"},
           {"api/src/a.c", "snprintf(path, size, '../%s', name);"},
           {"api/bin/a.sh", "TOP=$(cd '$(dirname '$0')/../..' && pwd)\ncat '$TOP/$1'"},
           {"api/Makefile", "TOP := ..\nall:\n\tcat $(TOP)/$(NAME)"},
       }) {
    INFO(content);
    CHECK(selected_by("db/sql/2.sql", api_and_db({{file, content}})) == "api db");
    CHECK(selected_by("CHANGELOG.md", api_and_db({{file, content}})) == "api");
  }
}

TEST_CASE("a helper's own folder counts for the project that uses it, unless it lists members") {
  const auto with = [](const std::string& helper, const char* content) {
    return api_and_db({{"api/a.js", "require('../" + helper + "')"}, {helper, content}});
  };
  CHECK(selected_by("db/sql/2.sql", with("load.js", "read(join(__dirname, name))")) == "api db");
  CHECK(selected_by("db/sql/2.sql", with("vitest.config.js", "x = {projects: ['./*']}")) == "db");
}

TEST_CASE("a computed part may hold slashes") {
  const auto files = api_and_db({{"api/a.py", "open(f'../{name}.sql')"}});
  CHECK(selected_by("db/sql/2.sql", files) == "api db");
  CHECK(selected_by("db/_colours.scss", files) == "db");
}

TEST_CASE("a folder above counts whole only where its use is out of sight") {
  const char* paths = "R = Path(__file__).parents[1]\nSCHEMA = R / 'db/sql/1.sql'";
  const auto with_import = [&](const char* line) {
    return selected_by("db/sql/2.sql", api_and_db({{"api/paths.py", paths}, {"api/b.py", line}}));
  };
  CHECK(with_import("from paths import SCHEMA") == "db");
  CHECK(with_import("from paths import R") == "api db");
  CHECK(with_import("import paths") == "api db");
  for (const auto& [file, content] : std::initializer_list<Source>{
           {"api/src/a.js", "if (part === '..' || name.startsWith('../')) skip(part, '..')"},
           {"api/src/a.js", "read(path.join(__dirname, '..', name))"},
           {"api/src/a.js", "read(path.join(folder, '..', name))"},
           {"api/src/a.js", "await import(`../${name}`)"},
           {"api/src/a.js", "const top = resolve(__dirname, '../..'); show(relative(top, file))"},
           {"api/bin/a.sh", "cd '$(dirname '$0')/..'\ncat '$from/$name' */x"},
       }) {
    INFO(content);
    CHECK(selected_by("db/sql/2.sql", api_and_db({{file, content}})) == "db");
  }
}

TEST_CASE("a string that is exactly a file's path counts for that file alone") {
  struct Case {
    const char* file;
    const char* content;
    const char* named = "db/sql/1.sql";
  };
  for (const auto& [file, content, named] : std::initializer_list<Case>{
           {"api/a.py", "read('db/sql/1.sql')"},
           {"api/a.go", "read('db/sql/first run.sql')", "db/sql/first run.sql"},
           {"api/a.js", "read('db/sql/$id.sql')", "db/sql/$id.sql"},
           {"api/a.rs", "read('CHANGELOG.md')", "CHANGELOG.md"},
           {"api/a.rb", "read('LICENSE')", "LICENSE"},
           {"api/settings.ini", "[db]\nschema = ../db/sql/1.sql"},
           {"api/alembic.ini", "schema = %(here)s/../db/sql/1.sql"},
           {"api/conf/a.yaml", "files:\n  - db/sql/first run.sql", "db/sql/first run.sql"},
           {"api/conf/a.json", "{'schema':['${ROOT}/db/sql/1.sql']}"},
           {"api/conf/a.xml", "<file>../../db/sql/1.sql</file>"},
           {"api/.env.test", "DATABASE=sqlite:///../db/sql/1.sql"},
           {"api/a.unheard-of", "load db/sql/1.sql"},
           {"api/index.html", "<link href='../db/_colours.scss'>", "db/_colours.scss"},
           {"api/a.scss", "@use '../db/colours' as c;", "db/_colours.scss"},
           {"api/a.css", "a { background: url(../db/sql/1.sql?v=2) }"},
       }) {
    INFO(content);
    CHECK(selected_by(named, api_and_db({{file, content}})).starts_with("api"));
    CHECK(selected_by("db/sql/2.sql", api_and_db({{file, content}})) == "db");
  }
  for (const auto* file : {"api/package.json", "api/yarn.lock", "api/go.sum", "api/README.md"}) {
    INFO(file);
    CHECK(selected_by("db/sql/1.sql", api_and_db({{file, "{'x': 'db/sql/1.sql'}"}})) == "db");
  }
}

TEST_CASE("settings count for whoever names them") {
  const RepoFiles settings{{"conf.yaml", "schema: db/sql/1.sql"}};
  CHECK(selected_by("db/sql/1.sql", api_and_db(settings)) == "db");
  auto files = api_and_db(settings);
  files["api/a.py"] = "load('../conf.yaml')";
  CHECK(selected_by("db/sql/1.sql", files) == "api db");
}

TEST_CASE("a .gitattributes counts for those who name a file below it") {
  const auto files = api_and_db({{"api/a.py", "read('../db/sql/1.sql')"}});
  CHECK(selected_by("db/.gitattributes", files) == "api db");
  CHECK(selected_by("db/other/.gitattributes", files) == "db");
}

RepoFiles members(RepoFiles more) {
  more.insert({{"package.json", "{'workspaces': ['p/*']}"},
               {"p/a/package.json", "{'name': 'a'}"},
               {"p/b/package.json", "{'name': 'b'}"},
               {"p/c/package.json", "{'name': 'c', 'dependencies': {'b': '*'}}"}});
  return more;
}

TEST_CASE("an import in a fixture counts only for its project's own tests") {
  const auto with = [](RepoFiles more) {
    more["p/b/src/fixtures/app.js"] = "import 'a'";
    return members(std::move(more));
  };
  CHECK(selected_by("p/a/index.js", with({})) == "p/a p/b");
  CHECK(selected_by("p/b/src/fixtures/app.js", with({})) == "p/b p/c");
  CHECK(selected_by("p/a/index.js", with({{"p/b/src/index.js", "import './fixtures/app.js'"}})) ==
        "p/a p/b p/c");
  CHECK(selected_by("p/a/index.js", with({{"p/c/index.js", "import 'b/src/fixtures/app.js'"}})) ==
        "p/a p/b p/c");
}

TEST_CASE("a computed path that no call takes counts only for its project's own tests") {
  const auto with = [](const char* code) { return members({{"p/b/src/a.js", code}}); };
  CHECK(selected_by("p/a/index.js", with("return `../${name}`")) == "p/a p/b");
  CHECK(selected_by("p/a/index.js", with("read(`../${name}`)")) == "p/a p/b p/c");
}

TEST_CASE("one ecosystem's manifest is no input of another's projects") {
  const auto with = [](RepoFiles more) {
    more.insert({{"go.work", "go 1.21\nuse ./svc\n"},
                 {"svc/go.mod", "module example.invalid/svc\n"},
                 {"svc/a_test.go", "package svc"}});
    return members(std::move(more));
  };
  CHECK(selected_by("package.json", with({})) == "p/a p/b p/c");
  CHECK(selected_by("go.work", with({})) == "svc");
  for (const auto& [file, content] : std::initializer_list<Source>{
           {"svc/b.go", "read('../package.json')"},
           {"svc/b.go", "read(filepath.Join(top, 'package.json'))"},
           {"svc/web/build.js", ""},
           {"registry.toml",
            "discover = true\npackages.svc = { path = 'svc', test = 'npx lint && go test' }"},
           {"registry.toml", "shared = ['package.json']"},
       }) {
    INFO(content);
    CHECK(selected_by("package.json", with({{file, content}})) == "p/a p/b p/c svc");
  }
}

}  // namespace
}  // namespace testwake
