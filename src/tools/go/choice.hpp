// Which packages of one `go test` run, which only have to compile, and which are left out.
#pragma once

#include "coverage.hpp"
#include "outliner.hpp"

namespace testwake::tools::go {

// A package that go is given.
struct Chosen {
  std::string import_path;
  std::string order_file;
  bool has_tests = false;
  bool is_broken = false;
  // Those that run: the package, or some of its tests. `intact` is each one's keyed context.
  std::vector<UnitReport> units;
  // Those that are reused if it compiles. Empty if any runs.
  std::vector<UnitReport> waiting;
  // Empty without outlines.
  OutlinedBinary binary;
  // go's exit code, if it was started for this package.
  std::optional<int> code;
  // go was given no other, so that code is its own.
  bool is_alone = false;

  bool is_started() const { return has_tests && !units.empty(); }
};

class Choice {
 public:
  // `outliner` is null if sources count by their bytes. `folder` is for the run's orders.
  Choice(ShimContext& shim, const Call& call, Packages& packages, const Outliner* outliner,
         std::string folder)
      : shim_(shim),
        call_(call),
        packages_(packages),
        outliner_(outliner),
        folder_(std::move(folder)) {}

  // Reports the units that are found or left out, claims their sources and writes the orders.
  void make(const std::string& go_version, const CgoSettings& cgo);
  // After a run in which nothing failed: reused units' new passes say that their code compiles.
  void vouch_for_checks() const;

  // In the order in which go would test them.
  std::vector<Chosen> chosen;
  // By import path.
  std::map<std::string, Coverage> reused_coverage;

 private:
  void choose(const std::string& import_path);
  void choose_checks();
  void order_run(const Chosen& package, const std::string& start, bool leaves_tests_out);
  void claim(const Chosen& package, const UnitReport& unit);
  bool take_coverage(const Chosen& package, const UnitReport& unit);

  ShimContext& shim_;
  const Call& call_;
  Packages& packages_;
  const Outliner* outliner_;
  std::string folder_;
  std::string go_version_;
  CgoSettings cgo_;
  // Packages whose passes hold, though they were made with other code than there is now.
  std::vector<Chosen> unchecked_;
  // Units' contexts, each with the keyed one for the checks that it has yet to pass.
  std::vector<std::pair<std::string, std::string>> to_vouch_for_;
};

// "app/api::TestGet" gives "TestGet".
std::string test_of(const UnitReport& unit);

}  // namespace testwake::tools::go
