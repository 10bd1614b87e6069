#include "catch.hpp"
#include "discovered.hpp"
#include "tools/python/root_run.hpp"

namespace testwake::python_test {
namespace {

const std::string kPlain = "def test_it(): pass\n";
const std::string kCase = "class A(TestCase):\n  def test_it(self): pass\n";
const std::string kProject = "project.name = 'a'\n";

TEST_CASE("Django's runner and pytest each get their tests") {
  const auto with = [](Contents files) {
    files.insert({{"requirements.txt", "django"},
                  {"manage.py", ""},
                  {"polls/__init__.py", ""},
                  {"polls/tests.py", kCase}});
    return Discovered(files).tests(".");
  };
  const std::string django = "python3 manage.py test";
  CHECK(with({}) == django);
  CHECK(with({{"requirements.txt", "django\npytest"}, {"polls/test_more.py", kCase}}) == django);
  CHECK(with({{"polls/test_more.py", kCase}, {"scripts/test_x.py", kPlain}}) ==
        django + "; python3 -m pytest ./scripts/test_x.py");
  CHECK(with({{"loose/tests_views.py", kCase}}) == django + "; " + django + " ./loose");
  CHECK(with({{"requirements.txt", "django\npytest-django"}, {"test_x.py", kPlain}}) ==
        django + "; python3 -m pytest");
  CHECK(with({{"pytest.ini", "[pytest]\nDJANGO_SETTINGS_MODULE = s\npython_files = tests.py"}}) ==
        "python3 -m pytest");
  CHECK(
      Discovered({{"setup.py", ""}, {"site/manage.py", "import django"}, {"site/tests.py", kCase}})
          .tests(".") == "site: " + django);
}

TEST_CASE("test files that pytest would pass over are run, or named") {
  const auto with = [](Contents files) {
    files.insert({{"pyproject.toml", kProject}, {"tests/test_a.py", kPlain}});
    return Discovered(files);
  };
  CHECK(with({{"a/tests.py", kCase}, {"a/testing.py", "def test_client(): pass"}}).tests(".") ==
        "python3 -m pytest; python3 -m pytest ./a/tests.py");
  const auto chosen = with({{"pytest.ini", "[pytest]\ntestpaths = tests"},
                            {"e2e/test_b.py", kPlain},
                            {"a/test_utils.py", "HELPER = 1"}});
  CHECK(chosen.tests(".") == "python3 -m pytest");
  CHECK(chosen.left_out(".") == "python3 -m pytest ./e2e/test_b.py");
}

TEST_CASE("tests that only unittest finds are run, or named") {
  const auto with = [](Contents files) {
    files.emplace("pyproject.toml", kProject);
    return Discovered(files);
  };
  const std::string loader = "def load_tests(loader, tests, pattern): pass";
  const std::string unittest = "python3 -m unittest";
  CHECK(with({{"test_a.py", kCase}, {"test_doc.py", loader}}).tests(".") == unittest + " discover");
  CHECK(with({{"test_a.py", kPlain}, {"test_doc.py", loader}}).tests(".") ==
        unittest + " test_doc.py; python3 -m pytest");
  CHECK(with({{"tests/__init__.py", kCase}}).tests(".") == unittest + " discover -s tests -t .");
  for (const auto& usual : {kCase, kPlain}) {
    CHECK(with({{"test_a.py", usual}, {"api_tests.py", kCase}}).left_out(".") ==
          "python3 -m pytest ./api_tests.py");
  }
  for (const auto& file : Contents{{"a/tests/__init__.py", kCase},
                                   {"a/tests_views.py", "class Views(Mixin, Base): pass"}}) {
    CHECK(with({{"manage.py", "import django"}, {"a/__init__.py", ""}, file}).tests(".") ==
          "python3 manage.py test");
  }
}

TEST_CASE("a test task of Poe or taskipy is the suite") {
  const auto test_of = [](const std::string& settings) {
    return Discovered({{"pyproject.toml", kProject + settings}, {"test_a.py", kPlain}}).tests(".");
  };
  const std::string needs = "project.dependencies = ['poethepoet', 'taskipy']\n";
  CHECK(test_of(needs + "tool.poe.tasks.test = ['types', 'unit']") == "poe test");
  CHECK(test_of(needs + "tool.taskipy.tasks.test = 'pytest --doctest-modules'") == "task test");
  CHECK(test_of(needs + "tool.poe.tasks.test = 'pytest'") == "python3 -m pytest");
}

TEST_CASE("Python tests with no manifest start where their imports and fixtures are") {
  const Discovered found({{"lib/m.py", ""},
                          {"tools/test_a.py", "from lib import m\n" + kPlain},
                          {"svc/conftest.py", ""},
                          {"svc/jobs/test_a.py", kPlain}});
  CHECK(found.tests("tools") == ".: python3 -m pytest ./tools");
  CHECK(found.tests("svc/jobs") == "svc: python3 -m pytest ./jobs");
}

TEST_CASE("a part of the product may be named as sample folders are") {
  const Discovered found({{"data/test_a.py", kPlain},
                          {"services/user-data/test_a.py", kPlain},
                          {"assets/tests/test_a.py", kPlain},
                          {"assets/lib/test_a.py", kPlain},
                          {"docs/data/test_a.py", kPlain},
                          {"sample_data/test_a.py", kPlain},
                          {"web/tests/data/test_a.py", kPlain}});
  CHECK(found.projects() == "assets/tests data services/user-data");
}

TEST_CASE("pytest's settings come from the first file that has any") {
  const auto test_of = [](Contents files) {
    files.insert({{"a/pyproject.toml", kProject}, {"a/check_it.py", kPlain}});
    return Discovered(files).test("a");
  };
  const std::string toml = "[pytest]\npython_files = ['check_*.py']";
  const std::string ini = "[pytest]\npython_files = check_*.py";
  CHECK(test_of({}) == "none");
  for (const auto* name : {"a/pytest.toml", "a/.pytest.toml", "pytest.toml"})
    CHECK(test_of({{name, toml}}) == "python3 -m pytest");
  CHECK(test_of({{"a/.pytest.ini", ini}, {"a/tox.ini", "[pytest]\npython_files = x"}}) ==
        "python3 -m pytest");
  CHECK(test_of({{"a/pytest.toml", ""}, {"a/pytest.ini", ini}}) == "none");
}

TEST_CASE("a project with only doctests, or a plug-in's files, is tested") {
  const auto test_of = [](const std::string& settings, const Contents::value_type& file) {
    return Discovered(
               {{"pyproject.toml", kProject + "[tool.pytest.ini_options]\n" + settings}, file})
        .test(".");
  };
  const std::string pytest = "python3 -m pytest";
  CHECK(test_of("addopts = '--doctest-modules'", {"m.py", ">>> 1"}) == pytest);
  CHECK(test_of("addopts = '--doctest-modules'", {"m.py", ""}) == "none");
  CHECK(test_of("addopts = '--doctest-glob=*.md'", {"README.md", ""}) == pytest);
  CHECK(test_of("", {"conftest.py", "pytest_collect_file = Sybil().pytest()"}) == pytest);
  CHECK(test_of("testpaths = ['t']", {"t/test_types.yml", ""}) == pytest);
  CHECK(test_of("testpaths = ['t']", {"t/__init__.py", ""}) == "none");
}

TEST_CASE("Python tests with no manifest run beside the code that they test") {
  const Discovered found({{"tools/test_app.py", kPlain},
                          {"tests/test_all.py", kPlain},
                          {"svc/tests/unit/test_a.py", kPlain},
                          {"api/tests/test_a.py", "from api import app\n" + kPlain},
                          {"old/test_a.py", kCase},
                          {"scripts/test_connection.py", "print(connect())"},
                          {"web/fixtures/test_sample.py", kPlain}});
  CHECK(found.projects() == "api/tests old svc/tests tests tools");
  CHECK(found.tests("tools") == "python3 -m pytest");
  CHECK(found.tests("tests") == ".: python3 -m pytest ./tests");
  CHECK(found.tests("svc/tests") == "svc: python3 -m pytest ./tests");
  CHECK(found.links("svc/tests") == "(svc)");
  CHECK(found.tests("api/tests") == ".: python3 -m pytest ./api/tests");
  CHECK(found.tests("old") == "python3 -m unittest discover");
}

TEST_CASE("a Pipfile gives a manager, a script and edges") {
  const Discovered found({{"a/Pipfile", "[packages]\nb = {path = '../b'}\n[dev-packages]\nc = '*'"},
                          {"a/test_a.py", kPlain},
                          {"b/Pipfile", "scripts.test = 'python check.py'"},
                          {"c/pyproject.toml", "project.name = 'c'"}});
  CHECK(found.test("a") == "pipenv run python -m pytest");
  CHECK(found.links("a") == "b (c)");
  CHECK(found.test("b") == "pipenv run test");
}

Contents two_members(Contents more) {
  more.insert({{"p/a/pyproject.toml", "project = {name = 'a', version = '1'}"},
               {"p/a/tests/test_a.py", kPlain},
               {"p/b/pyproject.toml", "project = {name = 'b', version = '1'}"},
               {"p/b/tests/test_b.py", kPlain}});
  return more;
}

TEST_CASE("a root's run that two modules of one name break stays whole") {
  const Discovered found(
      two_members({{"pytest.ini", "[pytest]\ntestpaths = p"}, {"p/b/tests/test_a.py", kPlain}}));
  CHECK(found.tests(".") == "python3 -m pytest");
  CHECK(found.links(".") == "(p/a) (p/b)");
  CHECK(found.tests("p/a") == "none");
}

TEST_CASE("a workspace that uv refuses gives uv a command to fail in") {
  const auto faulty = [](Contents files) {
    files.emplace("pyproject.toml",
                  "[tool.uv]\nworkspace.members = ['p/*', 'gone']\n"
                  "sources.x.workspace = true");
    const Discovered found(two_members(files));
    for (const auto* folder : {".", "p/c"}) {
      if (folder != std::string(".") && !files.contains("p/c/pyproject.toml")) continue;
      if (!found.at(folder).problem.empty()) return found.test(folder);
    }
    return std::string("none");
  };
  const std::string uv = "uv run --with pytest pytest";
  CHECK(faulty({{"p/.cache/x", ""}}) == "none");
  CHECK(faulty({{"p/c/m.py", ""}}) == uv);
  CHECK(faulty({{"p/c/pyproject.toml", "project = {name = 'c', dynamic = ['version']}"}}) ==
        "none");
  for (const auto* manifest : {"[project", "[tool.ruff]\n[build-system]", "project.name = 'c'",
                               "project.version = '1'", "project = {name = 'A', version = '1'}",
                               "project = {name = 'c', version = '1', dependencies = ['x']}"}) {
    INFO(manifest);
    CHECK(faulty({{"p/c/pyproject.toml", manifest}}) == uv);
  }
}

TEST_CASE("a pytest line of the repository's own is divided only where that changes nothing") {
  const auto parts = [](const std::string& line, Contents more = {}) {
    const FileTree tree = FileTree::in_memory(two_members(std::move(more)));
    auto packages = tools::discover(tree);
    const auto found = tools::python::split_run(tree, {line, ""}, packages);
    Strings lines;
    for (const auto& [at, commands] : found.value_or(tools::RunParts()))
      lines.push_back(packages[at].path + ": " + commands.front().line);
    return found ? text::join(lines, "; ") : "whole";
  };
  CHECK(parts("A='b c' uv run pytest -n 2") ==
        "p/a: A='b c' uv run pytest -n 2 ./p/a; p/b: A='b c' uv run pytest -n 2 ./p/b");
  CHECK(parts("pytest p/*/tests -q") == "p/a: pytest -q ./p/a/tests; p/b: pytest -q ./p/b/tests");
  CHECK(parts("pytest --ignore=p/a") == "p/b: pytest --ignore=p/a ./p/b");
  CHECK(parts("coverage run -m pytest p/a") == "p/a: coverage run -m pytest p/a");
  for (const auto* line : {"pytest p gone", "pytest $FLAGS", "pytest -c x.ini", "pytest | cat",
                           "pytest --doctest-modules", "coverage run -m pytest", "mypy p"}) {
    INFO(line);
    CHECK(parts(line) == "whole");
  }
  CHECK(parts("pytest", {{"p/a/pytest.ini", ""}}) == "whole");
  CHECK(parts("pytest", {{"conftest.py", ""}}) == "whole");
  CHECK(parts("pytest", {{"p/b/tests/test_a.py", kPlain}}) == "whole");
}

}  // namespace
}  // namespace testwake::python_test
