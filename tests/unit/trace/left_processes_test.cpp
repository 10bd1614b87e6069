#include "trace/left_processes.hpp"

#include "catch.hpp"

namespace testwake::trace {

TEST_CASE("a left process is shared once another unit could reach it") {
  constexpr Context kUnit = 10;
  constexpr Context kChild = 11;
  constexpr Context kNextUnit = 12;
  constexpr pid_t kWorker = 100;
  constexpr pid_t kNextWorker = 101;
  const auto yes = [](auto) { return true; };
  const auto no = [](auto) { return false; };
  std::vector<Context> shared;
  std::vector<Context> expected{kChild};
  LeftProcesses left([&](Context child) { shared.push_back(child); });

  SECTION("its unit had a socket") {
    left.note_socket(kUnit);
    left.add(kChild, kUnit, kWorker);
  }
  SECTION("it opens a socket later") {
    left.add(kChild, kUnit, kWorker);
    left.note_socket(kChild);
  }
  SECTION("it changes a file later") {
    left.add(kChild, kUnit, kWorker);
    left.note_write(kChild);
  }
  SECTION("its worker goes on") {
    left.add(kChild, kUnit, kWorker);
    left.note_work(kWorker, kNextUnit, yes);
  }
  SECTION("it outlives its worker by a whole unit") {
    left.add(kChild, kUnit, kWorker);
    left.note_work(kNextWorker, kNextUnit, no);
    left.note_end(kNextUnit, yes);
  }
  SECTION("but not if it ends during that unit") {
    left.add(kChild, kUnit, kWorker);
    left.note_work(kNextWorker, kNextUnit, no);
    left.note_end(kNextUnit, no);
    expected.clear();
  }
  SECTION("nor for a unit that began beside its worker") {
    left.add(kChild, kUnit, kWorker);
    left.note_work(kNextWorker, kNextUnit, yes);
    left.note_end(kNextUnit, yes);
    expected.clear();
  }
  CHECK(shared == expected);
}

}  // namespace testwake::trace
