#include "desk.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "../../common/units/marking.hpp"
#include "cargo_claims.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/platform.hpp"
#include "testwake/process/capture.hpp"

namespace testwake::tools::cargo {

ShimContext with_real_output(const ShimContext& shim) {
  Environment environment = shim.environment();
  const int output =
      static_cast<int>(std::strtol(environment.get(kOutputVariable).c_str(), nullptr, 10));
  if (output > STDERR_FILENO && dup2(output, STDOUT_FILENO) >= 0) close(output);
  environment.unset(std::string(kOutputVariable));
  return ShimContext(std::move(environment));
}

std::optional<Desk> Desk::of_link(const ShimContext& shim, const std::string& program) {
  if (!path::within(program, path::join(shim.folder(), "cargo"))) return std::nullopt;
  return Desk(path::join(program, "../.."));
}

std::string Desk::prepare(const ShimContext& shim, const CargoCall& call) const {
  // `--config` came with 1.63.
  static const Pattern known(R"(^cargo 1\.(?:6[3-9]|[7-9]\d|\d{3})\.)");
  const Environment environment = shim.clean_environment();
  if (!known.found_in(process::capture(call.asking({"-V"}), ".", environment).out))
    return "its Cargo is not 1.63 or a later 1.x";
  Strings question{"metadata", "--no-deps", "--offline", "--format-version=1"};
  for (const auto& manifest : call.values_of("--manifest-path"))
    question.push_back("--manifest-path=" + manifest);
  const auto answer = process::capture(call.asking(question), ".", environment);
  if (answer.code != 0) return "`cargo metadata` failed";
  if (!process::find_program("rustdoc", environment.get("PATH"), "/"))
    return "rustdoc is not on PATH";
  files::write_atomically(metadata, answer.out);
  files::write_atomically(companions, text::join(call.companions, " "));
  for (const auto& link : {runner, rustdoc, starter, nextest_runner, builder}) {
    files::make_folders(std::string(path::parent(link)));
    if (symlink(platform::own_program().c_str(), link.c_str()) != 0)
      return "testwake cannot act as Cargo's target runner";
  }
  return "";
}

Strings Desk::runner_option(const std::string& link) {
  return {"--config", fmt::format("target.'cfg(not(testwake))'.runner=['{}']", link)};
}

bool Desk::is_first_to_start() const { return mkdir(started.c_str(), S_IRWXU) == 0; }

bool Desk::is_companion(const std::string& package) const {
  const std::string listed = files::read(companions).value_or("");
  return contains(text::words(listed), package);
}

std::string Desk::keyed(const std::string& unit, std::string_view key) const {
  return mark::keyed(unit, Hasher().field(number()).field(key).finish());
}

std::string Desk::join(const std::string& unit, const std::string& build,
                       std::string_view key) const {
  std::string context = keyed(unit, key);
  mark::need(mark::of_unit(unit), context);
  mark::need(context, build);
  return context;
}

std::string Desk::note_about(std::string_view subject) const {
  return path::join(folder, Digest::of(subject).hex());
}

void Desk::conclude(ShimContext& shim, bool is_explained) const {
  mark::work_for(marks::kSearch);
  const DeskBuild build(*this, shim.job().root);
  std::vector<CargoUnit> found;
  bool has_programs = false;
  for (const auto& crate : build.crates()) {
    has_programs |= crate.is_test;
    const auto unit = is_companion(crate.package) ? std::nullopt : build.unit_of(crate);
    if (unit && (crate.is_test || files::is_file(note_about(unit->name)))) found.push_back(*unit);
  }
  if (build.succeeded() && has_programs && !files::is_folder(started))
    shim.stop_recording("Cargo did not start its tests through testwake");
  if (build.succeeded() && !claim_cargo_sources(build, found))
    shim.stop_recording(
        "Cargo's dep-info files or Cargo.lock do not show what was built from what");
  shim.end(build.succeeded() && is_explained);
}

DeskBuild::DeskBuild(const Desk& desk, const std::string& root)
    : CargoBuild(files::read(desk.metadata).value_or(""), files::read(desk.messages).value_or(""),
                 root) {}

std::optional<CargoUnit> DeskBuild::unit_of_program(const std::string& program) const {
  const auto stamp = files::stamp(program);
  for (const auto& crate : crates()) {
    if (crate.is_test && path::name(crate.executable) == path::name(program) &&
        files::stamp(crate.executable) == stamp)
      return unit_of(crate);
  }
  return std::nullopt;
}

std::string_view DeskBuild::skip_reason(const UnitJob& job, const CargoUnit& unit,
                                        const std::string& name, const std::string& keyed) const {
  const auto word = job.skip_reason(name, unit.file, keyed);
  if (word != "unaffected") return word;
  const Strings sources = sources_of(*unit.crate);
  const auto is_source = [&](const RepoPath& file) {
    return contains(sources, path::join(job.root, file));
  };
  return sources.empty() || std::any_of(job.only.begin(), job.only.end(), is_source) ? "" : word;
}

}  // namespace testwake::tools::cargo
