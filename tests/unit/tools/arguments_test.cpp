#include "testwake/tools/arguments.hpp"
#include "catch.hpp"
#include "discovered.hpp"

namespace testwake {
namespace {

// The line as it would run with these arguments, or "refused".
std::string routed(const std::string& line, Contents files = {}, const Strings& arguments = {"-x"},
                   tools::Recipient recipient = tools::Recipient::Runner) {
  const auto found = tools::route_arguments(FileTree::in_memory(std::move(files)), {line, ""},
                                            arguments, recipient);
  return found.obstacle.empty() ? found.line : "refused";
}

Contents package_scripting(const std::string& scripts) {
  return {{"package.json", R"({"scripts": {)" + scripts + "}}"}};
}

TEST_CASE("arguments go to each runner of a line, and to nothing else") {
  const auto [line, expected] = GENERATE(table<std::string, std::string>(
      {{"pytest", "pytest -x"},
       {"./anything", "./anything -x"},
       {"cd a && ./anything | tee log", "cd a && ./anything -x | tee log"},
       {"uv run pytest a && mypy . && pytest b # all",
        "uv run pytest a -x && mypy . && pytest b -x # all"},
       {"mocha $(find . -name 'a*') 2>&1", "mocha $(find . -name 'a*') -x 2>&1"},
       {"pip install pytest && pytest", "pip install pytest && pytest -x"},
       {"make lint && pytest", "make lint && pytest -x"},
       {"sh -c 'mocha; eslint'", "sh -c 'mocha -x; eslint'"},
       {"npm exec mocha", "npm exec mocha -- -x"},
       {"./one && ./two", "refused"},
       {"npx turbo run test", "refused"},
       {"pnpm -r test && mocha", "refused"},
       {"just test", "refused"},
       {"task test", "refused"},
       {"python3 -m tox", "refused"},
       {"bundle exec rake test", "refused"}}));
  CHECK(routed(line) == expected);
}

TEST_CASE("arguments pass through the scripts of a package") {
  CHECK(routed("npm test", package_scripting(R"("test": "tsc && jest")")) == "npm test -- -x");
  const Contents nested = package_scripting(R"("test": "npm run unit", "unit": "jest")");
  CHECK(routed("npm test", nested) == "npm test -- -- -x");
  CHECK(routed("pnpm run test", nested) == "pnpm run test -- -x");
  CHECK(routed("npm run a && npm run b", package_scripting(R"("a": "jest", "b": "tsc")")) ==
        "npm run a -- -x && npm run b");
  for (const std::string script : {"jest && eslint .", "jest # fast", "jest || true"}) {
    CHECK_THAT(routed("npm test", package_scripting(R"("test": ")" + script + '"')),
               Catch::Contains("jest -x"));
  }
  CHECK_THAT(
      routed("npm test", package_scripting(R"("test": "run-s a b", "a": "jest", "b": "tsc")")),
      Catch::Contains("npm run a -- -x && npm run b"));
  for (const std::string script : {"turbo run test", "npm test", "run-p a b", "just test"})
    CHECK(routed("npm test", package_scripting(R"("test": ")" + script + '"')) == "refused");
}

TEST_CASE("arguments pass through a task of Poe or taskipy that is one command") {
  const Contents files{{"pyproject.toml",
                        "tool.poe.tasks = {one = 'pytest -q', all = ['one', 'b']}\n"
                        "tool.taskipy.tasks.test = 'mypy && pytest'"}};
  CHECK(routed("uv run poe one", files) == "uv run poe one -x");
  CHECK(routed("poe all", files) == "refused");
  CHECK(routed("task test", files) == "task test -x");
}

TEST_CASE("arguments pass through a task runner that has a way for them") {
  CHECK(routed("make test", {{"Makefile", "test:\n\tA=1 pytest tests\n"}}) ==
        "sh -c 'A=1 pytest tests -x' sh");
  CHECK(
      routed("make test", {{"Makefile", "P = pytest\ntest: lib\n\t@$(P) a\n\tmypy\nlib:\n\tcc"}}) ==
      "sh -c 'make lib && (pytest a -x) && (mypy)' sh");
  CHECK(routed("make test", {{"Makefile", "test:\n\t$(shell which pytest)"}}) == "refused");
  CHECK(routed("make test", {}, {"ARGS=-x"}) == "make test ARGS=-x");
  CHECK(routed("just test", {{"justfile", "test *args:\n  pytest {{args}}"}}) == "just test -x");
  CHECK(routed("task test", {{"Taskfile.yml", "cmd: go test {{.CLI_ARGS}}"}}) == "task test -- -x");
  CHECK(routed("tox -e py", {{"tox.ini", "commands = pytest {posargs}"}}) == "tox -e py -- -x");
  CHECK(routed("rake test", {{"Rakefile", "Rake::TestTask.new"}}) == "rake test TESTOPTS=-x");
  CHECK(routed("pdm run test", {{"pyproject.toml", "tool.pdm.scripts.test = 'pytest'"}}) ==
        "pdm run test -x");
  CHECK(routed("sh ci.sh", {{"ci.sh", "pytest \"$@\""}}) == "sh ci.sh -x");
  CHECK(routed("sh ci.sh", {{"ci.sh", "pytest"}}) == "refused");
}

TEST_CASE("-v is refused where the runner would print its version") {
  CHECK(routed("mvn -B verify", {}, {"-v"}) == "refused");
  CHECK(routed("npm test", package_scripting(R"("test": "jest")"), {"-v"}) == "refused");
  CHECK(routed("go test ./...", {}, {"-v"}) == "go test ./... -v");
}

TEST_CASE("a command that the user wrote gets arguments at its end") {
  const auto at_end = [](const std::string& line, const std::string& argument, Contents files) {
    return routed(line, std::move(files), {argument}, tools::Recipient::LastCommand);
  };
  CHECK(at_end("pytest && ./report", "-x", {}) == "pytest && ./report -x");
  CHECK(at_end("tox", "-r", {}) == "tox -r");
  CHECK(at_end("make test", "-j4", {}) == "make test -j4");
  CHECK(at_end("make test", "-v", {}) == "refused");
  CHECK(at_end("npm test", "-x", package_scripting(R"("test": "jest && eslint")")) ==
        "npm test -- -x");
}

}  // namespace
}  // namespace testwake
