#pragma once

#include <algorithm>
#include <cstddef>

namespace testwake::tools {

// Bounds work that a small file could multiply. Whoever finds it spent reports a problem.
class Allowance {
 public:
  explicit Allowance(size_t most) : left_(most) {}

  // Returns whether that much was left.
  bool spend(size_t amount) {
    is_spent_ = is_spent_ || amount > left_;
    left_ -= std::min(amount, left_);
    return !is_spent_;
  }
  bool is_spent() const { return is_spent_; }

 private:
  size_t left_;
  bool is_spent_ = false;
};

}  // namespace testwake::tools
