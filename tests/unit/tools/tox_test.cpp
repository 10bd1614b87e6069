#include "catch.hpp"
#include "discovered.hpp"
#include "tools/python/tox/direct.hpp"
#include "tools/python/tox/factors.hpp"
#include "tools/python/tox/installs.hpp"
#include "tools/python/tox/suite.hpp"

namespace testwake::tox_test {
namespace {

namespace tox = tools::python::tox;

const std::string kTest = "def test_it(): pass\n";

std::string brief(const std::string& commands) {
  return text::replace_all(commands, "tox --skip-missing-interpreters=false -e ", "@");
}

Contents one_project(const std::string& settings, Contents more = {}) {
  more.insert({{"tox.ini", settings},
               {"pyproject.toml", "project.name = 'a'"},
               {"tests/unit/test_a.py", kTest},
               {"tests/slow/test_b.py", kTest}});
  return more;
}

// The environment's line without tox, given the argument `-x`.
std::string direct(const Contents& files, const std::string& name = "py311") {
  const FileTree tree = FileTree::in_memory(files);
  const auto environment =
      tox::TestEnvironment::read(tree, tox::Config::read(tree, ""), name,
                                 Environment(Environment::Variables{{"OUT", "side"}}));
  return environment.is_certain ? tox::direct_line(environment, {"/r", "/s", {"-x"}}) : "uncertain";
}

TEST_CASE("tox's lists of names are expanded") {
  const auto names = [](const std::string& list) {
    return text::join(tox::expand_names(list).value_or(Strings{"?"}), " ");
  };
  CHECK(names("py3{9, 10}-{a,b}, lint\ndocs") == "py39-a py39-b py310-a py310-b lint docs");
  CHECK(names("py3{9-11}{,-x}") == "py39 py39-x py310 py310-x py311 py311-x");
  CHECK(names("{env:LIST}") == "?");
  CHECK(names("{0-999}{0-999}") == "?");
}

TEST_CASE("tox's factors choose among lines") {
  const std::string lines =
      "all\na-b: both\na,c: either\n!a: other\npy{27,311}: new\nx @ https://h: y";
  CHECK(tox::lines_for("py311-b-a", lines) == "all\nboth\neither\nnew\nx @ https://h: y");
  CHECK(tox::lines_for("c", lines) == "all\neither\nother\nx @ https://h: y");
  CHECK(tox::lines_for("b", "a: one \\\ntwo\nthree") == "three");
}

TEST_CASE("tox's commands are read as tox reads them") {
  const std::vector<std::pair<std::string, std::string>> rows{
      {"commands = pytest {posargs:tests}", "python3 -m pytest tests -x"},
      {"commands = pytest [] -q", "python3 -m pytest -x -q"},
      {"commands = {envpython} -m unittest", "python3 -m unittest -x"},
      {"commands = {envbindir}/pytest {toxinidir}/t --basetemp={envtmpdir} # why",
       "python3 -m pytest /r/t --basetemp=/s -x"},
      {"commands =\n  pytest \\\n    -k 'a or b' \\\n    py27: -q \\\n    t",
       "python3 -m pytest -k 'a or b' t -x"},
      {"setenv =\n  A={env:OUT}\n  OUT={env:OUT}2\ncommands = run {env:A} {env:B:b} {posargs}",
       "run side2 b -x"},
      {"commands_pre = pip install x\n  gen\ncommands = coverage run -m pytest\n  - coverage "
       "report",
       "gen && python3 -m coverage run -m pytest -x && { python3 -m coverage report || true; }"},
      {"commands = pytest\ncommands_post = stop",
       "( python3 -m pytest -x; status=$?; stop && exit $status )"},
      {"commands = {[base]commands}\n[base]\ncommands = py311: pytest a\n  py27: pytest b",
       "python3 -m pytest a -x"},
      {"commands = pytest a\n[testenv:py{310,311}]\ncommands = pytest b", "python3 -m pytest b -x"},
      {"commands = pytest a\n[testenv:py311]\ncommands = x: pytest b", "python3 -m pytest a -x"},
      {"commands = pytest {envsitepackagesdir}/a", "uncertain"},
      {"commands = pytest > log", "uncertain"},
      {"commands = sh -c 'pip install . && pytest'", "uncertain"},
      {"commands = pytest\nchangedir = {envtmpdir}", "uncertain"},
      {"commands = pytest\nsetenv = file|.env", "uncertain"},
      {"commands = {[testenv]commands} {[testenv]commands}", "uncertain"},
  };
  for (const auto& [settings, line] : rows) {
    INFO(settings);
    CHECK(direct({{"tox.ini", "[testenv]\n" + settings}}) == line);
  }
}

TEST_CASE("tox's settings are found in each of its files") {
  const std::string ini = "[testenv]\r\ncommands = pytest t {posargs}\r\n";
  const std::string table =
      "commands = [['pytest', {replace = 'posargs', default = ['t'], extend = true}]]";
  const std::string line = "python3 -m pytest t -x";
  CHECK(direct({{"tox.ini", "[flake8]"}, {"setup.cfg", "[tox:tox]\n" + ini}}) == line);
  CHECK(direct({{"pyproject.toml",
                 "tool.tox.legacy_tox_ini = '''\n  [testenv]\n  deps = a\n"
                 "  commands = pytest t\n'''"}}) == line);
  CHECK(direct({{"pyproject.toml", "[tool.tox.env_run_base]\n" + table}}) == line);
  CHECK(direct({{"tox.toml", "[env_run_base]\n" + table +
                                 "\n[env.py311]\ncommands = [{replace = 'ref', of = "
                                 "['env_run_base', 'commands'], extend = true}]"}}) == line);
  CHECK(direct({{"tox.toml", "env_run_base.commands = [['pytest', {replace = 'new'}]]"}}) ==
        "uncertain");
  CHECK_FALSE(Discovered(Contents{{"tox.toml", "env_list = ["}}).at(".").problem.empty());
}

TEST_CASE("tox's suite is its listed tests, once for all interpreters") {
  struct Row {
    std::string list;
    std::string settings;
    std::string tests;
    std::string left_out = "none";
  };
  const std::string slow = "python3 -m pytest ./tests/slow/test_b.py";
  const std::vector<Row> rows{
      {"py{39,311}, pypy3, lint", "commands = pytest\n[testenv:lint]\ncommands = ruff", "@py"},
      {"", "commands = pytest", "@py"},
      {"py311, py311-mypy", "commands = !mypy: pytest\n  mypy: mypy .", "@py"},
      {"py311-dj{4,5,main}", "commands = pytest", "@py-dj5"},
      {"py311, py311-cov", "commands = !cov: pytest\n  cov: pytest --cov a", "@py-cov"},
      {"py311", "commands = python check.py", "python3 -m pytest; @py"},
      {"py311", "commands = python run_tests.py", "@py"},
      {"py311-{a,b}", "commands = a: pytest tests/unit\n  b: pytest tests/slow", "@py-a; @py-b"},
      {"py311-{c,pure}", "setenv = pure: PURE=1\ncommands = pytest", "@py-c; @py-pure"},
      {"py311", "commands = pytest tests/unit", "@py", slow},
      {"py311", "commands = pytest --ignore tests/slow", "@py", slow},
      {"py311", "commands = pytest tests/unit\n[testenv:slow]\ncommands = pytest tests/slow", "@py",
       "tox -e slow"},
      {"py311", "commands = pytest tests\n[testenv:slow]\ncommands = pytest tests/slow", "@py"},
      {"py311, db",
       "commands = pytest tests/unit\n[testenv:db]\nallowlist_externals = docker\n"
       "commands = docker compose up\n  pytest tests/slow",
       "@py", "tox -e db"},
      {"lint", "[testenv:lint]\ncommands = ruff\n[testenv:unit]\ncommands = pytest", "@unit"},
      {"lint", "[testenv:lint]\ncommands = ruff", "python3 -m pytest"},
      {"{env:LIST}", "commands = pytest", "tox"},
      {"a, b", "commands = pytest\n  a: python check.py", "@a; @b"},
      {"a, b", "commands = a: pytest -W error\n  b: pytest", "@a; @b"},
      {"a, b", "commands = a: pytest --cov-fail-under=90\n  b: pytest", "@a; @b"},
      {"a, b", "commands = pytest\nsetenv = a: PYTHONOPTIMIZE=1", "@a; @b"},
      {"py3-{core,domain}", "commands = core: pytest tests/unit\n  domain: pytest tests/slow",
       "@py-core; @py-domain"},
      {"py{310,311}, py311-slow", "commands = !slow: pytest -m fast\n  slow: pytest -m slow",
       "@py; @py-slow"},
      {"py311, integration",
       "commands = pytest\n[testenv:integration]\nallowlist_externals = bash\ncommands = bash "
       "it.sh",
       "@integration; @py"},
      {"py311, smoke", "commands = pytest\n[testenv:smoke]\ncommands = python try.py",
       "@py; @smoke"},
  };
  for (const auto& [list, settings, tests, left_out] : rows) {
    INFO(list << "\n" << settings);
    const Discovered found(
        one_project(text::join({"[tox]\nenvlist = ", list, "\n[testenv]\n", settings}, "")));
    CHECK(brief(found.tests(".")) == tests);
    CHECK(found.left_out(".") == left_out);
  }
}

TEST_CASE("a package manager runs tox's plain pytest line") {
  const auto test_of = [](const std::string& settings) {
    return brief(Discovered(one_project("[testenv]\n" + settings, {{"uv.lock", ""}})).tests("."));
  };
  CHECK(
      test_of("deps = pytest\nextras = x\nsetenv = A=b c\ncommands = pytest -v {posargs:tests}") ==
      "A='b c' uv run --extra x --with pytest pytest -v tests");
  CHECK(test_of("deps = -r more.txt\ncommands = pytest") == "@py");
  CHECK(test_of("commands = pytest {env:FLAGS:}") == "@py");
}

TEST_CASE("a root's tox environments go to the members that they test") {
  Contents files{{"tox.ini",
                  "[tox]\nskipsdist = true\nenvlist = py3{11,12}-test-{a,b}, lint-a, bench-a\n"
                  "[testenv]\ndeps =\n  a: -r {toxinidir}/a.txt\n"
                  "commands =\n  test-a: pytest {toxinidir}/a/tests {posargs}\n"
                  "  bench-a: pytest a/bench\n  lint-a: pylint a\n"
                  "changedir = b: b\n[testenv:py3{11,12}-test-b]\ncommands = python -m unittest\n"},
                 {"pyproject.toml", "tool.uv.workspace = {members = ['*'], exclude = ['b']}"},
                 {"a.txt", "-e ./c"},
                 {"a/bench/test_speed.py", kTest}};
  for (const std::string name : {"a", "b", "c"}) {
    files[name + "/pyproject.toml"] = "project.name = '" + name + "'";
    files[name + "/tests/test_it.py"] = "class A(TestCase):\n  def test_a(self): pass";
  }
  const Discovered found(files);
  CHECK(found.projects() == "a b c");
  CHECK(brief(found.tests("a")) == ".: @py-test-a");
  CHECK(found.left_out("a") == ".: tox -e bench-a");
  CHECK(found.links("a") == "(c)");
  CHECK(found.at("a").references.at(0).path == "a.txt");
  CHECK(brief(found.tests("b")) == ".: @py-test-b");
  CHECK(found.tests("c") == "uv run python -m unittest discover -s tests");
}

TEST_CASE("one tox run over several members is a batch, unless tox installs them") {
  const auto with_deps = [](const std::string& deps) {
    return Discovered({{"tox.ini", "[testenv]\ncommands = pytest -q a b\ndeps = " + deps},
                       {"a/setup.py", ""},
                       {"a/test_a.py", kTest},
                       {"b/setup.py", ""},
                       {"b/test_b.py", kTest}});
  };
  CHECK(with_deps("pytest").tests("a") == ".: python3 -m pytest -q ./a");
  CHECK(brief(with_deps("./a").tests(".")) == "@py");
  CHECK(with_deps("./a").links(".") == "(a) (b)");
  CHECK(with_deps("./a").tests("b") == "none");
}

TEST_CASE("a tox family resolves to the environment for the Python at hand") {
  const FileTree tree = FileTree::in_memory(
      {{"tox.ini", "[tox]\nenvlist = py{38,39}-old, 3.11-new\n[testenv]\ncommands = pytest"}});
  const auto member = [&](const std::string& python) {
    return tox::member_for(tree, tox::Config::read(tree, ""), "py-old", python, {}).name;
  };
  CHECK(member("py38") == "py38-old");
  CHECK(member("py311") == "3.11-new");
  CHECK(member("py313") == "py313-old");
}

TEST_CASE("copies of the repository's packages in a tox environment are noticed") {
  const auto has_copies = [](const std::string& settings, const std::string& dependencies = "") {
    const FileTree tree = FileTree::in_memory(
        {{"a/tox.ini", "[testenv]\n" + settings},
         {"a/pyproject.toml", "[project]\nname = 'a'\ndependencies = [" + dependencies + "]"},
         {"a/more.txt", "../b"},
         {"b/setup.py", ""}});
    const auto environment = tox::TestEnvironment::read(tree, tox::Config::read(tree, "a"), "py");
    return tox::Installs::of(tree, tools::python::Distribution::read(tree, "a"), environment)
        .has_copies;
  };
  CHECK(has_copies("deps = {toxinidir}/../b"));
  CHECK(has_copies("deps = -rmore.txt"));
  CHECK(has_copies("commands_pre = uv pip install -r more.txt"));
  CHECK(has_copies("", "'b @ file:../b'"));
  CHECK_FALSE(has_copies("deps = -e ../b\n  pytest"));
}

}  // namespace
}  // namespace testwake::tox_test
