#include "testwake/schedule/slices.hpp"

#include "catch.hpp"

TEST_CASE("a round takes the most chance for each second, as far as it fits") {
  using testwake::schedule::next_round;
  using Places = std::vector<size_t>;
  CHECK(next_round({{4, 0.1}, {1, 0.1}, {2, 0.9}}, 10, 1) == Places{2, 1, 0});
  // What cannot fit is still tried, but last.
  CHECK(next_round({{20, 0.9}, {5, 0.01}}, 10, 1) == Places{1, 0});
  CHECK(next_round({{1, 0.5, true}, {1, 0.4, true}, {1, 0.3, true}, {1, 0.2}}, 10, 2) ==
        Places{0, 1});
  CHECK(next_round({{5, 0.5, true}, {5, 0.4, true}}, 10, 2) == Places{0});
  CHECK(next_round({{1, 0.5, true}, {20, 0.9}}, 10, 2) == Places{0});
}
