#include "test_program.hpp"

#include <fmt/format.h>

#include <thread>

#include "../../common/units/marking.hpp"
#include "cargo_claims.hpp"
#include "elf_file.hpp"
#include "testwake/base/units.hpp"
#include "testwake/process/foreground.hpp"

namespace testwake::tools::cargo {
namespace {

std::optional<Digest> digest_of_sections(std::string_view bytes) {
  using Section = ElfFile::Section;
  // A note's type and owner follow its two sizes.
  constexpr std::string_view kBuildId("\3\0\0\0GNU\0", 8);
  constexpr size_t kLongestBuildId = 48;
  const auto file = ElfFile::of(bytes);
  if (!file) return std::nullopt;
  Hasher hasher;
  hasher.field(file->header()).field(file->segments());
  for (const auto& section : file->sections()) {
    if ((section.flags & Section::kLoaded) == 0 || section.type == Section::kZeroes) continue;
    const auto content = file->content_of(section);
    if (!content) return std::nullopt;
    if (section.type == Section::kNote && content->size() <= kLongestBuildId &&
        content->find(kBuildId) == kBuildId.size())
      continue;
    hasher.field(std::to_string(section.address)).field(*content);
  }
  return hasher.finish();
}

int start_for(const ShimContext& shim, const ProgramRun& run, const Strings& command) {
  const int code = process::run_forked([&] { return run.become(shim, command); });
  mark::done(run.code);
  mark::done(run.sources);
  return code;
}

}  // namespace

Digest digest_of_loaded_code(std::string_view bytes) {
  const auto digest = digest_of_sections(bytes);
  return digest ? *digest : Digest::of(bytes);
}

std::string key_of_code(const ShimContext& shim, const CargoBuild& build, const CargoUnit& unit) {
  // Cargo reports crates as they happen to finish.
  std::map<std::string_view, Digest> programs;
  for (const auto& crate : build.crates()) {
    const bool is_built_for_it = unit.crate->kind == CargoCrate::Kind::OuterTest &&
                                 crate.kind == CargoCrate::Kind::Program && !crate.is_test &&
                                 crate.package == unit.crate->package;
    if (&crate != unit.crate && !is_built_for_it) continue;
    const auto bytes = files::mapped(crate.executable);
    if (bytes->empty()) return "";
    programs[path::name(crate.executable)] = digest_of_loaded_code(*bytes);
  }
  Hasher hasher;
  for (const auto& [name, digest] : programs) hasher.field(name).field(digest.raw());
  for (const auto& [name, value] : shim.environment().all()) {
    if (name.starts_with("CARGO_PKG_")) hasher.field(name).field(value);
  }
  return hasher.finish().hex();
}

std::string join_code(const Desk& desk, const std::string& name, const std::string& sources,
                      const std::string& build, const std::string& key) {
  if (key.empty()) return "";
  std::string code = desk.keyed(name, key);
  mark::need(sources, code);
  mark::need(code, scripts_context_of(build));
  return code;
}

std::string name_of_test(std::string_view program, std::string_view test) {
  return fmt::format("{}::{}", program, test);
}

std::string_view skip_reason_of_test(const UnitJob& job, const Desk& desk, const DeskBuild& build,
                                     const CargoUnit& unit, const std::string& name,
                                     std::string_view sources_key, std::string_view code_key) {
  const auto word = build.skip_reason(job, unit, name, desk.keyed(name, sources_key));
  if (!word.empty()) return word;
  return build.skip_reason(job, unit, name, desk.keyed(name, code_key)).empty() ? "" : kSameCode;
}

// Starting the program is a read of it, which has to count with its sources. If the program opens
// its own file, as for a backtrace, that has to count with its code. The tracer tells the two
// apart by the thread: the one that starts a program takes on the id of the first.
int ProgramRun::become(const ShimContext& shim, const Strings& command) const {
  mark::work_for(code);
  int failure = 0;
  std::thread([&] {
    mark::work_for(sources);
    failure = process::become(command, shim.clean_environment());
  }).join();
  return failure;
}

int ProgramRun::run(const ShimContext& shim, UnitReport report, const Strings& command,
                    bool is_intact) const {
  if (is_intact) {
    // Cargo may have taken a stale program for fresh, so the new pass has to rest on that file.
    mark::work_for(sources);
    files::read_start(command.front(), 1);
    mark::done(sources);
    report.intact = code;
    shim.report(report, "reused");
    return 0;
  }
  shim.report(report, "found");
  const double started = units::steady_seconds();
  const int result =
      code.empty() ? shim.run_for(sources, command) : start_for(shim, *this, command);
  shim.report(report, result == 0 ? "passed" : "failed", units::steady_seconds() - started);
  return result;
}

}  // namespace testwake::tools::cargo
