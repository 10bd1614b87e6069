#include "fuzz/targets.hpp"

#include <cmath>

#include "cache/case_list.hpp"
#include "catch.hpp"
#include "engine/loading/workspace_codec.hpp"
#include "git/folder_record.hpp"
#include "testwake/base/codec.hpp"
#include "testwake/git/listing.hpp"
#include "tools/common/units/job_file.hpp"

namespace testwake {

TEST_CASE("each fuzz target takes some of its seeds, whole, cut short and damaged") {
  constexpr size_t kSeedsTried = 2;
  for (const auto& target : fuzz::targets()) {
    INFO(target.name);
    const Strings seeds = target.seeds();
    REQUIRE(!seeds.empty());
    CHECK_NOTHROW(target.run(""));
    for (size_t at = 0; at < std::min(seeds.size(), kSeedsTried); ++at) {
      std::string seed = seeds[seeds.size() - 1 - at];
      CHECK_NOTHROW(target.run(seed));
      CHECK_NOTHROW(target.run(seed.substr(0, seed.size() / 2)));
      CHECK_NOTHROW(target.run(seed.replace(seed.size() / 2, 4, "\xFF\xFF\xFF\xFF")));
    }
  }
}

TEST_CASE("the fuzzer's checksum is the one that a Decoder wants") {
  CHECK(fuzz::sealed("format\n") == Encoder("format").seal());
}

TEST_CASE("a duration that no count of microseconds can hold is stored as a bound") {
  const auto stored = [](double seconds) {
    return cache::unpack_cases(cache::pack_cases({{.seconds = seconds}})).at(0).seconds;
  };
  CHECK(stored(1.5) == 1.5);
  CHECK(stored(1e300) == 1e9);
  CHECK(stored(-1) == 0);
  CHECK(stored(std::nan("")) == 0);
}

TEST_CASE("a remembered workspace with a wild count or edge is not used") {
  const auto counted = std::move(Encoder("testwake workspace fields").number(UINT64_MAX)).seal();
  CHECK(!engine::decode_workspace(counted));
  CHECK(engine::decode_workspace(engine::encode({{Project{.edges = {{0}}}}})));
  CHECK(!engine::decode_workspace(engine::encode({{Project{.edges = {{1}}}}})));
}

TEST_CASE("a folder's record that is cut short or leads elsewhere is not used") {
  const git::FolderRecord record("a", {"b", "c/"}, nullptr);
  CHECK(record.is_sound());
  CHECK(!git::FolderRecord("").has_path());
  CHECK(!git::FolderRecord(record.bytes().substr(0, record.bytes().size() - 2)).is_sound());
  CHECK(!git::FolderRecord("a", {"../"}, nullptr).is_sound());
  CHECK(!git::FolderRecord("a", {"b/c"}, nullptr).is_sound());
}

TEST_CASE("a job that is shared among no shards is refused") {
  fuzz::write_file(fuzz::scratch("no-shards/job.json"), R"({"share": {"index": 1, "count": 0}})");
  CHECK_THROWS_WITH(tools::read_job(fuzz::scratch("no-shards")), Catch::Contains("no shards"));
}

TEST_CASE("a listing whose paths lie outside it is made anew") {
  const StateFolder state(fuzz::scratch("wild-listing"));
  const std::string records(256, '\x01');
  state.save("index", sealed_texts("testwake listing 2", {"1", records, "a", ""}));
  CHECK(git::Listing::remembered(state, "index", "1", [] { return git::Listing(); }).size() == 0);
}

}  // namespace testwake
