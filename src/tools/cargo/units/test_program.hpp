// A test program whose loaded code is as it was need not run again, whatever its sources say.
#pragma once

#include "desk.hpp"

namespace testwake::tools::cargo {

// Of what an executable loads: no debug information, symbols or build id. A file that is no
// 64-bit ELF file with sections counts whole.
Digest digest_of_loaded_code(std::string_view bytes);

// Stands for the program's code, that of the programs that Cargo builds for it, and the variables
// that Cargo takes from its manifest. Empty if one of them cannot be read.
std::string key_of_code(const ShimContext& shim, const CargoBuild& build, const CargoUnit& unit);

// In place of a skip reason: the test is reused by its program's code.
inline constexpr std::string_view kSameCode = "same-code";

// The unit that is one test of a program.
std::string name_of_test(std::string_view program, std::string_view test);
// The job's word for that unit, else kSameCode, else empty.
std::string_view skip_reason_of_test(const UnitJob& job, const Desk& desk, const DeskBuild& build,
                                     const CargoUnit& unit, const std::string& name,
                                     std::string_view sources_key, std::string_view code_key);

// The keyed contexts of one run of a test program.
struct ProgramRun {
  // Has all that the program is built from, and needs the other.
  std::string sources;
  // Has what the program reads. Empty if its code has no key.
  std::string code;

  // Runs the command, or reports that an earlier run of the same code stands for it.
  int run(const ShimContext& shim, UnitReport report, const Strings& command, bool is_intact) const;
  // Returns only if the command cannot start.
  int become(const ShimContext& shim, const Strings& command) const;
};

// Makes the context of a program's code, below that of its sources. Empty without a key.
std::string join_code(const Desk& desk, const std::string& name, const std::string& sources,
                      const std::string& build, const std::string& key);

}  // namespace testwake::tools::cargo
