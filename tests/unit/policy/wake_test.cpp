#include "testwake/policy/wake.hpp"

#include "catch.hpp"

namespace wake_test {

using namespace testwake;
using namespace testwake::policy;
using Kind = Read::Kind;

TEST_CASE("a file that is left wakes those who could tell") {
  const Disturbance rewritten{.came_or_went = false};
  for (const Kind kind : {Kind::Content, Kind::Presence, Kind::Names, Kind::Meaning}) {
    CHECK(wakes_reader(kind, {}));
    CHECK(!wakes_reader(kind, {.is_as_recorded = true}));
    CHECK(!wakes_reader(kind, {.came_or_went = false, .rewritten = false}));
    CHECK(wakes_reader(kind, rewritten) == (kind == Kind::Content || kind == Kind::Meaning));
  }
  CHECK(!wakes_reader(Kind::Output, {}));
}

TEST_CASE("a setting is known only from the same maker, and a cache from any") {
  const ProcessChange setting{Digest::of("MODE=x"), "a", true};
  const ProcessChange cache{Digest::of("table"), "a", false};
  const std::vector recorded{setting, cache};
  CHECK(!is_new(setting, recorded));
  CHECK(is_new({setting.digest, "b", true}, recorded));
  CHECK(is_new({Digest::of("MODE=y"), "a", true}, recorded));
  CHECK(!is_new({cache.digest, "b", false}, recorded));
  CHECK(is_new(cache, {}));

  CHECK(has_gone(setting, true, {}));
  CHECK(!has_gone(setting, false, {}));
  CHECK(!has_gone(setting, true, recorded));
  CHECK(!has_gone(cache, true, {}));
  CHECK(runs_along(setting));
  CHECK(!runs_along(cache));
}

TEST_CASE("a new change to a process is trusted only once all its tests have passed together") {
  CHECK(sequel_of({}) == Sequel::DistrustMakers);
  CHECK(sequel_of({.changed_in_a_new_way = false}) == Sequel::Nothing);
  CHECK(sequel_of({.passed = true, .may_run_the_rest = true}) == Sequel::RunAllTogether);
  CHECK(sequel_of({.passed = true}) == Sequel::DistrustMakers);
  CHECK(sequel_of({.passed = true, .left_some_out = false}) == Sequel::RecordChanges);
  CHECK(sequel_of({.left_some_out = false, .may_run_the_rest = true}) == Sequel::DistrustMakers);
}

}  // namespace wake_test
