// What runners, compilers and other runs of testwake print and write.
#include "targets.hpp"
#include "testwake/ci/plan_file.hpp"
#include "testwake/ci/shard_report.hpp"
#include "testwake/tools/blame.hpp"
#include "testwake/tools/cases.hpp"
#include "tools/cargo/units/cargo_build.hpp"
#include "tools/cmake/cmake_build.hpp"
#include "tools/cmake/ctest_list.hpp"
#include "tools/common/units/job_file.hpp"
#include "tools/go/go_packages.hpp"

namespace testwake::fuzz {
namespace {

void read_runner_output(std::string_view input) {
  const ChunkSource log = [&](const ChunkSink& sink) {
    sink(input.substr(0, input.size() / 2));
    sink(input.substr(input.size() / 2));
  };
  const std::string report(input);
  for (const auto* runner : {"cargo", "gradle", "jest", "maven", "pytest", "vitest"}) {
    tools::read_blame(runner, {log, 1, "/top", report});
    tools::cases_in_report(runner, report, "/top");
  }
  tools::cases_in_junit(input);
  tools::cases_in_log(log);
}

Strings runner_outputs() {
  const std::string cargo = R"(     Running unittests src/lib.rs (target/debug/deps/a-1f)
running 2 tests
test a ... ok
test b ... FAILED

failures:

---- b stdout ----
no

test result: FAILED. 1 passed
error: could not compile `c` (lib)
error: 1 target failed:
    `-p a --lib`
)";
  const std::string go =
      "=== RUN   TestA\n--- FAIL: TestA (0.10s)\n    a_test.go:3: no\n    --- PASS: TestA/b "
      "(0.00s)\n"
      "FAIL\nFAIL\tshop/a\t0.2s\nok  \tshop/b\t(cached)\n";
  const std::string ctest =
      "1/2 Test #1: a ........   Passed    0.01 sec\n2/2 Test #2: b ...***Failed    0.02 sec\nno\n";
  const std::string gradle =
      "> Task :a:check\n> Task :b:compileJava FAILED\nExecution failed for task ':b:test'.\n"
      "BUILD FAILED in 1s\n";
  const std::string maven =
      "[INFO] Reactor Summary for top 1.0:\n[INFO] a 1.0 ..... SUCCESS [ 1 s]\n"
      "[INFO] b ..... FAILURE [ 1 s]\n[INFO] c ..... SKIPPED\n\x1b[1m[INFO] BUILD FAILURE\n";
  const std::string jest =
      R"({"numFailedTests": 1, "snapshot": {}, "testResults": [{"name": "/top/a.test.js",)"
      R"( "status": "failed", "message": "no", "assertionResults": [{"ancestorTitles": ["a"],)"
      R"( "title": "b", "status": "failed", "duration": 3, "failureMessages": ["no"]}]}]})";
  const std::string junit =
      R"(<testsuites><testsuite tests="2" failures="1"><testcase classname="a.b" name="c")"
      R"( file="a/b.py" time="0.1"><failure message="no">no</failure></testcase>)"
      R"(<testcase name="d"><skipped/></testcase></testsuite></testsuites>)";
  return {cargo, go, ctest, gradle, maven, jest, junit};
}

void read_journal_and_job(std::string_view input) {
  const std::string folder = scratch("job");
  tools::write_job({.root = "/top"}, folder);
  for (const auto& name : files::names_in(folder)) write_file(path::join(folder, name), input);
  write_file(path::join(folder, tools::kJournalFile), input);
  tools::read_journal(folder);
  accepts([&] { tools::read_job(folder).skip_reason("a", "a.py"); });
}

Strings journals_and_jobs() {
  const std::string folder = scratch("seed-job");
  tools::write_job({"/top", Unit::Test, {"a"}, {"a.py"}, {"b.py"}, UnitShare{}}, folder);
  Strings seeds{R"({"runner": "pytest"}
{"unit": "a", "file": "a.py", "context": "c", "case": "x", "is": "found"}
{"unit": "a", "case": "x", "is": "passed", "seconds": 0.5}
{"reused_file": "b.py", "declined": "no"}
{"end": true, "explained": true, "claims_build": false}
)"};
  for (const auto& name : files::names_in(folder))
    seeds.push_back(files::read(path::join(folder, name)).value_or(""));
  return seeds;
}

void read_test_lists(std::string_view input) {
  accepts([&] { tools::cmake::companions_of(tools::cmake::tests_in(input)); });
  accepts([&] {
    const tools::go::Packages packages(input, "/top", "1");
    for (const auto& name : packages.named()) packages.is_broken(name);
  });
}

Strings test_lists() {
  return {
      R"({"kind": "ctestInfo", "version": {"major": 1}, "tests": [{"name": "a", "command": ["a"],)"
      R"( "properties": [{"name": "FIXTURES_REQUIRED", "value": ["f"]}, {"name": "DEPENDS",)"
      R"( "value": ["b"]}]}, {"name": "b", "properties": [{"name": "FIXTURES_SETUP", "value": ["f"]}]}]})",
      R"({"ImportPath": "a", "Dir": "/top/a", "Match": ["./..."], "Imports": ["b"], "TestGoFiles": ["t"]
}
{"ImportPath": "a_test [a.test]", "ForTest": "a", "Imports": ["b"], "Error": {}
}
)"};
}

