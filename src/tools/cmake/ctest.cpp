// CTest, by test. The tracer knows a test by its command, so ctest starts each as it always does.
#include <fmt/format.h>
#include <unistd.h>

#include <set>

#include "../common/units/adapter.hpp"
#include "../common/units/marking.hpp"
#include "../common/units/shim.hpp"
#include "cmake_build.hpp"
#include "ctest_list.hpp"
#include "parts.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/process/capture.hpp"
#include "testwake/process/foreground.hpp"

namespace testwake::tools::cmake {
namespace {

// The first with --output-junit.
constexpr std::pair<long, long> kOldestVersion{3, 21};
constexpr int kTestsFailed = 8;

std::optional<std::string> first_matching(const Strings& arguments, std::string_view expression) {
  const Pattern pattern(expression);
  for (size_t at = 1; at < arguments.size() && arguments[at] != "--"; ++at) {
    if (pattern.found_in(arguments[at])) return arguments[at];
  }
  return std::nullopt;
}

// The last that is given, as for ctest.
std::string value_of(const std::string& option, const Strings& arguments) {
  std::string value;
  for (size_t at = 1; at < arguments.size() && arguments[at] != "--"; ++at) {
    if (arguments[at] == option && at + 1 < arguments.size()) value = arguments[at + 1];
    if (arguments[at].starts_with(option + '=')) value = arguments[at].substr(option.size() + 1);
  }
  return value;
}

std::string_view verdict_of(const formats::XmlElement& test) {
  const std::string& status = test.attributes["status"].text();
  if (status == "run") return "passed";
  // A test whose program or fixture is missing is also "notrun".
  const bool is_skipped =
      status == "disabled" ||
      (status == "notrun" && test["skipped"].attributes["message"].text().starts_with("SKIP_"));
  return is_skipped ? "skipped" : "failed";
}

class TestRun {
 public:
  TestRun(ShimContext& shim, const Strings& arguments)
      : shim_(shim),
        given_(arguments),
        arguments_(shim.with_real_program(arguments)),
        environment_(shim.clean_environment()),
        here_(files::real_path(".").value_or("/")) {}

  int run() {
    mark::work_for(marks::kSearch);
    try {
      check_mode();
      tests_ = list({});
      if (tests_.empty()) throw Error("ctest found no test");
      find_build();
      choose();
    } catch (const Error& unsupported_reason) {
      mark::work_for(marks::kShared);
      return shim_.decline(unsupported_reason.what(), given_);
    }
    for (size_t at = 0; at < tests_.size(); ++at) {
      const std::string& name = tests_[at].name;
      shim_.report({name}, runs_[at] ? "found" : shim_.job().skip_reason(name, ""));
    }
    const bool runs_any = contains(runs_, true);
    const int code = runs_any ? run_chosen() : say_none_is_left();
    shim_.end(code == 0 || code == kTestsFailed, !build_.steps.empty());
    return code;
  }

 private:
  Strings with(const Strings& more) const {
    Strings all = arguments_;
    all.insert(std::find(all.begin(), all.end(), "--"), more.begin(), more.end());
    return all;
  }

  void check_mode() const {
    const auto mode = first_matching(
        given_,
        "^(?:-[DMST].*|-F|--(?:dashboard|test-model|test-action|script|script-new-process|"
        "build-and-test|rerun-failed|out-of-date|collect-instrumentation|launch)(?:=.*)?)$");
    if (mode) throw Error("ctest has " + *mode);
    const auto answer = process::capture({arguments_.front(), "--version"}, here_, environment_);
    const auto match = Pattern(R"(^ctest\S* version (\d+)\.(\d+))").first(answer.out);
    const auto number = [&](size_t group) {
      return std::strtol(std::string((*match)[group]).c_str(), nullptr, 10);
    };
    if (!match || std::pair(number(1), number(2)) < kOldestVersion) {
      throw Error(
          fmt::format("ctest is older than {}.{}", kOldestVersion.first, kOldestVersion.second));
    }
  }

  std::vector<Test> list(Strings more) const {
    more.emplace_back("--show-only=json-v1");
    const auto answer = process::capture(with(more), here_, environment_);
    if (answer.code != 0) throw Error("ctest could not list its tests");
    return tests_in(answer.out);
  }

  void find_build() {
    const std::string named = value_of("--test-dir", given_);
    std::string folder = path::join(here_, named);
    const bool has_preset = !value_of("--preset", given_).empty();
    build_ = has_preset && named.empty() ? build_of_preset() : read_build(folder, environment_);
    if (has_preset && named.empty()) folder = build_.folder;
    if (build_.measures_coverage) throw Error("its build measures coverage");
    const std::string report = value_of("--output-junit", given_);
    if (has_preset && (report.empty() ? presets_name_report() : folder.empty()))
      throw Error("a preset decides where ctest's report goes");
    report_ = report.empty() ? path::join(shim_.folder(), "ctest.xml") : path::join(folder, report);
    if (report.empty()) arguments_ = with({"--output-junit", report_});
  }

