#include "testwake/model/unit_records.hpp"

#include "catch.hpp"

namespace testwake {
namespace {

// The unit needs a module, which is in a cycle with another that reads the file.
UnitRecords run_of(const std::string& unit, const std::string& file, std::string_view content,
                   std::int64_t day = 0) {
  constexpr std::int64_t kDayNs = 24LL * 3600 * 1'000'000'000;
  return {
      .reads = {{{"unread"}}, {{file}, Digest::of(content)}},
      .groups = {{"unneeded", {0}, {1}}, {"inner", {1}, {2}}, {"outer", {}, {1}}, {unit, {}, {2}}},
      .passes = {{.name = unit, .group = 3, .stored_ns = day * kDayNs}}};
}

// Each pass as "unit file", with every file that it reaches.
Strings outline_of(const UnitRecords& records) {
  Strings lines;
  for (const auto& pass : records.passes) {
    lines.push_back(pass.name);
    const auto needed = records.needed_by({pass.group});
    for (size_t at = 0; at < needed.size(); ++at) {
      if (!needed[at]) continue;
      for (const auto read : records.groups[at].reads)
        lines.back() += " " + records.reads.at(read).read.path;
    }
  }
  return lines;
}

TEST_CASE("older passes come last and keep their own reads, unless the unit has failed") {
  UnitRecords records = run_of("a", "new", "");
  records.failed = {"c"};
  for (const auto* unit : {"a", "c", "b"}) records.add_older(run_of(unit, std::string(unit), ""));
  const Strings expected{"a new", "a a", "b b"};
  CHECK(outline_of(records) == expected);
  records.compact();
  CHECK(outline_of(records) == expected);
  CHECK(records.groups.size() == 9);
  CHECK(records.reads.size() == 3);
  CHECK(records.failed.contains("c"));
}

TEST_CASE("compacting joins two reads only if they gave the same") {
  UnitRecords records = run_of("a", "file", "one");
  records.add_older(run_of("b", "file", "two"));
  records.add_older(run_of("c", "file", "one"));
  records.compact();
  REQUIRE(records.reads.size() == 2);
  const auto state_for = [&](size_t pass) {
    const auto& outer = records.groups[records.groups[records.passes[pass].group].needs.at(0)];
    return records.reads[records.groups[outer.needs.at(0)].reads.at(0)].state;
  };
  CHECK(state_for(0) == Digest::of("one"));
  CHECK(state_for(1) == Digest::of("two"));
  CHECK(state_for(2) == Digest::of("one"));
}

TEST_CASE("compacting keeps four passes of a unit, and none older than 90 days") {
  UnitRecords records;
  for (const auto* file : {"5", "4", "3", "2", "1"}) records.add_older(run_of("a", file, "", 100));
  records.add_older(run_of("recent", "r", "", 10));
  records.add_older(run_of("deleted", "d", "", 9));
  records.compact();
  CHECK(outline_of(records) == Strings{"a 5", "a 4", "a 3", "a 2", "recent r"});
}

TEST_CASE("records that are too large keep one pass of each unit") {
  UnitRecords records = run_of("a", "new", "");
  records.add_older(run_of("a", std::string(13U << 20U, 'x'), ""));
  records.add_older(run_of("b", "old", ""));
  records.compact();
  REQUIRE(records.passes.size() == 2);
  CHECK(outline_of(records) == Strings{"a new", "b old"});
}

}  // namespace
}  // namespace testwake
