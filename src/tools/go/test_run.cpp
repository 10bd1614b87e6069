#include "test_run.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "../common/runners/line_sink.hpp"
#include "../common/units/marking.hpp"
#include "coverage.hpp"
#include "go_packages.hpp"
#include "summaries.hpp"
#include "test_binary.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/process/capture.hpp"
#include "testwake/process/foreground.hpp"

namespace testwake::tools::go {
namespace {

// A later go may know a flag that is taken here for the test binary's.
constexpr long kNewestMinor = 26;

class TestRun {
 public:
  TestRun(ShimContext& shim, Call call, std::string folder)
      : shim_(shim),
        call_(std::move(call)),
        program_(shim.with_real_program(call_.arguments).front()),
        folder_(std::move(folder)) {}

  int run() {
    mark::work_for(marks::kSearch);
    try {
      list();
    } catch (const Error& unsupported_reason) {
      return run_whole(shim_, call_, unsupported_reason.what());
    }
    if (call_.covers_others) packages_->join_all();
    for (const auto& name : packages_->named()) choose(name);
    const int code = chosen_.empty() ? say_none_is_left() : run_chosen();
    mark::work_for(marks::kSearch);
    add_to_profile(call_, reused_coverage_, chosen_.empty());
    for (const auto& unit : chosen_) report(unit, code);
    // Before Go 1.20, a package that does not build gives 2.
    shim_.end(code <= 2);
    return code;
  }

 private:
  struct Chosen {
    std::string import_path;
    UnitReport unit;
    std::string order_file;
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

  void read_settings() {
    settings_ = formats::read_json(
        ask({"env", "-json", "GOVERSION", "GOFLAGS", "GOOS", "GOARCH", "GOHOSTOS", "GOHOSTARCH",
             "GOWORK", "CGO_CFLAGS", "CGO_CPPFLAGS", "CGO_CXXFLAGS"})
            .out,
        "the output of go env");
    call_.add_defaults(settings_["GOFLAGS"].text());
    const std::string& version = settings_["GOVERSION"].text();
    const long minor = minor_version_of(version);
    if (minor < kOldestMinor)
      throw Error(
          fmt::format("testwake knows Go from 1.{}, and this is '{}'", kOldestMinor, version));
    if (minor > kNewestMinor && call_.has_unknown_flag)
      throw Error(fmt::format("go test has a flag that may be new in {}", version));
    if (settings_["GOOS"].text() != settings_["GOHOSTOS"].text() ||
        settings_["GOARCH"].text() != settings_["GOHOSTARCH"].text())
      throw Error("go builds for another platform");
    for (const auto* name : {"CGO_CFLAGS", "CGO_CPPFLAGS", "CGO_CXXFLAGS"}) {
      for (const auto flag : text::words(settings_[name].text())) cgo_.flags.emplace_back(flag);
    }
    for (const auto* name : {"PKG_CONFIG", "PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR"})
      cgo_.has_own_pkg_config |= !shim_.environment().get(name).empty();
  }

  Strings workspace_files() const {
    const std::string& file = settings_["GOWORK"].text();
    if (!file.starts_with('/')) return {};
    const auto work = formats::read_json(ask({"work", "edit", "-json"}).out, file);
    Strings found{file};
    found.reserve(work["Use"].items().size() + 1);
    for (const auto& use : work["Use"].items())
      found.push_back(path::join(path::join(path::parent(file), use["DiskPath"].text()), "go.mod"));
    return found;
  }

  // Throws Error with the reason to run whole.
  void list() {
    if (call_.unsupported_reason.empty()) read_settings();
    if (!call_.unsupported_reason.empty()) throw Error(call_.unsupported_reason);
    Strings arguments{"list"};
    for (const auto& more : {Packages::listing_flags(), call_.build_flags, call_.patterns})
      arguments.insert(arguments.end(), more.begin(), more.end());
    const auto answer = ask(std::move(arguments));
    packages_.emplace(answer.out, shim_.job().root);
    if (packages_->named().empty()) throw Error("go list found no package");
    for (const auto& name : packages_->named()) {
      if (packages_->at(name).folder.empty() || name.starts_with("_/"))
        throw Error(fmt::format("go list found {} in no module", name));
    }
    packages_->claim_module_files(workspace_files());
    // Such as that a pattern matches nothing, which go test will not get to see.
    files::write_all(STDERR_FILENO, answer.err);
  }

  // A command may test a package several times, as with and without -race. These count from 1.
  std::string take_turn(const std::string& name) const {
    const std::string start = fmt::format("{}/{}-", path::parent(folder_), Digest::of(name).hex());
    return make_numbered_folder(start).substr(start.size());
  }

  // Variables that the command sets are among the shared reads, in its Makefile or script.
  std::string start_of(const std::string& turn) {
    Hasher hasher;
    hasher.field(turn).field(settings_["GOVERSION"].text());
    for (const auto& flag : call_.test_flags)
      hasher.field(text::replace_all(flag, shim_.job().root, "<root>"));
    return hasher.finish().hex();
  }

  Strings intact_contexts_of(const std::string& name) {
    const Strings& all = shim_.job().intact;
    const std::string start = mark::of_unit(name) + " #";
    Strings found;
    for (auto each = std::lower_bound(all.begin(), all.end(), start);
         each != all.end() && each->starts_with(start); ++each)
      found.push_back(*each);
    return found;
  }