  // Only the preset knows its folder, but tests run there unless they say otherwise.
  Build build_of_preset() const {
    std::set<std::string> tried;
    for (const auto& test : tests_) {
      const bool is_in_build = files::is_file(path::join(test.folder, "CTestTestfile.cmake"));
      if (!is_in_build || !tried.insert(test.folder).second) continue;
      if (auto build = read_build(test.folder, environment_); !build.folder.empty()) return build;
    }
    return {};
  }

  bool presets_name_report() const {
    const auto names = {"CMakePresets.json", "CMakeUserPresets.json"};
    return std::any_of(names.begin(), names.end(), [&](const char* name) {
      return text::has(files::read(path::join(here_, name)).value_or(""), "outputJUnitFile");
    });
  }

  void choose() {
    companions_ = companions_of(tests_);
    std::vector<size_t> wanted;
    for (size_t at = 0; at < tests_.size(); ++at) {
      if (shim_.job().skip_reason(tests_[at].name, "").empty()) wanted.push_back(at);
    }
    runs_ = reachable(companions_, std::move(wanted));
    if (contains(runs_, true) && contains(runs_, false)) narrow();
  }

  // -I counts the tests that pass the other filters, without those that fixtures bring along.
  void narrow() {
    std::set<std::string> chosen;
    for (size_t at = 0; at < tests_.size(); ++at) {
      if (runs_[at]) chosen.insert(tests_[at].name);
    }
    const auto counted = list({"-I", "1,,1", "-FA", ".*"});
    std::string numbers = "0,0,0";
    for (size_t at = 0; at < counted.size(); ++at) {
      if (chosen.contains(counted[at].name)) numbers += fmt::format(",{}", at + 1);
    }
    const Strings filter{"-I", path::join(shim_.folder(), "ctest-numbers")};
    files::write_atomically(filter.back(), numbers + '\n');
    std::set<std::string> left;
    for (const auto& test : list(filter)) left.insert(test.name);
    // As with --union, or when only a test that is left out would bring a fixture along.
    if (left != chosen) return runs_.assign(tests_.size(), true);
    arguments_ = with(filter);
  }

  int say_none_is_left() const {
    files::write_atomically(report_, formats::write_xml({.name = "testsuite"}));
    files::write_all(STDOUT_FILENO, "testwake: no test has to run\n");
    return 0;
  }

  void announce_tests() const {
    std::map<std::pair<std::string, Strings>, std::string> by_command;
    for (size_t at = 0; at < tests_.size(); ++at) {
      if (!runs_[at]) continue;
      const Test& test = tests_[at];
      const std::string context = mark::of_unit(test.name);
      const std::string folder = files::real_path(test.folder).value_or(test.folder);
      // Tests that differ only in their environment cannot be told apart.
      const auto [same, is_new] = by_command.try_emplace({folder, test.command}, context);
      is_new ? mark::start(context, folder, test.command) : mark::need(context, same->second);
      for (const size_t other : companions_[at])
        mark::need(context, mark::of_unit(tests_[other].name));
    }
  }

  int run_chosen() const {
    if (!build_.steps.empty()) claim_build(build_, shim_.job().root);
    announce_tests();
    mark::work_for(marks::kShared);
    // An earlier run's verdicts must not pass for this one's.
    unlink(report_.c_str());
    const int code = process::run_in_foreground(arguments_, environment_);
    report_verdicts();
    return code;
  }

  // A test that the report lacks stays without a verdict, which is never a pass.
  void report_verdicts() const {
    formats::XmlElement suite;
    try {
      suite = formats::read_xml(files::read(report_).value_or(""), report_);
    } catch (const Error&) {
      return;
    }
    for (const auto& test : suite.children) {
      if (test.name != "testcase") continue;
      shim_.report({test.attributes["name"].text()}, verdict_of(test),
                   test.attributes["time"].as_number());
    }
  }

  ShimContext& shim_;
  const Strings& given_;
  Strings arguments_;
  Environment environment_;
  std::string here_;
  std::vector<Test> tests_;
  Adjacency companions_;
  std::vector<bool> runs_;
  Build build_;
  std::string report_;
};

int run_as_ctest_shim(ShimContext& shim, const Strings& arguments) {
  if (first_matching(arguments,
                     "^(?:-[NhH]|--?(?:version|help|usage).*|--show-only.*|--print-labels|"
                     "--list-presets.*)$"))
    return shim.exec_real(arguments);
  if (!shim.claim("ctest")) return shim.decline(kSecondRun, arguments);
  return TestRun(shim, arguments).run();
}

}  // namespace

Adapter ctest_adapter() {
  return {.name = "ctest",
          .signs = R"(\bctest\b)",
          .program = "ctest",
          .run_as_shim = run_as_ctest_shim};
}

}  // namespace testwake::tools::cmake
