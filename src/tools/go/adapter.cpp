// `go test`, by package. testwake is a shim for go, and again for each test binary through -exec,
// which also keeps go from answering out of its own cache.
#include <fmt/core.h>
#include <unistd.h>

#include "../common/runners/line_sink.hpp"
#include "../common/units/adapter.hpp"
#include "../common/units/marking.hpp"
#include "../common/units/shim.hpp"
#include "go_call.hpp"
#include "go_packages.hpp"
#include "parts.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/units.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/process/capture.hpp"
#include "testwake/process/foreground.hpp"

namespace testwake::tools::go {
namespace {

// A flag that is new to go would be taken for the test binary's, and the packages after it too.
constexpr long kOldestMinor = 19;
constexpr long kNewestMinor = 26;
constexpr std::string_view kWrapperVerb = "testwake-exec";

bool is_known_version(const std::string& version) {
  const auto match = Pattern(R"(^go1\.(\d+))").first(version);
  const long minor = match ? std::strtol(std::string((*match)[1]).c_str(), nullptr, 10) : 0;
  return minor >= kOldestMinor && minor <= kNewestMinor;
}

// The wrapper finds its unit's name in this file, and leaves the outcome beside it.
std::string note_about(const ShimContext& shim, const std::string& folder) {
  return path::join(shim.folder(), "go/" + Digest::of(files::real_path(folder).value_or("")).hex());
}

int run_test_binary(const ShimContext& shim, const Strings& arguments) {
  const std::string note = note_about(shim, ".");
  const auto name = files::read(note);
  if (!name) throw Error("go test ran a package that go list did not name. Use --no-cache");
  const double started = units::steady_seconds();
  const int code = shim.run_for(mark::of_unit(*name), arguments);
  files::write_atomically(note + (code == 0 ? ".passed" : ".failed"),
                          std::to_string(units::steady_seconds() - started));
  return code;
}

// Go's last line on each package, as text or as an event.
class Summaries {
 public:
  void read_line(const std::string& line) {
    static const Pattern as_text(R"(^(ok  |\?   |FAIL)\t(\S+))");
    static const Pattern as_event(
        R"re(^\{(?:"Time":"[^"]*",)?"Action":"(pass|skip|fail)","Package":"([^"]+)"(?:\}|,"[^T]))re");
    if (const auto match = (line.starts_with('{') ? as_event : as_text).first(line))
      (text::is_one_of((*match)[1], {"FAIL", "fail"}) ? failed_ : passed_).emplace((*match)[2]);
  }

  bool passes(const std::string& package) const { return passed_.contains(package); }
  bool fails(const std::string& package) const { return failed_.contains(package); }

 private:
  std::set<std::string> passed_;
  std::set<std::string> failed_;
};

class TestRun {
 public:
  TestRun(ShimContext& shim, Call call)
      : shim_(shim),
        call_(std::move(call)),
        program_(shim.with_real_program(call_.arguments).front()) {}

  int run() {
    mark::work_for(marks::kSearch);
    std::optional<Packages> packages;
    try {
      packages = list();
    } catch (const Error& unsupported_reason) {
      mark::work_for(marks::kShared);
      return shim_.decline(unsupported_reason.what(), call_.arguments);
    }
    for (const auto& name : packages->named()) choose(name, *packages);
    const int code = chosen_.empty() ? say_none_is_left() : run_chosen();
    for (const auto& unit : chosen_) report(unit, code);
    // Before Go 1.20, a package that does not build gives 2.
    shim_.end(code <= 2);
    return code;
  }

 private:
  struct Chosen {
    std::string import_path;
    std::string name;
    RepoPath file;
    std::string note;
    bool has_tests = false;
    bool is_broken = false;
  };

  process::Captured ask(Strings arguments) const {
    arguments.insert(arguments.begin(), program_);
    const std::string folder = files::real_path(call_.folder).value_or(call_.folder);
    auto answer = process::capture(arguments, folder, shim_.clean_environment());
    if (answer.code != 0) throw Error(fmt::format("go {} failed", arguments[1]));
    return answer;
  }

  void check_settings() {
    const formats::Node settings = formats::read_json(
        ask({"env", "-json", "GOVERSION", "GOFLAGS", "GOOS", "GOARCH", "GOHOSTOS", "GOHOSTARCH"})
            .out,
        "the output of go env");
    const std::string& version = settings["GOVERSION"].text();
    if (!is_known_version(version)) {
      throw Error(fmt::format("testwake knows Go 1.{} to 1.{}, and this is '{}'", kOldestMinor,
                              kNewestMinor, version));
    }
    if (settings["GOOS"].text() != settings["GOHOSTOS"].text() ||
        settings["GOARCH"].text() != settings["GOHOSTARCH"].text())
      throw Error("go builds for another platform");
    call_.add_defaults(settings["GOFLAGS"].text());
  }

