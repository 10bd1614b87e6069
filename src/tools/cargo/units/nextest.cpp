#include "nextest.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "../../common/runners/line_sink.hpp"
#include "../../common/units/job_file.hpp"
#include "../../common/units/marking.hpp"
#include "cargo_claims.hpp"
#include "test_program.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/process/capture.hpp"
#include "testwake/process/foreground.hpp"

namespace testwake::tools::cargo {
namespace {

// Where cargo would look.
std::optional<std::string> find_nextest(const Environment& environment) {
  const std::string& home = environment.get("CARGO_HOME");
  const std::string programs = (home.empty() ? environment.get("HOME") + "/.cargo" : home) + "/bin";
  const std::string& search_path = environment.get("PATH");
  return process::find_program("cargo-nextest",
                               contains(text::split(search_path, ':'), programs)
                                   ? search_path
                                   : programs + ':' + search_path,
                               files::real_path(".").value_or("/"));
}

// As nextest would have left it for its children.
ShimContext with_real_cargo(const ShimContext& shim, const Desk& desk) {
  Environment environment = shim.environment();
  environment.set("CARGO", files::read(desk.real_cargo).value_or("cargo"));
  return ShimContext(std::move(environment));
}

// Runs the command, and also gives what it has printed.
std::pair<int, std::string> run_with_copy(const Strings& command, const Environment& environment) {
  std::string copy;
  const int code = process::run_in_foreground(command, environment, [&](std::string_view chunk) {
    files::write_all(STDOUT_FILENO, chunk);
    copy += chunk;
  });
  return {code, std::move(copy)};
}

// So that no test has to read the job, this leaves a note: a line that describes the program, and
// then the name and the skip reason of each test that is left out.
int list_tests(ShimContext& shim, const Desk& desk, const Strings& command) {
  const std::string& program = command.front();
  const DeskBuild build(desk, shim.job().root);
  if (desk.is_first_to_start()) mark_cargo_outputs(build);
  const std::string& package = shim.environment().get("CARGO_PKG_NAME");
  if (desk.is_companion(package)) return 0;
  const auto unit = build.unit_of_program(program);
  if (!unit) {
    shim.stop_recording(fmt::format("it tests {}, which is outside the workspace", package));
    return process::become(command, shim.clean_environment());
  }
  // A harness of the crate's own may read files to find its tests.
  mark::work_for(build_context_of(*unit));
  const auto [code, listing] = run_with_copy(command, shim.clean_environment());
  mark::work_for(marks::kSearch);
  // The other listing has these too.
  if (contains(command, "--ignored")) return code;
  const std::string key = key_of_code(shim, build, *unit);
  formats::Node note = formats::Node::map();
  note.set("key", formats::Node::string(key));
  note.set("unit", formats::Node::string(unit->name))
      .set("file", formats::Node::string(unit->file));
  std::string content =
      formats::write_json(note.set("build", formats::Node::string(build_context_of(*unit)))) + '\n';
  for (const auto line : text::lines(listing)) {
    const auto test = line.substr(0, line.rfind(": "));
    const auto word = skip_reason_of_test(shim.job(), desk, build, *unit,
                                          name_of_test(unit->name, test), path::name(program), key);
    if (!word.empty()) content += fmt::format("{}\t{}\n", test, word);
  }
  files::write_atomically(desk.note_about(program), content);
  return code;
}

int run_one_test(const ShimContext& shim, const Desk& desk, const Strings& command) {
  const std::string file = desk.note_about(command.front());
  const auto content = files::mapped(file);
  const auto exact = std::find(command.begin(), command.end(), "--exact");
  if (content->empty() || command.end() - exact < 2) {
    shim.stop_recording("nextest starts a test in a way that testwake does not know");
    return process::become(command, shim.clean_environment());
  }
  const auto note = formats::read_json(content->substr(0, content->find('\n')), file);
  const std::string name = name_of_test(note["unit"].text(), exact[1]);
  const std::string context = desk.join(name, note["build"].text(), path::name(command.front()));
  const UnitReport report{name, note["file"].text(), desk.number(), context};
  const std::string start = fmt::format("\n{}\t", exact[1]);
  const size_t at = content->find(start);
  const auto rest = at == std::string_view::npos ? "" : content->substr(at + start.size());
  const auto word = rest.substr(0, rest.find('\n'));
  if (!word.empty() && word != kSameCode) {
    shim.report(report, word);
    return 0;
  }
  const ProgramRun run{context,
                       join_code(desk, name, context, note["build"].text(), note["key"].text())};
  return run.run(shim, report, command, word == kSameCode);
}

size_t count_passes(const ShimContext& shim) {
  const auto entries = read_journal(shim.folder()).entries;
  return std::count_if(entries.begin(), entries.end(), [](const Journal::Entry& entry) {
    return entry.unit.verdict != UnitResult::Verdict::Failed;
  });
}

// Such a program is a unit of its own, or what it is built from would count for every member.
void report_programs_without_tests(ShimContext& shim, const Desk& desk) {
  const DeskBuild build(desk, shim.job().root);
  if (!build.succeeded()) return;
  const auto entries = read_journal(shim.folder()).entries;
  for (const auto& crate : build.crates()) {
    const auto unit =
        crate.is_test && !desk.is_companion(crate.package) ? build.unit_of(crate) : std::nullopt;
    if (!unit) continue;
    const std::string start = name_of_test(unit->name, "");
    const auto is_its_test = [&](const Journal::Entry& entry) {
      return entry.unit.name.starts_with(start);
    };
    if (std::any_of(entries.begin(), entries.end(), is_its_test)) continue;
    // Its key is not that of the same program under `cargo test`, which runs all that is in it.
    const std::string context = desk.join(unit->name, build_context_of(*unit), "no tests");
    const auto word = build.skip_reason(shim.job(), *unit, unit->name, context);
    shim.report({unit->name, unit->file, desk.number(), context}, word.empty() ? "skipped" : word);
  }
}

}  // namespace

std::string reason_against_nextest(ShimContext& shim, const Desk& desk, const CargoCall& call) {
  static const Pattern known(R"(^cargo-nextest\S* 0\.9\.(?:[6-9]\d|\d{3,})\b)");
  static const Pattern scripts(R"((?m)^\s*(?:experimental\b|\[+\s*(?:experimental|scripts?)\b))");
  const Environment environment = shim.clean_environment();
  const auto nextest = find_nextest(environment);
  if (!nextest || !known.found_in(process::capture({*nextest, "--version"}, ".", environment).out))
    return "its nextest is not 0.9.60 or a later 0.9";
  if (!files::link_stamp(path::join(shim.folder() + "/bin", kNextestStarter)))
    return "its command does not name nextest";
  Strings settings = call.values_of("--config-file");
  settings.push_back(path::join(DeskBuild(desk, "").workspace(), ".config/nextest.toml"));
  for (const auto& file : settings) {
    if (scripts.found_in(files::read(file).value_or("")))
      return "nextest has set-up scripts or other experimental features";
  }
  return "";
}

int run_nextest(ShimContext& shim, const Desk& desk, const CargoCall& call) {
  constexpr int kTestsFailed = 100;
  constexpr size_t kLongestSummary = 512;
  static const Pattern summary(R"(^ +Summary \[[^\]]*\] \S+ tests? run: (\d+) passed)");
  Strings arguments = call.with_settings(Desk::runner_option(desk.nextest_runner));
  arguments[call.subcommand_at] = kNextestStarter.substr(std::string_view("cargo-").size());
  arguments.insert(arguments.begin() + static_cast<std::ptrdiff_t>(call.subcommand_at) + 1,
                   desk.folder);
  const Descriptor output(dup(STDOUT_FILENO));
  Environment environment = shim.environment();
  environment.set(std::string(kOutputVariable), std::to_string(output.get()));
  std::string passes;
  const ChunkSink read = by_lines(kLongestSummary, [&](std::string line) {
    line = text::without_colours(std::move(line));
    if (const auto match = summary.first(line)) passes = (*match)[1];
  });
  // start_nextest sends nextest's standard error this way.
  const int code = process::run_in_foreground(arguments, environment, [&](std::string_view chunk) {
    files::write_all(STDERR_FILENO, chunk);
    read(chunk);
  });
  // nextest may fail a test that exits with 0, as for a leak or a timeout.
  const bool is_explained =
      code == 0 || (code == kTestsFailed && passes == std::to_string(count_passes(shim)));
  mark::work_for(marks::kSearch);
  report_programs_without_tests(shim, desk);
  desk.conclude(shim, is_explained);
  return code;
}

int start_nextest(ShimContext& shim, const Strings& arguments) {
  const auto nextest = find_nextest(shim.clean_environment());
  if (!nextest || arguments.size() < 3)
    throw Error("cargo-nextest: not found. Install it, or put it on PATH");
  const Desk desk(arguments[2]);
  dup2(STDOUT_FILENO, STDERR_FILENO);
  Environment environment = with_real_output(shim).clean_environment();
  files::write_atomically(desk.real_cargo, environment.get("CARGO"));
  environment.set("CARGO", desk.builder);
  environment.set(std::string(kJobVariable), shim.folder());
  Strings command{*nextest, "nextest"};
  command.insert(command.end(), arguments.begin() + 3, arguments.end());
  return process::become(command, environment);
}

int build_for_nextest(const ShimContext& shim, const Desk& desk, const Strings& arguments) {
  const Environment environment = with_real_cargo(shim, desk).clean_environment();
  Strings command{environment.get("CARGO")};
  command.insert(command.end(), arguments.begin(), arguments.end());
  if (!contains(arguments, "--no-run")) {
    // `cargo metadata` reads the manifests of all packages, also of those that are not built.
    mark::work_for(marks::kSearch);
    return process::become(command, environment);
  }
  const auto [code, messages] = run_with_copy(command, environment);
  files::write_atomically(desk.messages, messages);
  return code;
}

int run_for_nextest(const ShimContext& shim, const Desk& desk, const Strings& command) {
  mark::work_for(marks::kSearch);
  ShimContext own = with_real_cargo(shim, desk);
  return contains(command, "--list") ? list_tests(own, desk, command)
                                     : run_one_test(own, desk, command);
}

}  // namespace testwake::tools::cargo
