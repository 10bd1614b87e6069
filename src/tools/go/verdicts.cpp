#include "verdicts.hpp"

#include "../common/units/marking.hpp"
#include "test_binary.hpp"

namespace testwake::tools::go {
namespace {

using formats::Node;

class Verdicts {
 public:
  Verdicts(const ShimContext& shim, const Call& call, const Summaries& summaries,
           const Outliner* outliner)
      : shim_(shim), call_(call), summaries_(summaries), outliner_(outliner) {}

  // A test may print anything, so a pass also takes the word of the wrapper.
  void report(const Chosen& package, const Node& ran) const {
    const Outcome outcome = Outcome::read(package.order_file);
    const bool has_failed = package.code.value_or(0) != 0;
    const bool is_blamed =
        outcome.failed ||
        (has_failed && (package.is_alone || summaries_.fails(package.import_path)));
    const bool is_cleared = package.code == 0 || summaries_.passes(package.import_path);
    // Older versions say nothing of a package without tests that does not build.
    const bool failed_silently = has_failed && !is_cleared &&
                                 (package.is_broken || (!package.has_tests && !call_.fails_fast));
    if (is_blamed || failed_silently) return report_failure(package, outcome, ran);
    if (!is_cleared || (package.is_started() && !outcome.passed)) {
      for (const auto& unit : package.waiting) shim_.report(unit, "found");
      return;
    }
    for (const auto& check : package.binary.checks) outliner_->note_pass(check);
    for (const auto& unit : package.waiting) shim_.report(unit, "reused");
    if (!package.binary.tests.empty()) return report_tests(package, outcome, ran);
    for (const auto& unit : package.units) report_package(package, unit, outcome, ran);
  }

 private:
  // The other tests get no pass, since the process may have failed for one of them as well.
  void report_failure(const Chosen& package, const Outcome& outcome, const Node& ran) const {
    std::vector<UnitReport> failed = package.units;
    std::erase_if(failed, [&](const UnitReport& unit) {
      return package.binary.tests.empty() || !ran["Tests"][test_of(unit)]["Failed"].is_true();
    });
    if (failed.empty()) failed = package.units.empty() ? package.waiting : package.units;
    for (const auto& unit : failed)
      shim_.report(unit, "failed", outcome.seconds / static_cast<double>(failed.size()));
  }

  void report_package(const Chosen& package, UnitReport unit, const Outcome& outcome,
                      const Node& ran) const {
    const std::string summary = summaries_.coverage_of(package.import_path);
    if (outcome.passed && !summary.empty())
      Coverage{summary, outcome.profile}.attach(shim_, unit, package.order_file + ".coverage");
    // What is said of a binary without probes does not come from its run.
    if (ran.is_map() && package.binary.is_plain) outliner_->add_ran(unit.intact, ran);
    if (ran.is_map() && !package.binary.is_plain && !outcome.is_intact)
      outliner_->add_ran(outcome.context, ran);
    if (outliner_ != nullptr && (ran.is_map() || !package.has_tests)) {
      say_all_is_recorded(unit);
    } else if (outliner_ != nullptr) {
      doubt(unit);
    }
    unit.intact = outcome.context;
    shim_.report(unit, outcome.is_intact ? "reused" : "passed", outcome.seconds);
  }

  void report_tests(const Chosen& package, const Outcome& outcome, const Node& ran) const {
    if (ran.is_map()) outliner_->add_ran(outcome.context, ran);
    for (const auto& unit : package.units) {
      const Node& own = ran["Tests"][test_of(unit)];
      // Otherwise TestMain has left it out, and may decide otherwise by the code that it ran.
      if (own.is_map()) outliner_->add_ran(unit.intact, own);
      ran.is_map() ? say_all_is_recorded(unit) : doubt(unit);
      shim_.append(line_on(unit).set("shares_process", Node::boolean(true)));
      shim_.report(unit, "passed", outcome.seconds / static_cast<double>(package.units.size()));
    }
  }

  static Node line_on(const UnitReport& unit) {
    Node line = Node::map();
    line.set("unit", Node::string(unit.name));
    return line;
  }

  void say_all_is_recorded(const UnitReport& unit) const {
    shim_.append(line_on(unit).set("code", Node::boolean(true)));
  }

  // Another run of the command may have said that all is recorded.
  static void doubt(const UnitReport& unit) {
    mark::unknown(unit.intact, "code whose probes could not be read");
  }

  const ShimContext& shim_;
  const Call& call_;
  const Summaries& summaries_;
  const Outliner* outliner_;
};

}  // namespace

void report_verdicts(const ShimContext& shim, const Call& call, const std::vector<Chosen>& chosen,
                     const Summaries& summaries, const Outliner* outliner) {
  Node probes = Node::map();
  for (const auto& package : chosen) {
    if (package.is_started())
      probes.set(package.import_path, Node::string(probes_file_of(package.order_file)));
  }
  const Node ran =
      outliner == nullptr || probes.items().empty() ? Node() : outliner->report(probes);
  const Verdicts verdicts(shim, call, summaries, outliner);
  for (const auto& package : chosen) verdicts.report(package, ran[package.import_path]);
}

}  // namespace testwake::tools::go
