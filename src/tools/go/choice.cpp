#include "choice.hpp"

#include <fmt/format.h>

#include "../common/units/marking.hpp"
#include "test_binary.hpp"

namespace testwake::tools::go {
namespace {

constexpr std::string_view kBeforeTest = "::";

// A command may test a package several times, as with and without -race. These count from 1.
std::string take_turn(const std::string& run_folder, const std::string& name) {
  const std::string start = fmt::format("{}/{}-", path::parent(run_folder), Digest::of(name).hex());
  return make_numbered_folder(start).substr(start.size());
}

Strings intact_contexts_of(const UnitJob& job, const std::string& name) {
  const std::string start = mark::of_unit(name) + " #";
  Strings found;
  for (auto each = std::lower_bound(job.intact.begin(), job.intact.end(), start);
       each != job.intact.end() && each->starts_with(start); ++each)
    found.push_back(*each);
  return found;
}

Digest digest_of_all(const std::string& first, const Strings& others) {
  Hasher hasher;
  hasher.field(first);
  for (const auto& each : others) hasher.field(each);
  return hasher.finish();
}

}  // namespace

std::string test_of(const UnitReport& unit) {
  return unit.name.substr(unit.name.rfind(kBeforeTest) + kBeforeTest.size());
}

void Choice::make(const std::string& go_version, const CgoSettings& cgo) {
  go_version_ = go_version;
  cgo_ = cgo;
  for (const auto& import_path : packages_.named()) choose(import_path);
  choose_checks();
  std::ranges::sort(chosen, {}, &Chosen::import_path);
}

void Choice::choose(const std::string& import_path) {
  const ListedPackage& listed = packages_.at(import_path);
  const std::string folder = files::real_path(listed.folder).value_or(listed.folder);
  const UnitJob& job = shim_.job();
  const RepoPath file =
      path::within(folder, job.root) ? path::display(path::relative(folder, job.root)) : "";
  const std::string name = file.empty() ? import_path : file;
  const std::string turn = take_turn(folder_, name);
  // Variables that the command sets are among the shared reads, in its Makefile or script.
  Strings flags{go_version_};
  for (const auto& flag : call_.test_flags)
    flags.push_back(text::replace_all(flag, job.root, "<root>"));
  const std::string start = digest_of_all(turn, flags).hex();
  Chosen package{.import_path = import_path,
                 .order_file = order_file_of(folder_, folder),
                 .has_tests = listed.has_tests,
                 .is_broken = packages_.is_broken(import_path)};
  if (outliner_ != nullptr) package.binary = outliner_->binary_of(import_path);
  const Digest key = digest_of_all(
      start,
      {outliner_ == nullptr ? packages_.key_of_tests(import_path).hex() : package.binary.key});
  const Digest checks = digest_of_all("checks", package.binary.checks);

  Strings names;
  names.reserve(package.binary.tests.size() + 1);
  for (const auto& test : package.binary.tests)
    names.push_back(fmt::format("{}{}{}", name, kBeforeTest, test));
  if (names.empty()) names.push_back(name);
  bool is_checked = outliner_ == nullptr;
  for (const auto& each : names) {
    const UnitReport unit{each, file, turn, mark::keyed(each, key)};
    const auto skip_reason = job.skip_reason(each, file, unit.intact);
    if (!skip_reason.empty() && skip_reason != "reused") {
      shim_.report(unit, skip_reason);
      continue;
    }
    // A broken test file of an imported package is no input of this one, yet it stops the build.
    const bool is_reused =
        !skip_reason.empty() && !package.is_broken && take_coverage(package, unit);
    (is_reused ? package.waiting : package.units).push_back(unit);
    mark::need(mark::of_unit(each), unit.intact);
    if (!is_reused || job.skip_reason(each, file).empty()) claim(package, unit);
    if (outliner_ == nullptr) continue;
    const std::string of_checks = mark::keyed(each, checks);
    const bool has_checks = is_reused && job.skip_reason(each, file, of_checks) == "reused";
    is_checked |= has_checks;
    if (is_reused && !has_checks) {
      to_vouch_for_.emplace_back(mark::of_unit(each), of_checks);
    } else {
      mark::need(mark::of_unit(each), of_checks);
    }
  }
  if (package.units.empty() && !package.waiting.empty() && !is_checked)
    return unchecked_.push_back(std::move(package));
  for (const auto& unit : std::exchange(package.waiting, {})) shim_.report(unit, "reused");
  if (package.units.empty()) return;
  for (const auto& unit : package.units) shim_.report(unit, "found");
  if (package.has_tests) order_run(package, start, package.units.size() < names.size());
  chosen.push_back(std::move(package));
}

void Choice::claim(const Chosen& package, const UnitReport& unit) {
  packages_.claim_tests(package.import_path, mark::of_unit(unit.name), unit.intact, cgo_);
}

void Choice::order_run(const Chosen& package, const std::string& start, bool leaves_tests_out) {
  const UnitReport& first = package.units.front();
  Order order{.unit = first.name,
              .start = start,
              .probes = package.binary.is_plain ? 0 : package.binary.size};
  if (package.binary.tests.empty()) {
    order.sources = first.intact;
    order.intact = intact_contexts_of(shim_.job(), first.name);
    if (call_.has_coverage) order.context = first.intact;
  } else {
    // A read cannot be told by the test that made it, since goroutines move between threads.
    order.context = fmt::format("the process of {}'s tests #{}", package.import_path, first.part);
    for (const auto& unit : package.units) {
      mark::need(unit.intact, order.context);
      if (leaves_tests_out) order.tests.push_back(test_of(unit));
    }
  }
  order.write(package.order_file);
}

// One package that is compiled answers for all that it imports, whoever else imports those.
void Choice::choose_checks() {
  std::set<std::string> covered;
  const auto cover = [&](const Chosen& package) {
    covered.insert(package.binary.checks.begin(), package.binary.checks.end());
  };
  std::ranges::for_each(chosen, cover);
  const auto is_open = [&](const std::string& check) {
    if (!covered.contains(check) && outliner_->has_passed(check)) covered.insert(check);
    return !covered.contains(check);
  };
  // Those whose own tests have to be compiled come first.
  std::stable_partition(unchecked_.begin(), unchecked_.end(), [&](const Chosen& package) {
    return is_open(package.binary.checks.front());
  });
  for (auto& package : unchecked_) {
    if (std::ranges::none_of(package.binary.checks, is_open)) {
      for (const auto& unit : package.waiting) shim_.report(unit, "reused");
      continue;
    }
    cover(package);
    // What go reads of it would otherwise count for every unit that runs.
    claim(package, package.waiting.front());
    Order{.is_left_out = true}.write(package.order_file);
    skip_link(folder_, package.import_path);
    chosen.push_back(std::move(package));
  }
}

void Choice::vouch_for_checks() const {
  for (const auto& [unit, checks] : to_vouch_for_) mark::need(unit, checks);
}

// False if the unit has to run for its coverage. go gives that of a package without tests cheaply.
bool Choice::take_coverage(const Chosen& package, const UnitReport& unit) {
  if (!call_.has_coverage) return true;
  auto coverage = Coverage::attached_to(shim_, unit);
  if (!coverage) return false;
  if (call_.covers_others)
    Order{.is_left_out = true, .output = coverage->summary + '\n'}.write(package.order_file);
  reused_coverage.emplace(package.import_path, std::move(*coverage));
  return true;
}

}  // namespace testwake::tools::go
