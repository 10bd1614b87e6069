#include "test_program.hpp"

#include <cstring>
#include <thread>

#include "../../common/units/marking.hpp"
#include "cargo_claims.hpp"
#include "testwake/base/units.hpp"
#include "testwake/process/foreground.hpp"

namespace testwake::tools::cargo {
namespace {

struct ElfHeader {
  std::array<char, 16> identity;
  std::uint16_t type, machine;
  std::uint32_t version;
  std::uint64_t entry, segments_at, sections_at;
  std::uint32_t flags;
  std::uint16_t size, segment_size, segments, section_size, sections, names_section;
};

struct ElfSection {
  std::uint32_t name, type;
  std::uint64_t flags, address, offset, size;
  std::uint32_t link, info;
  std::uint64_t alignment, entry_size;
};

std::optional<std::string_view> part_of(std::string_view bytes, std::uint64_t at,
                                        std::uint64_t size) {
  if (at > bytes.size() || size > bytes.size() - at) return std::nullopt;
  return bytes.substr(at, size);
}

std::optional<Digest> digest_of_sections(std::string_view bytes) {
  constexpr std::uint64_t kLoaded = 2;
  constexpr std::uint32_t kNote = 7;
  constexpr std::uint32_t kZeroes = 8;
  // A note's type and owner follow its two sizes.
  constexpr std::string_view kBuildId("\3\0\0\0GNU\0", 8);
  constexpr size_t kLongestBuildId = 48;
  ElfHeader header{};
  if (bytes.size() < sizeof header || !bytes.starts_with("\177ELF\2\1")) return std::nullopt;
  std::memcpy(&header, bytes.data(), sizeof header);
  const auto segments =
      part_of(bytes, header.segments_at, std::uint64_t{header.segments} * header.segment_size);
  const auto table = part_of(bytes, header.sections_at, header.sections * sizeof(ElfSection));
  if (!segments || !table || table->empty() || header.section_size != sizeof(ElfSection))
    return std::nullopt;
  Hasher hasher;
  hasher.field(bytes.substr(0, offsetof(ElfHeader, sections_at))).field(*segments);
  for (size_t at = 0; at < table->size(); at += sizeof(ElfSection)) {
    ElfSection section{};
    std::memcpy(&section, table->data() + at, sizeof section);
    if ((section.flags & kLoaded) == 0 || section.type == kZeroes) continue;
    const auto content = part_of(bytes, section.offset, section.size);
    if (!content) return std::nullopt;
    if (section.type == kNote && content->size() <= kLongestBuildId &&
        part_of(*content, kBuildId.size(), kBuildId.size()) == kBuildId)
      continue;
    hasher.field(std::to_string(section.address)).field(*content);
  }
  return hasher.finish();
}

// Starting the program is a read of it, which has to count with its sources. If the program opens
// its own file, as for a backtrace, that has to count with its code. The tracer tells the two
// apart by the thread: the one that starts a program takes on the id of the first.
int start_for(const ShimContext& shim, const ProgramRun& run, const Strings& command) {
  const int code = process::run_forked([&] {
    mark::work_for(run.code);
    int failure = 0;
    std::thread([&] {
      mark::work_for(run.sources);
      failure = process::become(command, shim.clean_environment());
    }).join();
    return failure;
  });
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
