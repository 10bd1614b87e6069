// The units whose reuse depends on outlines that only their run can make.
#pragma once

#include "unit_judge.hpp"

namespace testwake::engine {

struct UndecidedPass {
  const UnitPass* pass;
  // What becomes of its unit if the code that it ran is unchanged.
  UnitResult if_unchanged;
};

// `reused` hold already. All are passes of the judge's records. `keyed` are the groups of other
// units that could hold too, if the code that they ran is unchanged.
std::shared_ptr<const UndecidedUnits> undecided_units(const UnitJudge& judge, Outlines& outlines,
                                                      const std::string& project,
                                                      const std::vector<const UnitPass*>& reused,
                                                      const std::vector<UndecidedPass>& undecided,
                                                      const std::vector<size_t>& keyed);

}  // namespace testwake::engine
