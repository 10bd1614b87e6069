// The units whose reuse depends on outlines that only their run can make.
#pragma once

#include "unit_judge.hpp"

namespace testwake::engine {

// `reused` hold already. `undecided` could be reused too, if the code that they ran is unchanged.
// All are passes of the judge's records.
std::shared_ptr<const UndecidedUnits> undecided_units(
    const UnitJudge& judge, Outlines& outlines, const std::string& project,
    const std::vector<const UnitPass*>& reused, const std::vector<const UnitPass*>& undecided);

}  // namespace testwake::engine
