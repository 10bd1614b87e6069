#include "testwake/schedule/order.hpp"

#include "catch.hpp"

TEST_CASE("likely failures start first, as far as the aim allows") {
  using testwake::schedule::Aim;
  using testwake::schedule::start_order;
  using Places = std::vector<size_t>;
  std::vector<testwake::schedule::Estimate> tasks{{1, 0.5}, {2, 0.6}, {3, 0.01}, {20, 0.01}};
  CHECK(start_order(tasks, 2, Aim::ShortestRun) == Places{3, 2, 1, 0});
  CHECK(start_order(tasks, 2, Aim::FirstFailure) == Places{0, 1, 2, 3});
  CHECK(start_order(tasks, 1, Aim::Both) == Places{0, 1, 2, 3});
  // The longest decides when the run ends, so it cannot wait.
  CHECK(start_order(tasks, 2, Aim::Both) == Places{3, 0, 1, 2});
  tasks[2].may_wait = true;
  tasks[0].seconds = 0.1;
  tasks.push_back({std::nullopt, 0.01});
  CHECK(start_order(tasks, 2, Aim::Both) == Places{0, 4, 3, 2, 1});
}
