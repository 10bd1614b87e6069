// Each package's coverage is kept with its pass, so that a run which reuses it reports in full.
#pragma once

#include "../common/units/shim.hpp"
#include "go_call.hpp"

namespace testwake::tools::go {

struct Coverage {
  // As in "coverage: 80.0% of statements".
  std::string summary;
  // With its line for the mode. Empty without -coverprofile.
  std::string profile;

  // `unit.intact` is the keyed context of the run that it is of. `file` is in the job's folder.
  void attach(const ShimContext& shim, const UnitReport& unit, const std::string& file) const;
  static std::optional<Coverage> attached_to(ShimContext& shim, const UnitReport& unit);
};

// Adds the blocks of the reused packages to the call's profile. `is_new` if go has not written it.
// Throws Error.
void add_to_profile(const Call& call, const std::map<std::string, Coverage>& reused, bool is_new);

}  // namespace testwake::tools::go