  void choose(const std::string& import_path) {
    const ListedPackage& package = packages_->at(import_path);
    const std::string folder = files::real_path(package.folder).value_or(package.folder);
    const UnitJob& job = shim_.job();
    const RepoPath file =
        path::within(folder, job.root) ? path::display(path::relative(folder, job.root)) : "";
    const std::string name = file.empty() ? import_path : file;
    const std::string turn = take_turn(name);
    const std::string start = start_of(turn);
    const std::string sources = mark::keyed(
        name, Hasher().field(start).field(packages_->key_of_tests(import_path).raw()).finish());
    const Chosen chosen{import_path,
                        {name, file, turn, sources},
                        order_file_of(folder_, folder),
                        package.has_tests,
                        packages_->is_broken(import_path)};
    const auto skip_reason = job.skip_reason(name, file, sources);
    if (!skip_reason.empty() && skip_reason != "reused")
      return shim_.report(chosen.unit, skip_reason);
    // A broken test file of an imported package is no input of this one, yet it stops the build.
    const bool is_reused = !skip_reason.empty() && !chosen.is_broken && take_coverage(chosen);
    shim_.report(chosen.unit, is_reused ? "reused" : "found");
    mark::need(mark::of_unit(name), sources);
    if (is_reused && !job.skip_reason(name, file).empty()) return;
    packages_->claim_tests(import_path, mark::of_unit(name), sources, cgo_);
    if (is_reused) return;
    if (package.has_tests)
      Order{name, sources, start, intact_contexts_of(name), call_.has_coverage}.write(
          chosen.order_file);
    chosen_.push_back(chosen);
  }

  // False if the unit has to run for its coverage. go gives that of a package without tests
  // cheaply.
  bool take_coverage(const Chosen& chosen) {
    if (!call_.has_coverage) return true;
    auto coverage = Coverage::attached_to(shim_, chosen.unit);
    if (!coverage) return false;
    if (call_.covers_others)
      Order{.reused_output = coverage->summary + '\n'}.write(chosen.order_file);
    reused_coverage_.emplace(chosen.import_path, std::move(*coverage));
    return true;
  }

  void print_reused_coverage() const {
    for (const auto& [import_path, coverage] : reused_coverage_)
      files::write_all(STDOUT_FILENO,
                       summary_of_pass(import_path, coverage.summary, call_.prints_json));
  }

  int say_none_is_left() const {
    print_reused_coverage();
    if (!call_.prints_json) files::write_all(STDOUT_FILENO, "testwake: no package has to run\n");
    return 0;
  }

  int run_chosen() {
    Strings import_paths;
    import_paths.reserve(chosen_.size());
    for (const auto& each : chosen_) import_paths.push_back(each.import_path);
    // -coverpkg covers only what the named packages import, so those that are reused stay named.
    if (call_.covers_others) {
      for (const auto& [import_path, coverage] : reused_coverage_)
        import_paths.push_back(import_path);
      sort_unique(import_paths);
    } else {
      print_reused_coverage();
    }
    Strings arguments = call_.narrowed_to(
        import_paths, fmt::format("-exec={}/bin/go {} {}", shim_.folder(), kWrapperVerb, folder_));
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
                                      chosen_.size() > 1 || call_.has_coverage ? relay : nullptr);
  }

  // A test may print anything, so a pass also takes the word of the wrapper.
  void report(Chosen chosen, int code) const {
    const Outcome outcome = Outcome::read(chosen.order_file);
    const bool is_blamed =
        outcome.failed || (code != 0 && ((chosen_.size() == 1 && !call_.covers_others) ||
                                         summaries_.fails(chosen.import_path)));
    const bool is_cleared = code == 0 || summaries_.passes(chosen.import_path);
    // Older versions say nothing of a package without tests that does not build.
    const bool failed_silently =
        !is_cleared && (chosen.is_broken || (!chosen.has_tests && !call_.fails_fast));
    const std::string summary = summaries_.coverage_of(chosen.import_path);
    if (outcome.passed && !summary.empty())
      Coverage{summary, outcome.profile}.attach(shim_, chosen.unit,
                                                chosen.order_file + ".coverage");
    chosen.unit.intact = outcome.intact;
    if (is_blamed || failed_silently) {
      shim_.report(chosen.unit, "failed", outcome.seconds);
    } else if (is_cleared && (outcome.passed || !chosen.has_tests)) {
      shim_.report(chosen.unit, outcome.intact.empty() ? "passed" : "reused", outcome.seconds);
    }
  }

  ShimContext& shim_;
  Call call_;
  std::string program_;
  // For this run's orders.
  std::string folder_;
  formats::Node settings_;
  CgoSettings cgo_;
  std::optional<Packages> packages_;
  std::vector<Chosen> chosen_;
  // By import path.
  std::map<std::string, Coverage> reused_coverage_;
  Summaries summaries_;
};

}  // namespace

long minor_version_of(std::string_view version) {
  const auto match = Pattern(R"(^go1\.(\d+))").first(version);
  return match ? std::strtol(std::string((*match)[1]).c_str(), nullptr, 10) : 0;
}

int run_go_test(ShimContext& shim, Call call, std::string run_folder) {
  return TestRun(shim, std::move(call), std::move(run_folder)).run();
}

// A Makefile may have replaced the GOFLAGS that keep Go's result cache from answering.
int run_whole(const ShimContext& shim, Call call, std::string_view reason) {
  mark::work_for(marks::kShared);
  call.add_defaults(shim.environment().get("GOFLAGS"));
  return shim.decline(
      reason, call.is_never_cached ? call.arguments : call.narrowed_to(call.patterns, "-count=1"));
}

}  // namespace testwake::tools::go
