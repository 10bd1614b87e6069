#pragma once

#include "testwake/model/result.hpp"

namespace testwake::engine {

struct Attempt {
  // Passed, Failed, Timeout or Cancelled.
  Result result;
  Flaw flaw = Flaw::CutShort;

  bool is_sound() const { return flaw == Flaw::None; }
  // The first one stands.
  void add_flaw(Flaw other) { flaw = is_sound() ? other : flaw; }
};

}  // namespace testwake::engine
