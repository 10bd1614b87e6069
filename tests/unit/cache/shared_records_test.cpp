#include "cache/shared_records.hpp"

#include "cache/envelope.hpp"
#include "catch.hpp"
#include "testwake/base/codec.hpp"
#include "testwake/base/error.hpp"

namespace testwake::cache {
namespace {

bool survives(ReadSet reads) {
  return decode_passes(encode_passes({{.reads = std::move(reads)}})).has_value();
}

TEST_CASE("a shared pass holds only reads that a run could have recorded") {
  using Kind = Read::Kind;
  CHECK(survives({{"", Kind::Names}, {"/bin/sh", Kind::Program}, {"a/b"}, {"~/x", Kind::Program}}));
  CHECK_FALSE(survives({{"/absolute"}}));
  CHECK_FALSE(survives({{"a/../../b"}}));
  CHECK_FALSE(survives({{std::string("a\0b", 3)}}));
  CHECK_FALSE(survives({{"bin/python", Kind::Program}}));
  CHECK_FALSE(survives({{"a", static_cast<Kind>(99)}}));
  CHECK_FALSE(survives({{"b"}, {"a"}}));
}

TEST_CASE("what a read gave does not travel, and neither does an output") {
  const Digest project = Digest::of("project");
  const Digest state = Digest::of("PASSWORD=hunter2");
  const std::string record =
      encode_trigger_reads({{project, {{{".env"}, state, 3}, {{"out", Read::Kind::Output}}}}});
  CHECK_FALSE(text::has(record, state.raw()));
  const auto reads = decode_trigger_reads(record).value_or(TriggerReads())[project];
  REQUIRE(reads.size() == 1);
  CHECK(reads.front().read.path == ".env");
  CHECK(reads.front().age == 3);
}

TEST_CASE("a small blob cannot unpack to a large record, nor many to all memory") {
  const Digest name = Digest::of("name");
  const Envelope envelope({}, std::nullopt);
  const std::string large(kLargestRecord + 1, 'x');
  CHECK_FALSE(envelope.wrap(name, large));
  const std::string letter =
      std::move(Encoder("testwake shared letter 1").digest(name).text(packed(large))).seal();
  const std::string blob = std::move(Encoder("testwake shared 1").text(letter).text("")).seal();
  const auto unwrap = [&] { return envelope.unwrap(name, blob, Envelope::From::AnyTrusted); };
  CHECK(unwrap().empty());
  CHECK(text::has(envelope.complaint(), "damaged"));
  const auto unwrap_many = [&] {
    for (int times = 0; times < 40; ++times) unwrap();
  };
  CHECK_THROWS_AS(unwrap_many(), Error);
}

}  // namespace
}  // namespace testwake::cache
