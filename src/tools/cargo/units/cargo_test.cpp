// Cargo builds all that the command asks for, and then starts each test program and rustdoc
// through testwake, which skips those that the job leaves out.
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <set>

#include "../../common/units/adapter.hpp"
#include "../../common/units/job_file.hpp"
#include "../../common/units/marking.hpp"
#include "../../common/units/shim.hpp"
#include "cargo_call.hpp"
#include "cargo_claims.hpp"
#include "cargo_test.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/platform.hpp"
#include "testwake/base/units.hpp"
#include "testwake/process/capture.hpp"
#include "testwake/process/foreground.hpp"

namespace testwake::tools::cargo {
namespace {

// Cargo's standard output goes to a file, for its messages. This names the descriptor of the real
// one, which tests get back.
constexpr std::string_view kCargoOutputVariable = "TESTWAKE_CARGO_OUTPUT";

// What the shim leaves for its helpers. Their links are named `cargo`, to lead to this adapter.
struct CargoDesk {
  explicit CargoDesk(const ShimContext& shim) : folder(path::join(shim.folder(), "cargo")) {}

  std::string folder;
  std::string runner = folder + "/runner/cargo";
  std::string rustdoc = folder + "/rustdoc/cargo";
  std::string metadata = folder + "/metadata";
  std::string messages = folder + "/messages";
  std::string companions = folder + "/companions";
  std::string started = folder + "/started";
};

Environment without_output_variable(Environment environment) {
  environment.unset(std::string(kCargoOutputVariable));
  return environment;
}

class CargoHelper {
 public:
  explicit CargoHelper(const ShimContext& shim)
      : shim_(without_output_variable(shim.environment())),
        desk_(shim),
        build_(files::read(desk_.metadata).value_or(""), files::read(desk_.messages).value_or(""),
               shim_.job().root) {
    const int output = static_cast<int>(
        std::strtol(shim.environment().get(kCargoOutputVariable).c_str(), nullptr, 10));
    if (output > STDERR_FILENO && dup2(output, STDOUT_FILENO) >= 0) close(output);
    const std::string listed = files::read(desk_.companions).value_or("");
    for (const auto name : text::words(listed)) companions_.emplace_back(name);
  }

  int run_program(const Strings& arguments) {
    const auto stamp = files::stamp(arguments.front());
    return run(arguments, [&](const CargoCrate& crate) {
      return crate.is_test && path::name(crate.executable) == path::name(arguments.front()) &&
             files::stamp(crate.executable) == stamp;
    });
  }

  int run_rustdoc(const Strings& given) {
    Strings arguments{"rustdoc"};
    for (size_t at = 0; at < given.size(); ++at) {
      const std::string_view value = at + 1 < given.size() ? given[at + 1] : std::string_view();
      // Both come only from the options that the shim has added.
      if (value == desk_.runner || (given[at] == "--error-format" && value == "json")) {
        ++at;
      } else {
        arguments.push_back(given[at]);
      }
    }
    arguments = shim_.with_real_program(std::move(arguments));
    // A build script may start it too.
    if (!build_.succeeded()) return process::become(arguments, shim_.clean_environment());
    return run(arguments, [&](const CargoCrate& crate) {
      return !crate.is_test && crate.kind == CargoCrate::Kind::Library &&
             crate.folder == shim_.environment().get("CARGO_MANIFEST_DIR");
    });
  }

 private:
  // The build has ended by the time that the first helper starts.
  void announce_once() const {
    if (mkdir(desk_.started.c_str(), S_IRWXU) != 0) return;
    for (const auto& crate : build_.crates()) {
      if (!crate.is_test || contains(companions_, crate.package)) continue;
      if (const auto unit = build_.unit_of(crate)) shim_.report(unit->name, unit->file, "found");
    }
  }

  // A file that is asked for may be any module of the unit.
  std::string_view skip_reason(const CargoUnit& unit) {
    const UnitJob& job = shim_.job();
    const auto word = job.skip_reason(unit.name, unit.file);
    if (word != "unaffected") return word;
    const Strings sources = build_.sources_of(*unit.crate);
    const auto is_source = [&](const RepoPath& file) {
      return contains(sources, path::join(job.root, file));
    };
    return sources.empty() || std::any_of(job.only.begin(), job.only.end(), is_source) ? "" : word;
  }

  template <typename Test>
  int run(const Strings& arguments, const Test& is_its_crate) {
    announce_once();
    const std::string& package = shim_.environment().get("CARGO_PKG_NAME");
    if (contains(companions_, package)) {
      fmt::print(stderr, "testwake: skipped, since {} is here only for its features\n", package);
      return 0;
    }
    const auto crate = std::find_if(build_.crates().begin(), build_.crates().end(), is_its_crate);
    const auto unit = crate == build_.crates().end() ? std::nullopt : build_.unit_of(*crate);
    if (!unit) {
      shim_.stop_recording(fmt::format("it tests {}, which is outside the workspace", package));
      return process::become(arguments, shim_.clean_environment());
    }
    if (const auto word = skip_reason(*unit); !word.empty()) {
      shim_.report(unit->name, unit->file, word);
      fmt::print(stderr, "testwake: skipped ({})\n", word);
      return 0;
    }
    shim_.report(unit->name, unit->file, "found");
    mark_cargo_outputs(build_);
    const double started = units::steady_seconds();
    const int code = shim_.run_for(mark::of_unit(unit->name), arguments);
    shim_.report(unit->name, unit->file, code == 0 ? "passed" : "failed",
                 units::steady_seconds() - started);
    return code;
  }

