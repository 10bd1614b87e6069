#include <unistd.h>

#include <atomic>
#include <filesystem>

#include "catch.hpp"
#include "scratch_folder.hpp"
#include "testwake/base/codec.hpp"
#include "testwake/base/environment.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/parallel.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/base/units.hpp"

namespace testwake {
namespace {

TEST_CASE("paths are joined and normalised") {
  CHECK(path::join("a/b", "../c//./d/") == "a/c/d");
  CHECK(path::join("a", "..").empty());
  CHECK(path::join("a", "../../../x") == "../../x");
  CHECK(path::join("a", "/etc/../..") == "/");
  CHECK(path::relative("a/b/c", "a/x") == "../b/c");
  CHECK(path::relative("", "a/b") == "../..");
}

TEST_CASE("paths are compared by segment") {
  CHECK(path::within("app/x", "app"));
  CHECK(path::within("app", "app"));
  CHECK_FALSE(path::within("app-utils/x", "app"));
  CHECK_FALSE(path::within("../x", ""));
  CHECK_FALSE(path::leaves_root("..hidden"));
  CHECK(path::ancestors("a/b/c") == std::vector<std::string_view>{"a/b", "a", ""});
  CHECK(path::extension("a.d/.gitignore").empty());
  CHECK(path::extension("a/b.test.js") == ".js");
}

TEST_CASE("only a double star crosses folders") {
  CHECK(Glob("*.md").matches(".hidden.md"));
  CHECK_FALSE(Glob("*.md").matches("docs/a.md"));
  CHECK(Glob("**/*.md").matches("a.md"));
  CHECK(Glob("a/**/b/c").matches("a/b/x/b/c"));
  CHECK(Glob("docs/**").matches("docs/.a/b"));
  CHECK_FALSE(Glob("docs/**").matches("docs"));
  CHECK_FALSE(Glob("**").matches("../outside"));
  CHECK(Glob("../proto/**").matches("../proto/a"));
  CHECK(Glob("a/*").covers("a/b/c/d"));
  CHECK(Glob("a/*/c").may_cover_below("a/b"));
  CHECK_FALSE(Glob("a/*/c").may_cover_below("a/b/d"));
}

TEST_CASE("globs have classes and nested braces") {
  CHECK(Glob("v[0-9]?").matches("v1x"));
  CHECK(Glob("*.{js,ts{,x}}").matches("a.tsx"));
  CHECK(Glob("*.{js,ts{,x}}").matches("a.ts"));
  CHECK_FALSE(Glob("*.{js,ts{,x}}").matches("a.jsx"));
  CHECK(Glob("{a,b}", Glob::Braces::Literal).matches("{a,b}"));
  CHECK(Glob("{open").matches("{open"));
  CHECK(Glob("close}/{a,b}").matches("close}/b"));
}

TEST_CASE("no glob takes exponential time") {
  std::string braces;
  std::string stars;
  std::string folders;
  for (int round = 0; round < 60; ++round) {
    braces += "{a,b}";
    stars += "**/a/";
    folders += "a/a/";
  }
  CHECK_THROWS_AS(Glob(braces), Error);
  CHECK_FALSE(Glob(stars + "b").matches(folders + "c"));
}

TEST_CASE("the last matching pattern of a set decides") {
  const GlobSet set({"docs", "!docs/api/**", "docs/api/*.png"});
  CHECK(set.matches("docs/guide/a.md"));
  CHECK_FALSE(set.matches("docs/api/a.md"));
  CHECK(set.matches("docs/api/a.png"));
  CHECK_FALSE(set.matches("docs2/a.md"));
}

TEST_CASE("digests match the published vector and git's blob id") {
  CHECK(Digest::of("abc").hex() ==
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  CHECK(blob_hasher(HashKind::Sha1, 0).finish() ==
        Digest::from_hex("e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"));
  CHECK_FALSE(Digest::from_hex(std::string(39, 'a') + "g"));
  CHECK(Hasher().field("ab").field("c").finish() != Hasher().field("a").field("bc").finish());
}

TEST_CASE("sealed bytes read back, and any damage is noticed") {
  Encoder encoder("kind 1");
  encoder.number(UINT64_MAX).text("text").digest(Digest::of(""));
  const std::string sealed = std::move(encoder).seal();

  auto decoder = Decoder::open("kind 1", sealed).value();
  CHECK(decoder.number() == UINT64_MAX);
  CHECK(decoder.text() == "text");
  CHECK(decoder.digest() == Digest::of(""));
  CHECK(decoder.ok());
  CHECK(decoder.number() == 0);
  CHECK_FALSE(decoder.ok());

  CHECK_FALSE(Decoder::open("kind", sealed));
  for (size_t at = 0; at < sealed.size(); ++at) {
    std::string flipped = sealed;
    flipped[at] ^= 1;
    CHECK_FALSE(Decoder::open("kind 1", flipped));
    CHECK_FALSE(Decoder::open("kind 1", std::string_view(sealed).substr(0, at)));
  }
}

TEST_CASE("durations and sizes are read as people write them") {
  CHECK(units::parse_seconds("1h30m") == 5400);
  CHECK(units::parse_seconds("250ms") == 0.25);
  CHECK(units::parse_size("1.5 KiB") == 1536U);
  CHECK(units::parse_size("2MB") == 2'000'000U);
  for (const char* wrong : {"", "s", "-1s", "1x", "nan", "inf", "1e9", "99999999999999999999"}) {
    CAPTURE(wrong);
    CHECK_FALSE(units::parse_seconds(wrong));
  }
}

TEST_CASE("durations and sizes are shown in the unit that fits") {
  CHECK(units::format_seconds(0.042) == "42ms");
  CHECK(units::format_seconds(0.9999) == "1.0s");
  CHECK(units::format_seconds(59.99) == "1m00s");
  CHECK(units::format_seconds(3725) == "1h02m");
  CHECK(units::format_size(1023) == "1023 B");
  CHECK(units::format_size(3U << 19U) == "1.5 MiB");
}

TEST_CASE("shell lines are split into simple commands") {
  CHECK(shell::commands("cd 'a b' && go test 2>&1 >log | tee \"x;y\" # done") ==
        std::vector<Strings>{{"cd", "a b"}, {"go", "test"}, {"tee", "x;y"}});
  CHECK(shell::commands(R"(grep "a\.b\"" x)") == std::vector<Strings>{{"grep", R"(a\.b")", "x"}});
  CHECK(shell::without_prefixes({"env", "-i", "A=b/c", "exec", "pytest", "-x"}) ==
        Strings{"pytest", "-x"});
  for (const std::string word : {"", "plain", "it's", "a b", "$(x)", "#", "\\", "a\nb"}) {
    CHECK(shell::commands("echo " + shell::quote(word)) == std::vector<Strings>{{"echo", word}});
  }
}

TEST_CASE("text is split, trimmed and made safe to show") {
  CHECK(text::lines("a\r\n\nb") == std::vector<std::string_view>{"a", "", "b"});
  CHECK(text::trim(" \t\n").empty());
  CHECK(text::replace_all("aa", "a", "aa") == "aaaa");
  CHECK(text::printable("a\n\x1b") == "a\\x0a\\x1b");
  CHECK(text::printable("\xC2\x9B\xC2\xA3\xC5\x9B") == "\\u009b\xC2\xA3\xC5\x9B");
  CHECK(text::summarize({"a", "b", "c"}, 2) == "a, b and 1 more");
  CHECK(text::nearest("timout", {"test", "timeout"}) == "timeout");
  CHECK_FALSE(text::nearest("banana", {"test", "timeout"}));
}

TEST_CASE("patterns match bytes, and empty matches make progress") {
  const auto matches = Pattern(R"((\w)=(\d)?)").all("a=1 \xff b=");
  REQUIRE(matches.size() == 2);
  CHECK(matches[0][2] == "1");
  CHECK(matches[1][2].empty());
  CHECK(Pattern("x*").all("ab").size() == 3);
  CHECK(Pattern("(a)b").replace("abab", R"(\1)") == "aa");
}

TEST_CASE("switches and XDG folders are read from the environment") {
  const Environment environment({{"ON", "yes"}, {"OFF", "False"}, {"HOME", "/h"}, {"XDG", "rel"}});
  CHECK(environment.is_on("ON"));
  CHECK_FALSE(environment.is_on("OFF"));
  CHECK_FALSE(environment.is_on("UNSET"));
  CHECK(environment.xdg_folder("XDG", ".cache") == "/h/.cache");
  CHECK(Environment().xdg_folder("XDG", ".cache").empty());
}

TEST_CASE("a write that fails halfway leaves the old content and no draft") {
  const ScratchFolder scratch;
  const std::string file = scratch.path + "/new/file";
  files::write_atomically(file, "old");
  const auto give_up = [](const ChunkSink& sink) {
    sink("half");
    throw Error("gave up");
  };
  CHECK_THROWS_AS(files::write_atomically(file, give_up), Error);
  CHECK(files::read(file) == "old");
  CHECK(files::names_in(scratch.path + "/new") == Strings{"file"});
  CHECK_THROWS_AS(files::write_atomically(file + "/below", "x"), Error);
}

TEST_CASE("only regular files are read") {
  const ScratchFolder scratch;
  REQUIRE(mkfifo((scratch.path + "/pipe").c_str(), 0600) == 0);
  CHECK_FALSE(files::read(scratch.path + "/pipe"));
  CHECK_FALSE(files::read(scratch.path));
}

TEST_CASE("a stamp settles only after its file system's clock has ticked") {
  constexpr std::int64_t kSecond = 1'000'000'000;
  CHECK_FALSE(FileStamp{.changed_ns = kSecond + 1}.settled_at(kSecond + 1000));
  CHECK(FileStamp{.changed_ns = kSecond + 1}.settled_at(2 * kSecond));
  CHECK_FALSE(FileStamp{.changed_ns = kSecond}.settled_at(2 * kSecond));
}

TEST_CASE("parallel work covers each index once and passes errors on") {
  std::vector<std::atomic<int>> visits(1000);
  parallel_for(visits.size(), [&](size_t at) { ++visits[at]; });
  CHECK(std::count(visits.begin(), visits.end(), 1) == 1000);
  CHECK_THROWS_AS(parallel_for(50, [](size_t) { throw Error("failed"); }), Error);
}

}  // namespace
}  // namespace testwake
