#include "single_tests.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "../../common/units/marking.hpp"
#include "cargo_claims.hpp"
#include "libtest.hpp"
#include "shared_state.hpp"
#include "test_program.hpp"
#include "testwake/base/units.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/process/foreground.hpp"

namespace testwake::tools::cargo {
namespace {

// A test that passed in a process that failed may be the cause, as through a file or a port. So
// its pass has keys of its own, and stands only while the tests that failed still do.
constexpr std::string_view kBesideFailure = " beside a failure";

struct SingleTest {
  std::string name;
  // What its earlier pass is known by. Empty if it has to run.
  std::string_view word;
  bool is_beside_failure = false;
};

class SingleTests {
 public:
  SingleTests(ShimContext& shim, const Desk& desk, const DeskBuild& build, const CargoUnit& unit,
              const Strings& command)
      : shim_(shim),
        desk_(desk),
        build_(build),
        unit_(unit),
        command_(command),
        call_(command),
        program_(path::name(command.front())),
        start_(fmt::format("the start of {} #{}", unit.name, desk.number())),
        process_(fmt::format("the process of {} #{}", unit.name, desk.number())) {}

  SingleTestsRun run() {
    if (std::string reason = unsupported_reason(); !reason.empty())
      return {.reason = std::move(reason)};
    mark::work_for(build_context_of(unit_));
    const auto names = call_.list(shim_.clean_environment());
    mark::work_for(marks::kSearch);
    if (!names) return {.reason = "it lists something other than tests"};
    if (names->empty()) return {};
    for (const auto& name : *names) tests_.push_back({name});
    if (const auto word = build_.skip_reason(shim_.job(), unit_, unit_.name, ""); !word.empty())
      return {leave_to_others(word)};
    if (!find_passes()) return {.reason = "one of its package's programs cannot be read"};
    const int code = run_what_is_due();
    for (const auto& test : tests_) {
      if (!test.word.empty()) reuse(test);
    }
    return {code};
  }

 private:
  std::string unsupported_reason() const {
    if (std::string reason = call_.unsupported_reason(shim_.environment()); !reason.empty())
      return reason;
    Strings own_crates;
    own_crates.reserve(build_.crates().size());
    for (const auto& crate : build_.crates())
      own_crates.push_back(text::replace_all(crate.target, "-", "_"));
    return reason_to_keep_tests_together(*files::mapped(command_.front()), own_crates);
  }

  UnitReport report_on(const std::string& test) const {
    return {name_of_test(unit_.name, test), unit_.file, desk_.number()};
  }

  // Shards' reports are joined by the names of units.
  int leave_to_others(std::string_view word) {
    for (const auto& test : tests_) {
      const UnitReport report = report_on(test.name);
      desk_.join(report.name, build_context_of(unit_), program_);
      shim_.report(report, shim_.job().skip_reason(report.name, unit_.file));
    }
    fmt::print(stderr, "testwake: skipped ({})\n", word);
    return 0;
  }

  // False if the program's code has no key.
  bool find_passes() {
    const auto look_up = [&](SingleTest& test, std::string_view ending) {
      test.word = skip_reason_of_test(shim_.job(), desk_, build_, unit_,
                                      name_of_test(unit_.name, test.name),
                                      program_ + std::string(ending), key_ + std::string(ending));
      return !test.word.empty();
    };
    // That spares the digest of a program that nothing reaches.
    if (std::ranges::all_of(tests_, [&](SingleTest& test) { return look_up(test, ""); }))
      return true;
    key_ = key_of_code(shim_, build_, unit_);
    if (key_.empty()) return false;
    mark_cargo_outputs(build_);
    for (auto& test : tests_)
      test.is_beside_failure = !look_up(test, "") && look_up(test, kBesideFailure);
    return true;
  }

  Strings due_tests() const {
    Strings due;
    for (const auto& test : tests_) {
      if (test.word.empty()) due.push_back(test.name);
    }
    return due;
  }

  int run_what_is_due() {
    // Well within what Linux allows a command's arguments.
    constexpr size_t kLongestNames = 100'000;
    const auto make_due = [&](const auto& is_meant) {
      for (auto& test : tests_) {
        if (is_meant(test)) test.word = "";
      }
      if (text::join(due_tests(), " ").size() <= kLongestNames) return;
      for (auto& test : tests_) test.word = "";
    };
    const auto is_in_doubt = [](const SingleTest& test) {
      return test.is_beside_failure && !test.word.empty();
    };
    make_due([](const SingleTest&) { return false; });
    if (const Strings due = due_tests(); !due.empty() && std::ranges::any_of(tests_, is_in_doubt)) {
      if (const Outcome alone = start(due); alone.code != 0) return record(due, alone);
      fmt::print(stderr, "testwake: running again, with the tests that passed beside a failure\n");
    }
    make_due(is_in_doubt);
    const Strings due = due_tests();
    if (!due.empty()) return record(due, start(due));
    fmt::print(stderr, "testwake: skipped ({})\n",
               tests_.front().word == kSameCode ? "its code is unchanged" : "reused");
    return 0;
  }