// The input stands for every file that the generator and the compiler write. Which program is
// started, and in which folder, is not fuzzed.
void read_build_folder(std::string_view input) {
  const std::string folder = scratch("build");
  const bool is_ninja = input.starts_with("build ");
  write_file(folder + "/CMakeCache.txt",
             "CMAKE_MAKE_PROGRAM:FILEPATH=true\nCMAKE_CACHEFILE_DIR:INTERNAL=" + folder +
                 "\nCMAKE_GENERATOR:INTERNAL=" + (is_ninja ? "Ninja" : "Unix Makefiles"));
  write_file(folder + "/CMakeFiles/TargetDirectories.txt", folder + "/CMakeFiles/a.dir");
  for (const auto* name :
       {"build.ninja", "a.d", "CMakeFiles/Makefile2", "CMakeFiles/Makefile.cmake",
        "CMakeFiles/a.dir/build.make", "CMakeFiles/a.dir/DependInfo.cmake"}) {
    write_file(path::join(folder, name), input);
  }
  tools::cmake::read_build(folder, Environment::of_this_process());
}

Strings build_files() {
  return {"build a.o | b$ c: cc ../a.c || d$:e\n  depfile = a.d\na.o: a.c \\\n x/../a\\ b.h $$\n",
          "a.o: a.c \\\n b$(EQUALS).h\n\tcc --coverage\na.dir/all: b.dir/all\n"
          "set(CMAKE_MAKEFILE_DEPENDS\n  \"a\\\"b\"\n  )\n"
          "set(CMAKE_DEPENDS_DEPENDENCY_FILES\n  \"a.c\" \"a.o\" \"gcc\" \"a.d\"\n  )\n"};
}

// The first line is the metadata. All of it is both the messages and a dep-info.
void read_cargo_build(std::string_view input) {
  write_file(scratch("cargo/a-1.d"), input);
  accepts([&] {
    const tools::cargo::CargoBuild build(input.substr(0, input.find('\n')), input, "/top");
    for (tools::cargo::CargoCrate crate : build.crates()) {
      build.unit_of(crate);
      crate.executable = scratch("cargo/a-1");
      crate.outputs = {crate.executable};
      crate.is_test = true;
      build.sources_of(crate);
    }
  });
}

Strings cargo_builds() {
  const std::string target = R"({"name": "a", "kind": ["lib"], "src_path": "/top/a/lib.rs"})";
  const std::string manifest = R"("manifest_path": "/top/a/Cargo.toml")";
  const std::string id = R"("package_id": "path+file:///top/a#1.0.0")";
  const Strings lines{
      R"({"packages": [{"name": "a", )" + manifest + R"(, "targets": [)" + target + "]}]}",
      R"({"reason":"compiler-artifact", "executable": "/a-1", "profile": {"test": true}, )" + id +
          ", " + manifest + R"(, "target": )" + target + "}",
      R"({"reason":"build-script-executed", "out_dir": "/out", )" + id + "}",
      R"({"reason":"build-finished", "success": true})",
      "a/lib.rs:\na/b\\ c.rs:",
  };
  return {text::join(lines, "\n")};
}

void read_plan_and_report(std::string_view input) {
  const std::string file = scratch("plan.json");
  write_file(file, input);
  accepts([&] { ci::read_plan_file(file).busy_shards(); });
  accepts([&] { ci::read_report(file); });
}

Strings plans_and_reports() {
  return {ci::write_plan_file({.shards = 2, .projects = {{"a", true, "why", 2, 5}}}),
          R"({"version": 1, "exit_code": 1, "changed": ["a"], "shard": {"index": 1, "count": 2},)"
          R"( "projects": [{"name": "a", "path": "a", "status": "failed", "seconds": 1.5,)"
          R"( "units": [{"name": "b", "status": "passed"}]}]})"};
}

}  // namespace

std::vector<Target> output_targets() {
  return {
      {"runner-output", read_runner_output, runner_outputs},
      {"journal", read_journal_and_job, journals_and_jobs},
      {"test-lists", read_test_lists, test_lists},
      {"dep-info", read_build_folder, build_files},
      {"cargo-build", read_cargo_build, cargo_builds},
      {"plan-file", read_plan_and_report, plans_and_reports},
  };
}

}  // namespace testwake::fuzz
