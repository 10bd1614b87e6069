#include "cargo_test.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "../../common/units/job_file.hpp"
#include "../../common/units/marking.hpp"
#include "cargo_claims.hpp"
#include "single_tests.hpp"
#include "test_program.hpp"
#include "testwake/base/error.hpp"
#include "testwake/process/foreground.hpp"

namespace testwake::tools::cargo {
namespace {

class CargoHelper {
 public:
  CargoHelper(const ShimContext& shim, const Desk& desk)
      : shim_(with_real_output(shim)), desk_(desk), build_(desk, shim_.job().root) {}

  // Cargo names a test program by a hash of its features and of those of all that it is built from.
  int run_program(const Strings& command) {
    return run(command, build_.unit_of_program(command.front()), path::name(command.front()));
  }

  int run_rustdoc(const Strings& given) {
    Strings command{"rustdoc"};
    for (size_t at = 0; at < given.size(); ++at) {
      const std::string_view value = at + 1 < given.size() ? given[at + 1] : std::string_view();
      // Both come only from the options that the shim has added.
      if (value == desk_.runner || (given[at] == "--error-format" && value == "json")) {
        ++at;
      } else {
        command.push_back(given[at]);
      }
    }
    command = shim_.with_real_program(std::move(command));
    // A build script may start it too.
    if (!build_.succeeded()) return process::become(command, shim_.clean_environment());
    mark::work_for(marks::kSearch);
    const auto& crates = build_.crates();
    const auto library = std::find_if(crates.begin(), crates.end(), [&](const CargoCrate& crate) {
      return !crate.is_test && crate.kind == CargoCrate::Kind::Library &&
             crate.folder == shim_.environment().get("CARGO_MANIFEST_DIR");
    });
    return run(command, library == crates.end() ? std::nullopt : build_.unit_of(*library),
               key_of_doctests(command));
  }

 private:
  // The libraries that rustdoc is given are named by such hashes too, but for a dynamic one.
  std::string key_of_doctests(const Strings& command) const {
    Strings parts;
    for (size_t at = 1; at < command.size(); ++at) {
      if (command[at - 1] == "--cfg") parts.push_back(command[at]);
      if (command[at - 1] != "--extern") continue;
      parts.emplace_back(path::name(command[at]));
      for (const auto& crate : build_.crates()) {
        const auto is_given = [&](const std::string& file) { return command[at].ends_with(file); };
        if (std::any_of(crate.outputs.begin(), crate.outputs.end(), is_given))
          parts.push_back(crate.features);
      }
    }
    return text::join(parts, "\n");
  }

  // Nothing unless the program's tests have been dealt with one by one.
  SingleTestsRun run_by_test(const Strings& command, const CargoUnit& unit, std::string_view key) {
    const UnitJob& job = shim_.job();
    if (job.unit != Unit::Test || !job.members.empty() || !unit.crate->is_test ||
        build_.skip_reason(job, unit, unit.name, desk_.keyed(unit.name, key)) == "reused")
      return {};
    return run_single_tests(shim_, desk_, build_, unit, command);
  }

  int run(const Strings& command, const std::optional<CargoUnit>& unit, std::string_view key) {
    files::make_folders(desk_.started);
    const std::string& package = shim_.environment().get("CARGO_PKG_NAME");
    if (desk_.is_companion(package)) {
      fmt::print(stderr, "testwake: skipped, since {} is here only for its features\n", package);
      return 0;
    }
    if (!unit) {
      shim_.stop_recording(fmt::format("it tests {}, which is outside the workspace", package));
      return process::become(command, shim_.clean_environment());
    }
    files::write_atomically(desk_.note_about(unit->name), "");
    const SingleTestsRun by_test = run_by_test(command, *unit, key);
    if (by_test.code) return *by_test.code;
    const std::string context = desk_.join(unit->name, build_context_of(*unit), key);
    const UnitReport report{unit->name, unit->file, desk_.number(), context};
    if (const auto word = build_.skip_reason(shim_.job(), *unit, unit->name, context);
        !word.empty()) {
      shim_.report(report, word);
      fmt::print(stderr, "testwake: skipped ({})\n", word);
      return 0;
    }
    mark_cargo_outputs(build_);
    // Doctests are compiled as they run, from comments that no program holds.
    const ProgramRun run{context,
                         join_code(desk_, unit->name, context, build_context_of(*unit),
                                   unit->crate->is_test ? key_of_code(shim_, build_, *unit) : "")};
    const bool is_intact = build_.skip_reason(shim_.job(), *unit, unit->name, run.code) == "reused";
    if (is_intact) {
      fmt::print(stderr, "testwake: skipped (its code is unchanged)\n");
    } else if (!by_test.reason.empty()) {
      fmt::print(stderr, "testwake: its tests are one unit, because {}\n", by_test.reason);
    }
    return run.run(shim_, report, command, is_intact);
  }

  ShimContext shim_;
  const Desk& desk_;
  DeskBuild build_;
};

// They get no verdict, so the run cannot pass for a whole one.
void report_unstarted_programs(ShimContext& shim, const Desk& desk) {
  if (!files::is_folder(desk.started)) return;
  const DeskBuild build(desk, shim.job().root);
  for (const auto& crate : build.crates()) {
    if (!crate.is_test || desk.is_companion(crate.package)) continue;
    const auto unit = build.unit_of(crate);
    if (unit && !files::is_file(desk.note_about(unit->name)))
      shim.report({unit->name, unit->file, desk.number()}, "found");
  }
}

}  // namespace

// Cargo's standard output goes to a file, for its messages. Tests get the real one back.
int run_cargo_test(ShimContext& shim, const Desk& desk, const CargoCall& call) {
  constexpr int kFirstSignalCode = 128;
  const Descriptor messages(
      open(desk.messages.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  const Descriptor output(dup(STDOUT_FILENO));
  if (!messages || !output || dup2(messages.get(), STDOUT_FILENO) < 0)
    throw Error(fmt::format("cannot write {}. Make room there, or set TMPDIR", desk.messages));
  // With the job's folder on PATH, a build script that watches PATH would run every time.
  Environment environment = shim.clean_environment();
  environment.set(std::string(kJobVariable), shim.folder());
  environment.set(std::string(kOutputVariable), std::to_string(output.get()));
  Strings options = Desk::runner_option(desk.runner);
  options.insert(options.end(), {"--config", fmt::format("build.rustdoc='{}'", desk.rustdoc)});
  const Strings arguments = call.with_settings(options);
  const int code = process::run_forked([&] { return process::become(arguments, environment); });
  dup2(output.get(), STDOUT_FILENO);
  const std::string said = files::read(desk.messages).value_or("");
  for (const auto line : text::lines(said)) {
    if (!is_cargo_message(line)) files::write_all(STDOUT_FILENO, std::string(line) + '\n');
  }
  mark::work_for(marks::kSearch);
  report_unstarted_programs(shim, desk);
  desk.conclude(shim, code < kFirstSignalCode);
  return code;
}

int run_test_program(const ShimContext& shim, const Desk& desk, const Strings& command) {
  mark::work_for(marks::kSearch);
  return CargoHelper(shim, desk).run_program(command);
}

int run_doctests(const ShimContext& shim, const Desk& desk, const Strings& arguments) {
  return CargoHelper(shim, desk).run_rustdoc(arguments);
}

}  // namespace testwake::tools::cargo
