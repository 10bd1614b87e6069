#include "testwake/tools/gaps.hpp"

#include "catch.hpp"
#include "discovered.hpp"

namespace testwake {
namespace {

// The commands that the files hold beyond a suite of this one line, as "FOLDER: LINE".
Strings gaps_beside(const std::string& line, Contents files) {
  const Workspace workspace{.projects = {{.name = "all", .tests = {{line, ""}}}}};
  const tools::Gaps gaps = tools::find_gaps(workspace, FileTree::in_memory(std::move(files)));
  Strings found = gaps.unreadable;
  for (const auto& gap : gaps.commands)
    found.push_back(path::display(gap.command.folder) + ": " + gap.command.line);
  return found;
}

TEST_CASE("the test commands of each CI system are found") {
  const auto [file, content] = GENERATE(table<std::string, std::string>(
      {{".github/workflows/a.yaml",
        "env: {P: go}\njobs: {a: {steps: [{run: '${{ env.P }} test'}]}}"},
       {".gitlab-ci.yml",
        "a:\n  script:\n    - go vet\n    - !reference [.b, script]\n    - go test"},
       {".circleci/config.yml",
        "jobs: {a: {working_directory: ~/p, steps: [run: {command: go test}]}}"},
       {"azure-pipelines.yml", "steps:\n- bash: go test"},
       {".buildkite/pipeline.yml", "steps:\n- commands: [go test]"},
       {".travis.yml", "\xEF\xBB\xBFscript: go test\r\n"},
       {"bitbucket-pipelines.yml", "pipelines: {default: [step: {script: [go test]}]}"},
       {"Jenkinsfile", "steps { sh 'go test' }"}}));
  INFO(file);
  CHECK(gaps_beside("pytest", {{file, content}}) == Strings{".: go test"});
  CHECK(gaps_beside("go test ./...", {{file, content}}).empty());
}

TEST_CASE("a command is a gap only if it runs tests that the suite does not") {
  const auto [suite, step, is_gap] = GENERATE(table<std::string, std::string, bool>(
      {{"cargo test", "cargo +nightly test --verbose --workspace", false},
       {"cargo test", "cargo test --no-run --features a", false},
       {"cargo test --all-features", "cargo test --features a,b", false},
       {"cargo test", "cargo test --features a", true},
       {"go test ./...", "go test -tags=integration ./...", true},
       {"python3 -m pytest", "pip install pytest && coverage run -m pytest -q slow", false},
       {"pytest fast", "pytest slow", true},
       {"pytest", "make lint && testwake --all", false},
       {"pytest", "make integration-test", true},
       {"vitest", "pnpm -r test", false},
       {"vitest", "vitest -c vitest.e2e.ts", true}}));
  INFO(step);
  CHECK(gaps_beside(suite, {{".travis.yml", "script: " + step}, {"fast/a", ""}, {"slow/a", ""}})
            .size() == (is_gap ? 1 : 0));
}

TEST_CASE("a CI file that cannot be read is named") {
  const Strings found = gaps_beside("pytest", {{".travis.yml", "script: [a"}});
  REQUIRE(found.size() == 1);
  CHECK(found.front().starts_with(".travis.yml:"));
}

}  // namespace
}  // namespace testwake