  ShimContext shim_;
  CargoDesk desk_;
  CargoBuild build_;
  Strings companions_;
};

// Empty if all is in place.
std::string prepare_cargo_desk(const ShimContext& shim, const CargoCall& call,
                               const CargoDesk& desk) {
  // `--config` came with 1.63.
  static const Pattern known(R"(^cargo 1\.(?:6[3-9]|[7-9]\d|\d{3})\.)");
  const Environment environment = shim.clean_environment();
  if (!known.found_in(process::capture(call.asking({"-V"}), ".", environment).out))
    return "its Cargo is not 1.63 or a later 1.x";
  Strings question{"metadata", "--no-deps", "--offline", "--format-version=1"};
  for (const auto& manifest : call.values_of("--manifest-path"))
    question.push_back("--manifest-path=" + manifest);
  const auto metadata = process::capture(call.asking(question), ".", environment);
  if (metadata.code != 0) return "`cargo metadata` failed";
  if (!process::find_program("rustdoc", environment.get("PATH"), "/"))
    return "rustdoc is not on PATH";
  files::write_atomically(desk.metadata, metadata.out);
  files::write_atomically(desk.companions, text::join(call.companions, " "));
  for (const auto& link : {desk.runner, desk.rustdoc}) {
    files::make_folders(std::string(path::parent(link)));
    if (symlink(platform::own_program().c_str(), link.c_str()) != 0)
      return "testwake cannot act as Cargo's target runner";
  }
  return "";
}

int run_cargo(const ShimContext& shim, const CargoCall& call, const CargoDesk& desk) {
  const Descriptor messages(
      open(desk.messages.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  const Descriptor output(dup(STDOUT_FILENO));
  if (!messages || !output || dup2(messages.get(), STDOUT_FILENO) < 0)
    throw Error(fmt::format("cannot write {}. Make room there, or set TMPDIR", desk.messages));
  // With the job's folder on PATH, a build script that watches PATH would run every time.
  Environment environment = shim.clean_environment();
  environment.set(std::string(kJobVariable), shim.folder());
  environment.set(std::string(kCargoOutputVariable), std::to_string(output.get()));
  const Strings arguments = call.with_settings(
      {"--config", fmt::format("target.'cfg(not(testwake))'.runner=['{}']", desk.runner),
       "--config", fmt::format("build.rustdoc='{}'", desk.rustdoc)});
  const int code = process::run_forked([&] { return process::become(arguments, environment); });
  dup2(output.get(), STDOUT_FILENO);
  return code;
}

void conclude_cargo(ShimContext& shim, const CargoCall& call, const CargoDesk& desk, int code) {
  constexpr int kFirstSignalCode = 128;
  const std::string messages = files::read(desk.messages).value_or("");
  for (const auto line : text::lines(messages)) {
    if (!is_cargo_message(line)) files::write_all(STDOUT_FILENO, std::string(line) + '\n');
  }
  const CargoBuild build(files::read(desk.metadata).value_or(""), messages, shim.job().root);
  std::set<std::string> reported;
  for (const auto& entry : read_journal(shim.folder()).entries) reported.insert(entry.unit.name);
  std::vector<CargoUnit> found;
  for (const auto& crate : build.crates()) {
    const auto unit =
        contains(call.companions, crate.package) ? std::nullopt : build.unit_of(crate);
    if (unit && reported.erase(unit->name) > 0) found.push_back(*unit);
  }
  const auto is_test = [](const CargoCrate& crate) { return crate.is_test; };
  if (build.succeeded() && !files::is_folder(desk.started) &&
      std::any_of(build.crates().begin(), build.crates().end(), is_test))
    shim.stop_recording("Cargo did not start its tests through testwake");
  if (build.succeeded() && !claim_cargo_sources(build, found))
    shim.stop_recording(
        "Cargo's dep-info files or Cargo.lock do not show what was built from what");
  shim.end(build.succeeded() && code < kFirstSignalCode);
}

int run_as_cargo_shim(ShimContext& shim, const Strings& arguments) {
  const CargoDesk desk(shim);
  const Strings rest(arguments.begin() + 1, arguments.end());
  if (arguments.front() == desk.rustdoc) return CargoHelper(shim).run_rustdoc(rest);
  if (arguments.front() == desk.runner && !rest.empty()) return CargoHelper(shim).run_program(rest);

  const CargoCall call(shim.with_real_program(arguments));
  if (text::is_one_of(call.subcommand, {"build", "b", "check", "c", "clippy", "doc", "d"}))
    return process::become(shim.with_real_program(arguments), shim.clean_environment());
  if (!text::is_one_of(call.subcommand, {"test", "t", "nextest", "llvm-cov", "tarpaulin"}))
    return shim.exec_real(arguments);
  if (!shim.claim("cargo")) return shim.decline(kSecondRun, arguments);
  mark::work_for(marks::kSearch);
  std::string unsupported_reason = call.unsupported_reason(shim.environment());
  mark::work_for(marks::kServing);
  if (unsupported_reason.empty()) unsupported_reason = prepare_cargo_desk(shim, call, desk);
  if (!unsupported_reason.empty()) return shim.decline(unsupported_reason, arguments);
  const int code = run_cargo(shim, call, desk);
  mark::work_for(marks::kSearch);
  conclude_cargo(shim, call, desk, code);
  return code;
}

}  // namespace

Adapter cargo_adapter() {
  return {.name = "cargo",
          .signs = R"((?i)\bcargo\b[^.])",
          .program = "cargo",
          .run_as_shim = run_as_cargo_shim,
          .joins_runs = true};
}

}  // namespace testwake::tools::cargo
