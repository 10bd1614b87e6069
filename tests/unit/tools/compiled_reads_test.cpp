#include "catch.hpp"
#include "scratch_folder.hpp"
#include "testwake/model/intact_contexts.hpp"
#include "testwake/tools/blame.hpp"
#include "testwake/tools/reads.hpp"
#include "tools/common/units/marking.hpp"
#include "tools/go/test_binary.hpp"

namespace testwake::tools {
namespace {

using namespace std::string_literals;

bool is_left_out(const std::string& file) {
  return std::ranges::any_of(read_rules().is_bookkeeping, [&](auto hook) { return hook(file); });
}

bool is_downloaded(const std::string& folder) {
  return std::ranges::any_of(read_rules().downloads, [&](auto hook) { return hook(folder); });
}

TEST_CASE("the stores of Go, Cargo and Maven are downloads, and only their notes are left out") {
  for (const auto* folder :
       {"/h/go/pkg/mod", "/h/.cargo/registry", "/h/.cargo/git", "/h/.m2/repository"})
    CHECK(is_downloaded(folder));
  for (const auto* folder : {"/h/go/pkg", "/h/src/registry", "/h/git", "/h/repository"})
    CHECK_FALSE(is_downloaded(folder));
  for (const auto* file : {"/h/go/pkg/mod/cache", "/h/go/pkg/sumdb", "/h/.cargo/.global-cache",
                           "/h/.cargo/registry/index", "/h/.cargo/git/db",
                           "/h/.m2/repository/a/1/_remote.repositories"})
    CHECK(is_left_out(file));
  for (const auto* file : {"/h/go/pkg/mod/a@v1.0.0/cache", "/h/.cargo/config.toml", "/h/data/ff",
                           "/h/.cargo/registry/src", "/h/registry/index", "/h/src/incremental",
                           "/h/.m2/settings.xml", "/h/.m2/repository/a/maven-metadata-local.xml"})
    CHECK_FALSE(is_left_out(file));
}

TEST_CASE("a library in Cargo's folder is left out only if it was built from a download") {
  const ScratchFolder scratch;
  const auto is_left_out_with = [&](const std::string& sources) {
    files::write_atomically(scratch.path + "/deps/a-1.d", "/t/deps/a-1.d: " + sources + "\n");
    return is_left_out(scratch.path + "/deps/liba-1.rlib");
  };
  const std::string downloaded = "/h/.cargo/registry/src/r-0123456789abcdef/a-1.0.0/src/lib.rs";
  CHECK_FALSE(is_left_out(scratch.path + "/deps/liba-1.rlib"));
  CHECK(is_left_out_with(downloaded));
  CHECK_FALSE(is_left_out_with("a/src/lib.rs " + downloaded));
  CHECK_FALSE(is_left_out_with("/w/registry/src/lib.rs"));
}

TEST_CASE("go test is taken to use its result cache unless a flag rules that out") {
  const auto hides = [](const std::string& words, const std::string& flags) {
    const Process process{"go", text::replace_all(words + ' ', " ", "\0"s),
                          [&](std::string_view) { return std::optional(flags); }};
    return std::ranges::any_of(read_rules().hides_reads,
                               [&](auto hook) { return !hook(process).empty(); });
  };
  CHECK(hides("go test ./...", "-mod=mod"));
  CHECK_FALSE(hides("go test ./...", "-mod=mod -count=1"));
  CHECK_FALSE(hides("go test -count 2 ./...", ""));
  CHECK_FALSE(hides("go test", ""));
  CHECK_FALSE(hides("go build ./...", ""));
}

TEST_CASE("a Go test binary counts by all its bytes but its build id") {
  const auto digest = [](const std::string& id, const std::string& code) {
    return go::digest_of_binary("\177ELF\4\0\0\0\4\0\0\0\4\0\0\0Go\0\0"s + id + code);
  };
  CHECK(digest("aaaa", "code") == digest("bbbb", "code"));
  CHECK(digest("aaaa", "code") != digest("aaaa", "mode"));
  CHECK(digest("aaaa", std::string(9000, 'x') + "a") !=
        digest("aaaa", std::string(9000, 'x') + "b"));
}

TEST_CASE("a unit with a key is left out only if that very context is unchanged") {
  const std::string one = mark::keyed("u", Digest::of("one"));
  const std::string other = mark::keyed("u", Digest::of("other"));
  CHECK(unit_of_keyed(one) == "unit u");
  CHECK(unit_of_keyed("unit t[a #=b]").empty());
  UnitJob job{.reused = {"u"}, .reused_keys = {one}};
  CHECK(job.skip_reason("u", "f", one) == "reused");
  CHECK(job.skip_reason("u", "f", other).empty());
  job.reused.clear();
  CHECK(job.skip_reason("u", "f", one).empty());
  job.intact = {other};
  CHECK(job.skip_reason("u", "f", other) == "reused");
}

TEST_CASE("nextest clears the other members only if its summary accounts for every test") {
  const auto blame = [](const std::string& counts) {
    const std::string log =
        "     Summary [   0.1s] " + counts +
        "\n        FAIL [   0.0s] (3/3) my-app::t m::two\nerror: test run failed\n";
    return read_blame("nextest", {one_chunk(log), 100});
  };
  CHECK(blame("3 tests run: 2 passed, 1 failed, 1 skipped").failed == Strings{"my-app"});
  CHECK(blame("3 tests run: 2 passed, 1 failed, 1 skipped").others_passed);
  CHECK_FALSE(blame("3/9 tests run: 2 passed, 1 failed, 0 skipped").others_passed);
  CHECK_FALSE(blame("3 tests run: 1 passed, 1 failed, 1 timed out").others_passed);
}

}  // namespace
}  // namespace testwake::tools
