#include "test_run.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "../common/runners/line_sink.hpp"
#include "../common/units/marking.hpp"
#include "choice.hpp"
#include "test_binary.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/process/capture.hpp"
#include "testwake/process/foreground.hpp"
#include "verdicts.hpp"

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
    outliner_ = Outliner::start(shim_, call_, settings_, *packages_, folder_);
    if (outliner_) outliner_->give_outlines(*packages_);
    Choice choice(shim_, call_, *packages_, outliner_ ? &*outliner_ : nullptr, folder_);
    choice.make(settings_["GOVERSION"].text(), cgo_);
    const int code = choice.chosen.empty() ? say_none_is_left(choice) : run_chosen(choice);
    mark::work_for(marks::kSearch);
    add_to_profile(call_, choice.reused_coverage, choice.chosen.empty());
    report_verdicts(shim_, call_, choice.chosen, summaries_, outliner_ ? &*outliner_ : nullptr);
    if (code == 0) choice.vouch_for_checks();
    // Before Go 1.20, a package that does not build gives 2.
    shim_.end(code <= 2);
    return code;
  }

 private:
  process::Captured ask(Strings arguments) const {
    arguments.insert(arguments.begin(), program_);
    const std::string folder = files::real_path(call_.folder).value_or(call_.folder);
    auto answer = process::capture(arguments, folder, shim_.clean_environment());
    if (answer.code != 0) throw Error(fmt::format("go {} failed", arguments[1]));
    return answer;
  }

  void read_settings() {
    settings_ =
        formats::read_json(ask({"env", "-json", "GOVERSION", "GOFLAGS", "GOOS", "GOARCH",
                                "GOHOSTOS", "GOHOSTARCH", "GOROOT", "GOEXPERIMENT", "GOWORK",
                                "CGO_ENABLED", "CGO_CFLAGS", "CGO_CPPFLAGS", "CGO_CXXFLAGS"})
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
    packages_.emplace(answer.out, shim_.job().root, std::string(path::name(folder_)));
    if (packages_->named().empty()) throw Error("go list found no package");
    for (const auto& name : packages_->named()) {
      if (packages_->at(name).folder.empty() || name.starts_with("_/"))
        throw Error(fmt::format("go list found {} in no module", name));
    }
    packages_->claim_module_files(workspace_files());
    // Such as that a pattern matches nothing, which go test will not get to see.
    files::write_all(STDERR_FILENO, answer.err);
  }

  void print_reused_coverage(const Choice& choice) const {
    for (const auto& [import_path, coverage] : choice.reused_coverage)
      files::write_all(STDOUT_FILENO,
                       summary_of_pass(import_path, coverage.summary, call_.prints_json));
  }

  int say_none_is_left(const Choice& choice) const {
    print_reused_coverage(choice);
    if (!call_.prints_json) files::write_all(STDOUT_FILENO, "testwake: no package has to run\n");
    return 0;
  }

  // An overlay is for all packages, so those that must have no probes take a second call.
  int run_chosen(Choice& choice) {
    const auto needs_probes = [](const Chosen& each) {
      return each.is_started() && !each.binary.is_plain;
    };
    const bool has_probes = outliner_ && (std::ranges::any_of(choice.chosen, needs_probes) ||
                                          std::ranges::none_of(choice.chosen, &Chosen::is_started));
    std::vector<Chosen*> probed;
    std::vector<Chosen*> plain;
    for (auto& each : choice.chosen)
      (has_probes && (needs_probes(each) || !each.is_started()) ? probed : plain).push_back(&each);
    const int code =
        probed.empty() ? 0 : call_go(choice, probed, {"-overlay=" + outliner_->overlay()});
    if (plain.empty() || code > 2 || (code != 0 && call_.fails_fast)) return code;
    return std::max(code, call_go(choice, plain, {}));
  }

  int call_go(const Choice& choice, const std::vector<Chosen*>& packages, Strings flags) {
    Strings import_paths;
    import_paths.reserve(packages.size());
    for (const Chosen* each : packages) import_paths.push_back(each->import_path);
    // -coverpkg covers only what the named packages import, so those that are reused stay named.
    if (call_.covers_others) {
      for (const auto& [import_path, coverage] : choice.reused_coverage)
        import_paths.push_back(import_path);
      sort_unique(import_paths);
    } else {
      print_reused_coverage(choice);
    }
    const auto wrapper = [&](std::string_view flag, std::string_view verb) {
      return fmt::format("-{}={}/bin/go {} {}", flag, shim_.folder(), verb, folder_);
    };
    flags.push_back(wrapper("exec", kWrapperVerb));
    if (std::ranges::any_of(packages,
                            [](auto* each) { return each->has_tests && !each->is_started(); }))
      flags.push_back(wrapper("toolexec", kToolVerb));
    Strings arguments = call_.narrowed_to(import_paths, flags);
    arguments.front() = program_;
    constexpr size_t kLongestSummary = 4096;
    const ChunkSink read =
        by_lines(kLongestSummary, [&](const std::string& line) { summaries_.read_line(line); });
    const ChunkSink relay = [&](std::string_view chunk) {
      files::write_all(STDOUT_FILENO, chunk);
      read(chunk);
    };
    mark::work_for(marks::kServing);
    const int code =
        process::run_in_foreground(arguments, shim_.environment(),
                                   packages.size() > 1 || call_.has_coverage ? relay : nullptr);
    for (Chosen* each : packages) {
      each->code = code;
      each->is_alone = packages.size() == 1 && !call_.covers_others;
    }
    return code;
  }

  ShimContext& shim_;
  Call call_;
  std::string program_;
  // For this run's orders.
  std::string folder_;
  formats::Node settings_;
  CgoSettings cgo_;
  std::optional<Packages> packages_;
  std::optional<Outliner> outliner_;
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
  return shim.decline(reason, call.is_never_cached ? call.arguments
                                                   : call.narrowed_to(call.patterns, {"-count=1"}));
}

}  // namespace testwake::tools::go
