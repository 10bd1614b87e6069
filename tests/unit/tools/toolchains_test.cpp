// Cargo, Go, Python, Dart and Makefiles.
#include "catch.hpp"
#include "discovered.hpp"

namespace testwake {
namespace {

std::string crate(const std::string& name, const std::string& rest = "") {
  return "[package]\nname = '" + name + "'\n" + rest;
}

std::string pyproject(const std::string& name, const std::string& rest = "") {
  return "[project]\nname = '" + name + "'\n" + rest;
}

std::string words_of(const Package& package) {
  return package.test && package.test->membership ? package.test->membership->words : "alone";
}

TEST_CASE("Cargo members are those listed and those that members depend on") {
  const Discovered found({{"Cargo.toml",
                           "[workspace]\nmembers = ['c/*']\nexclude = ['c/old', 'apart']\n"
                           "dependencies.nick = { package = 'implied', path = 'implied' }"},
                          {"c/app/Cargo.toml", crate("app",
                                                     "[dependencies]\nnick.workspace = true\n"
                                                     "[target.'cfg(unix)'.dev-dependencies]\n"
                                                     "old = { path = '../old' }")},
                          {"c/old/Cargo.toml", crate("old")},
                          {"implied/Cargo.toml", crate("implied")},
                          {"stray/Cargo.toml", crate("stray")},
                          {"apart/Cargo.toml", crate("apart")},
                          {"apart/Cargo.lock", ""}});
  CHECK(found.projects() == "apart c/app implied");
  CHECK(found.links("c/app") == "(c/old) implied");
  CHECK(words_of(found.at("implied")) == "-p implied");
  CHECK(words_of(found.at("apart")) == "alone");
}

TEST_CASE("a Cargo patch reaches those that use it through a registry crate") {
  Contents files{{"Cargo.toml", "[workspace]\nmembers = ['app', 'solo', 'log']"},
                 {".cargo/config.toml", "[patch.crates-io]\ninner = { path = 'forks/inner' }"},
                 {"app/Cargo.toml", crate("app", "[dependencies]\nouter = '1'")},
                 {"solo/Cargo.toml", crate("solo", "[dependencies]\nlog = '1'")},
                 {"log/Cargo.toml", crate("log")}};
  CHECK(Discovered(files).links("solo") == "forks/inner");
  files["Cargo.lock"] =
      "[[package]]\nname = 'outer'\nsource = 'r'\ndependencies = ['inner 1.0.0']\n"
      "[[package]]\nname = 'log'\nsource = 'r'\n";
  const Discovered locked(files);
  CHECK(locked.links("app") == "forks/inner");
  CHECK(locked.links("solo").empty());
  CHECK(words_of(locked.at("log")) == "-p '[l]og'");
}

TEST_CASE("a root crate tests itself, and holds its targets") {
  const Discovered found(
      {{"Cargo.toml", crate("top",
                            "[[bin]]\npath = 'cli/main.rs'\n"
                            "[workspace]\nmembers = ['a']\ndefault-members = ['a']")},
       {"a/Cargo.toml", crate("a", "[lib]\npath = '../shared/lib.rs'")}});
  CHECK(found.test(".") == "cargo test -p top");
  CHECK(found.at(".").holds == Strings{"benches", "build.rs", "cli", "examples", "src", "tests"});
  CHECK(found.at("a").references.at(0).path == "shared");
}

TEST_CASE("a Go replacement counts where its module is required, at any distance") {
  const Discovered found(
      {{"app/go.mod",
        "\xEF\xBB\xBFmodule \"x/app\" // it\r\ngo 1.21\r\nrequire x/mid/v2 v2.0.0\r\n"
        "replace (\r\n x/mid/v2 v2.0.0 => \"../mid\"\r\n x/base => ../base/\r\n"
        " x/idle => ../idle\r\n x/far => y/far v1.0.0\r\n)\r\n"},
       {"mid/go.mod", "module x/mid/v2\nrequire(\n\tx/base v1.0.0 // indirect\n)\n"},
       {"base/go.mod", "module x/base\n"},
       {"idle/go.mod", "module x/idle\n"}});
  CHECK(found.at("app").problem.empty());
  CHECK(found.links("app") == "base mid");
  CHECK(found.links("mid").empty());
}

TEST_CASE("go.work joins its modules, also when git ignores it") {
  Contents files{{"a/go.mod", "module x/a\nrequire x/b v1.0.0\n"},
                 {"a/a.go", "package a"},
                 {"b/go.mod", "module x/b\n"},
                 {"b/tools.go", "//go:build tools\npackage b"},
                 {"out/go.mod", "module x/out\nrequire x/b v1.0.0\n"},
                 {"out/out_test.go", "package out"}};
  CHECK(Discovered(files, {"go.work"}).links("a") == "b");
  files["go.work"] = "use (\n./a\n./b\n)\n";
  const Discovered found(files);
  CHECK(found.links("a") == "b");
  CHECK(found.links("out").empty());
  CHECK(found.test("a") == "go test ./...");
  CHECK(found.test("b") == "go test ./... unsafe");
  CHECK(found.test("out") == "GOWORK=off go test ./...");
}

TEST_CASE("a root Go module holds its packages") {
  const Discovered found({{"go.mod", "module x"},
                          {"x.go", ""},
                          {"testdata/m/go.mod", "broken"},
                          {"internal/a/a.go", ""},
                          {"internal/a/b/b.go", ""},
                          {"bridge/test/go.mod", "module x/bridge/test"},
                          {"bridge/test/t.go", ""}});
  CHECK(found.projects() == ". bridge/test");
  CHECK(found.at(".").holds == Strings{"internal/a", "testdata", "x.go"});
}

TEST_CASE("a broken manifest names its line and keeps the toolchain's command") {
  const Discovered found({{"g/go.mod", "module g\n<<<<<<< HEAD\n"},
                          {"r/Cargo.toml", "[package]\nname = \n"},
                          {"p/pyproject.toml", "[project]\ndependencies = 'a'"},
                          {"w/go.work", "use (\n./m\n"},
                          {"w/m/go.mod", "module m"}});
  CHECK(found.at("g").problem.starts_with("g/go.mod:2: "));
  CHECK(found.at("r").problem.starts_with("r/Cargo.toml:2: "));
  CHECK(found.at("p").problem.starts_with("p/pyproject.toml:2: "));
  CHECK(found.at("w/m").problem.starts_with("w/go.work:"));
  CHECK(found.test("r") == "cargo test");
}

TEST_CASE("Python requirements are read from every kind of file") {
  Contents files{
      {"app/pyproject.toml",
       pyproject("app",
                 "dependencies = ['Acme.A[x]>=1', 'b @ file:///${PROJECT_ROOT}/../b']\n"
                 "[dependency-groups]\ndev = ['acme_c', { include-group = 'x' }]\n"
                 "[tool.hatch.metadata.hooks.h]\ndependencies = ['acme-d=={{ version }}']")},
      {"cfg/setup.cfg",
       "[metadata]\nname = cfg\n[options]\ninstall_requires =\n  acme-a>=1\n  six"},
      {"script/setup.py", "setup(name='script', install_requires=['acme-b', \"cfg\"])  # 'app'"},
      {"plain/requirements.txt", "-r ../shared.txt\n-e ../a[x]  # why\nfile:../b#egg=acme-b\n"},
      {"plain/tests/requirements.txt", "acme-d==1 \\\n  --hash=sha256:0\n"},
      {"plain/tests/test_it.py", ""},
      {"shared.txt", "acme-c\n-r plain/requirements.txt"},
      {"lint/pyproject.toml", "[tool.ruff]"}};
  for (const std::string name : {"a", "b", "c", "d"}) {
    files[name + "/pyproject.toml"] = pyproject("acme-" + name);
  }
  const Discovered found(files);
  CHECK(found.projects() == "a app b c cfg d plain script");
  CHECK(found.links("app") == "a b (c) d");
  CHECK(found.links("cfg") == "a");
  CHECK(found.links("script") == "b cfg");
  CHECK(found.links("plain") == "a b c d");
  CHECK(found.at("plain").references.at(0).path == "shared.txt");
  CHECK(found.test("app") == "none");
}

TEST_CASE("a uv workspace shares its sources, and each project runs only its own tests") {
  const Discovered found(
      {{"pyproject.toml",
        "[tool.uv]\nworkspace = { members = ['p/*'], exclude = ['p/old'] }\n"
        "sources.fork = [{ path = 'forks/it' }]"},
       {"tests/test_all.py", ""},
       {"p/a/pyproject.toml",
        pyproject("a", "dependencies = ['fork']\noptional-dependencies.test = ['pytest']")},
       {"p/a/test_a.py", ""},
       {"p/old/pyproject.toml", pyproject("old")}});
  CHECK(found.projects() == ". p/a");
  CHECK(found.links("p/a") == "forks/it");
  CHECK(found.test("p/a") == "uv run --extra test pytest");
  CHECK(found.test(".") == "uv run --with pytest pytest --ignore=p/a");
}

TEST_CASE("uv is told of a pytest that only a requirements file has") {
  const auto test_of = [](const std::string& settings) {
    return Discovered({{"pyproject.toml", pyproject("a", settings)},
                       {"uv.lock", ""},
                       {"test-requirements.txt", "pytest==8.0.0"},
                       {"tests/test_a.py", ""}})
        .test(".");
  };
  CHECK(test_of("") == "uv run --with pytest pytest");
  CHECK(test_of("optional-dependencies.test = ['pytest']") == "uv run --extra test pytest");
}

TEST_CASE("a Python suite runs through its own tools") {
  const auto test_of = [](const std::string& settings, const std::string& source) {
    return Discovered({{"pyproject.toml", pyproject("a", settings)}, {"tests/test_a.py", source}})
        .test(".");
  };
  const std::string unittest = "import unittest\nclass A(unittest.TestCase): pass\n";
  CHECK(test_of("", "def test_a(): pass") == "python3 -m pytest");
  CHECK(test_of("", unittest) == "python3 -m unittest discover -s tests");
  CHECK(test_of("", unittest + "def test_a(): pass") == "python3 -m pytest");
  CHECK(test_of("[tool.poetry]", "") == "poetry run pytest");
  CHECK(test_of("[tool.pdm.scripts]\ntest = 'pytest'", "") == "pdm run test");
  CHECK(test_of("[tool.hatch.envs.default.scripts]\ntest = 'pytest'", "") == "hatch run test");
}

TEST_CASE("Dart names resolve inside a workspace, and bricks are templates") {
  const Discovered found(
      {{"pubspec.yaml",
        "name: _\nworkspace: [a, app]\n"
        "dependency_overrides: {deep: {path: forks/deep}}"},
       {"a/pubspec.yaml", "name: a"},
       {"a/test/a_test.dart", ""},
       {"app/pubspec.yaml", "name: app\ndev_dependencies: {a: any, flutter_test: {sdk: flutter}}"},
       {"app/test/app_test.dart", ""},
       {"bricks/x/__brick__/pubspec.yaml", "name: {{name}}"},
       {"bricks/x/__brick__/test/x_test.dart", ""}});
  CHECK(found.projects() == "a app");
  CHECK(found.links("app") == "(a) forks/deep");
  CHECK(found.test("a") == "dart test");
  CHECK(found.test("app") == "flutter test");
}

TEST_CASE("a Makefile's test target wins over a toolchain's convention") {
  const std::string rule = "lint test: ## all\r\n\tgo test -race ./...\r\n";
  const Discovered found({{"a/go.mod", "module a"},
                          {"a/Makefile", rule},
                          {"b/go.mod", "module b"},
                          {"b/Makefile", rule},
                          {"b/test/b.go", ""},
                          {"c/Cargo.toml", crate("c")},
                          {"c/Makefile", "test := 1\n.PHONY: test\ntest-all:\n\ttrue\n"},
                          {"d/Makefile", rule}});
  CHECK(found.projects() == "a b c d");
  CHECK(found.test("a") == "make test");
  CHECK(found.test("b") == "make -B test");
  CHECK(found.test("c") == "cargo test");
}

TEST_CASE("a type has several spellings and a default command") {
  const auto tree = FileTree::in_memory({{"pnpm-lock.yaml", ""}});
  CHECK(tools::canonical_type("golang") == "go");
  CHECK(contains(tools::type_names(), "cargo"));
  CHECK(tools::default_test("typescript", tree, "web").line == "pnpm run test");
  CHECK(tools::default_test("py", tree, "api").line == "python3 -m pytest");
  CHECK(tools::default_test("flutter", tree, "app").line == "flutter test");
}

}  // namespace
}  // namespace testwake
