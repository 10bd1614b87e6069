// Tells the tracer which of Cargo's units is built from which files.
#pragma once

#include "cargo_build.hpp"

namespace testwake::tools::cargo {

// Stands for all that the unit's program, or its doctests, are built from.
std::string build_context_of(const CargoUnit& unit);
// The part of that build which can reach a test past its program: the build scripts, which may
// leave files and set variables.
std::string scripts_context_of(const std::string& build_context);
// Whoever starts or loads what a crate was built into needs that crate. This is said before each
// unit, since a test's own Cargo may link them anew.
void mark_cargo_outputs(const CargoBuild& build);
// Claims all or nothing, since a file that one crate claims is no longer shared with the others.
// False if a dep-info or the lockfile could not be read.
bool claim_cargo_sources(const CargoBuild& build, const std::vector<CargoUnit>& units);

}  // namespace testwake::tools::cargo
