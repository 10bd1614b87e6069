#include "cache/unit_codec.hpp"

#include "catch.hpp"
#include "testwake/base/codec.hpp"

namespace testwake::cache {
namespace {

UnitRecords sample_unit_records() {
  return {.reads = {{{"data.txt"}, Digest::of("data")}, {{"/bin/sh", Read::Kind::Program}}},
          .groups = {{"", {1}, {}}, {"t.py::a", {0}, {0}}},
          .passes = {{"t.py::a", "t.py", Digest::of("siblings"), 1, true, 1.5, 7, true,
                      Digest::of("coverage")}},
          .failed = {"t.py::b"}};
}

TEST_CASE("unit records come back as they were stored") {
  const std::string bytes = encode(sample_unit_records(), "shop");
  const UnitRecords records = decode_unit_records(bytes).value_or(UnitRecords());
  CHECK(encode(records, "shop") == bytes);
  CHECK(project_of_unit_records(bytes) == "shop");
  REQUIRE(records.passes.size() == 1);
  CHECK(records.passes[0].skipped);
  CHECK(records.passes[0].seconds == 1.5);
  CHECK(records.passes[0].attachment == Digest::of("coverage"));
  CHECK(records.reads.at(0).state == Digest::of("data"));
  CHECK(records.failed.contains("t.py::b"));
}

TEST_CASE("unit records with a wrong byte, or cut short, are refused") {
  const std::string bytes = encode(sample_unit_records(), "shop");
  for (size_t at = 0; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] ^= 1;
    CHECK_FALSE(decode_unit_records(damaged));
    CHECK_FALSE(decode_unit_records(bytes.substr(0, at)));
  }
}

TEST_CASE("unit records with a right checksum are refused if they do not hold together") {
  const auto is_refused = [](void (*damage)(UnitRecords&)) {
    UnitRecords records = sample_unit_records();
    damage(records);
    return !decode_unit_records(encode(records, ""));
  };
  CHECK(is_refused([](UnitRecords& records) { records.groups[0].reads = {2}; }));
  CHECK(is_refused([](UnitRecords& records) { records.groups[0].needs = {2}; }));
  CHECK(is_refused([](UnitRecords& records) { records.passes[0].group = 2; }));
  CHECK(is_refused([](UnitRecords& records) { records.reads[0].read.path = "/absolute"; }));
  CHECK(is_refused([](UnitRecords& records) { records.reads[0].read.kind = Read::Kind{99}; }));
}

TEST_CASE("a list in unit records that claims more than is there is refused") {
  for (int lists_before = 0; lists_before <= 6; ++lists_before) {
    Encoder out("testwake unit records 2");
    out.text("shop");
    for (int at = 0; at < lists_before; ++at) out.number(0);
    if (lists_before < 6) out.number(UINT64_MAX);
    const std::string bytes = std::move(out).seal();
    CHECK(decode_unit_records(bytes).has_value() == (lists_before == 6));
  }
}

}  // namespace
}  // namespace testwake::cache