  // Throws Error with the reason to run whole.
  Packages list() {
    if (call_.unsupported_reason.empty()) check_settings();
    if (!call_.unsupported_reason.empty()) throw Error(call_.unsupported_reason);
    Strings arguments{"list"};
    for (const auto& more : {Packages::listing_flags(), call_.build_flags, call_.patterns})
      arguments.insert(arguments.end(), more.begin(), more.end());
    const auto answer = ask(std::move(arguments));
    Packages packages(answer.out, shim_.job().root);
    if (packages.named().empty()) throw Error("go list found no package");
    for (const auto& name : packages.named()) {
      if (packages.at(name).folder.empty() || name.starts_with("_/"))
        throw Error(fmt::format("go list found {} in no module", name));
    }
    // Such as that a pattern matches nothing, which go test will not get to see.
    files::write_all(STDERR_FILENO, answer.err);
    return packages;
  }

  void choose(const std::string& import_path, Packages& packages) {
    const ListedPackage& package = packages.at(import_path);
    const std::string folder = files::real_path(package.folder).value_or(package.folder);
    const std::string& root = shim_.job().root;
    const RepoPath file =
        path::within(folder, root) ? path::display(path::relative(folder, root)) : "";
    const Chosen unit{
        import_path,       file.empty() ? import_path : file, file, note_about(shim_, folder),
        package.has_tests, packages.is_broken(import_path)};
    // A broken test file of an imported package is no input of this one, yet it stops the build.
    const auto skip_reason = shim_.job().skip_reason(unit.name, file);
    if (!skip_reason.empty() && (skip_reason != "reused" || !unit.is_broken))
      return shim_.report(unit.name, file, skip_reason);
    shim_.report(unit.name, file, "found");
    packages.claim_tests(import_path, mark::of_unit(unit.name));
    if (unit.has_tests) files::write_atomically(unit.note, unit.name);
    chosen_.push_back(unit);
  }

  int say_none_is_left() const {
    if (!call_.prints_json) files::write_all(STDOUT_FILENO, "testwake: no package has to run\n");
    return 0;
  }

  int run_chosen() {
    Strings import_paths;
    for (const auto& unit : chosen_) import_paths.push_back(unit.import_path);
    Strings arguments = call_.narrowed_to(
        import_paths, fmt::format("-exec={}/bin/go {}", shim_.folder(), kWrapperVerb));
    arguments.front() = program_;
    constexpr size_t kLongestSummary = 4096;
    const ChunkSink read =
        by_lines(kLongestSummary, [&](const std::string& line) { summaries_.read_line(line); });
    const ChunkSink relay = [&](std::string_view chunk) {
      files::write_all(STDOUT_FILENO, chunk);
      read(chunk);
    };
    mark::work_for(marks::kServing);
    return process::run_in_foreground(arguments, shim_.environment(),
                                      chosen_.size() > 1 ? relay : nullptr);
  }

  // A test may print anything, so a pass also takes the word of the wrapper.
  void report(const Chosen& unit, int code) const {
    const auto passed = files::read(unit.note + ".passed");
    const auto failed = files::read(unit.note + ".failed");
    const double seconds = std::strtod(passed.value_or(failed.value_or("")).c_str(), nullptr);
    const bool is_blamed =
        failed || (code != 0 && (chosen_.size() == 1 || summaries_.fails(unit.import_path)));
    const bool is_cleared = code == 0 || summaries_.passes(unit.import_path);
    // Older versions say nothing of a package without tests that does not build.
    const bool failed_silently =
        !is_cleared && (unit.is_broken || (!unit.has_tests && !call_.fails_fast));
    if (is_blamed || failed_silently) {
      shim_.report(unit.name, unit.file, "failed", seconds);
    } else if (is_cleared && (passed || !unit.has_tests)) {
      shim_.report(unit.name, unit.file, "passed", seconds);
    }
  }

  ShimContext& shim_;
  Call call_;
  std::string program_;
  std::vector<Chosen> chosen_;
  Summaries summaries_;
};

// Such a call makes nothing that a test could use, and is never left out. It would ask git for a
// stamp that it has no use for, and git's answer depends on every file.
int look_at_packages(const ShimContext& shim, const Call& call) {
  mark::work_for(marks::kSearch);
  const auto version = process::capture(shim.with_real_program({"go", "env", "GOVERSION"}),
                                        files::real_path(call.folder).value_or(call.folder),
                                        shim.clean_environment());
  return shim.exec_real(is_known_version(version.out) ? call.narrowed_to({}, "-buildvcs=false")
                                                      : call.arguments);
}

int run_as_go_shim(ShimContext& shim, const Strings& arguments) {
  Call call(arguments);
  if (call.verb == kWrapperVerb && arguments.size() > 2)
    return run_test_binary(shim, Strings(arguments.begin() + 2, arguments.end()));
  if (text::is_one_of(call.verb, {"list", "vet"})) return look_at_packages(shim, call);
  if (call.verb != "test") return shim.exec_real(arguments);
  if (!shim.claim("go test")) return shim.decline(kSecondRun, arguments);
  return TestRun(shim, std::move(call)).run();
}

}  // namespace

Adapter go_adapter() {
  return {.name = "go test",
          .signs = R"((?i:\bgo(?:cmd|_?bin)?)[)}"']*\s+(?:-C[ =]\S+\s+)?test\b|\bgotestsum\b)",
          .program = "go",
          .run_as_shim = run_as_go_shim};
}

}  // namespace testwake::tools::go