  std::string thread_of(const std::string& test) const {
    return desk_.keyed(name_of_test(unit_.name, test), key_ + " in its thread");
  }

  struct Outcome {
    int code = 0;
    double seconds = 0;
    // Nothing if the harness has not said.
    std::optional<std::set<std::string>> failed;
  };

  Outcome start(const Strings& tests) const {
    using formats::Node;
    constexpr size_t kKeptOutput = 4U << 20U;
    Strings threads;
    threads.reserve(tests.size());
    for (const auto& test : tests) {
      shim_.report(report_on(test), "found");
      threads.push_back(thread_of(test));
    }
    Node order = Node::map();
    order.set("start", Node::string(start_)).set("process", Node::string(process_));
    order.set("tests", Node::list(tests)).set("threads", Node::list(threads));
    Strings command{desk_.starter, desk_.note_about(process_)};
    files::write_atomically(command.back(), formats::write_json(order));
    const bool is_whole = tests.size() == tests_.size();
    std::ranges::copy(is_whole ? command_ : call_.only(tests), std::back_inserter(command));
    if (!is_whole)
      fmt::print(stderr, "testwake: {} reused\n",
                 text::count(tests_.size() - tests.size(), "test"));
    std::string tail;
    const double started = units::steady_seconds();
    const int code =
        process::run_in_foreground(command, shim_.environment(), [&](std::string_view chunk) {
          files::write_all(STDOUT_FILENO, chunk);
          if (tail.size() > 2 * kKeptOutput) tail.erase(0, tail.size() - kKeptOutput);
          tail += chunk;
        });
    mark::done(process_);
    mark::done(start_);
    return {code, units::steady_seconds() - started, failed_tests_in(std::move(tail), tests, code)};
  }

  ProgramRun join(const std::string& name, bool is_beside_failure) const {
    const std::string ending(is_beside_failure ? kBesideFailure : "");
    const std::string build = build_context_of(unit_);
    const std::string sources = desk_.join(name, build, program_ + ending);
    return {sources, join_code(desk_, name, sources, build, key_ + ending)};
  }

  void note_shared_process(const std::string& name) const {
    using formats::Node;
    shim_.append(
        Node::map().set("unit", Node::string(name)).set("shares_process", Node::boolean(true)));
  }

  int record(const Strings& tests, const Outcome& outcome) const {
    for (const auto& test : tests) {
      const UnitReport report = report_on(test);
      const bool has_failed = outcome.failed ? outcome.failed->contains(test) : outcome.code != 0;
      const ProgramRun run = join(report.name, outcome.code != 0 && !has_failed);
      mark::need(run.sources, start_);
      mark::need(run.code, process_);
      mark::need(run.code, thread_of(test));
      // Any of them may have ended the process before the others were done.
      if (!outcome.failed) mark::need(process_, thread_of(test));
      note_shared_process(report.name);
      // libtest gives no test's own time without unstable options.
      shim_.report(report, has_failed ? "failed" : "passed",
                   outcome.seconds / static_cast<double>(tests.size()));
    }
    return outcome.code;
  }

  void reuse(const SingleTest& test) const {
    UnitReport report = report_on(test.name);
    if (test.word == kSameCode) {
      join(report.name, test.is_beside_failure).run(shim_, report, command_, true);
      mark::work_for(marks::kSearch);
      return note_shared_process(report.name);
    }
    report.intact =
        desk_.join(report.name, build_context_of(unit_),
                   program_ + std::string(test.is_beside_failure ? kBesideFailure : ""));
    shim_.report(report, test.word);
  }

  ShimContext& shim_;
  const Desk& desk_;
  const DeskBuild& build_;
  const CargoUnit& unit_;
  const Strings& command_;
  LibtestCall call_;
  std::string program_;
  // The contexts of the read that starts the program, and of all else that is no one test's.
  std::string start_;
  std::string process_;
  std::string key_;
  std::vector<SingleTest> tests_;
};

}  // namespace

SingleTestsRun run_single_tests(ShimContext& shim, const Desk& desk, const DeskBuild& build,
                                const CargoUnit& unit, const Strings& command) {
  return SingleTests(shim, desk, build, unit, command).run();
}

int start_single_tests(const ShimContext& shim, const Strings& arguments) {
  const std::string& file = arguments.front();
  const formats::Node order = formats::read_json(files::read(file).value_or(""), file);
  const ProgramRun run{order["start"].text(), order["process"].text()};
  const Strings tests = order["tests"].strings();
  const Strings threads = order["threads"].strings();
  mark::work_for(run.code);
  for (size_t at = 0; at < tests.size(); ++at) mark::thread(threads.at(at), tests[at]);
  return run.become(shim, {arguments.begin() + 1, arguments.end()});
}

}  // namespace testwake::tools::cargo
