#include "catch.hpp"
#include "scratch_folder.hpp"
#include "testwake/base/files.hpp"
#include "tools/common/units/job_file.hpp"

namespace testwake::tools {
namespace {

Journal journal_of(std::string_view content) {
  const ScratchFolder scratch;
  files::write_atomically(path::join(scratch.path, kJournalFile), content);
  return read_journal(scratch.path);
}

// Each line is of the same unit, as a case and what it is.
std::string verdict_after(const std::vector<std::pair<std::string, std::string>>& lines) {
  std::string content;
  for (const auto& [part, word] : lines)
    content.append(R"({"unit":"u","case":)").append(part + R"(,"is":")").append(word + "\"}\n");
  return std::string(name_of(journal_of(content).entries.at(0).unit.verdict));
}

TEST_CASE("a unit passes only if each case that was found has passed or was skipped") {
  CHECK(verdict_after({{"1", "found"}, {"2", "found"}, {"2", "skipped"}, {"1", "passed"}}) ==
        "passed");
  CHECK(verdict_after({{"1", "found"}, {"1", "skipped"}}) == "skipped");
  CHECK(verdict_after({{"1", "found"}, {"2", "found"}, {"1", "passed"}}) == "cancelled");
  CHECK(verdict_after({{"1", "found"}, {"2", "found"}, {"1", "failed"}}) == "failed");
  CHECK(verdict_after({{"1", "failed"}, {"1", "passed"}}) == "failed");
  CHECK(verdict_after({{"1", "passed"}, {"2", "unheard-of"}}) == "cancelled");
  CHECK(verdict_after({{"1", "reused"}, {"2", "found"}}) == "cancelled");
  // Workers each report all that they find, and end in any order.
  CHECK(verdict_after({{"1", "found"}, {"1", "passed"}, {"1", "found"}}) == "passed");
}

TEST_CASE("a journal gives its units by name, and each reused file once") {
  const Journal journal = journal_of(R"({"runner":"pytest"}
{"unit":"b","file":"f","case":1,"is":"passed","seconds":1.5,"context":"other"}
{"unit":"b","case":2,"is":"passed","seconds":2}
{"unit":"a","file":"f","is":"reused"}
{"reused_file":"g"}
{"reused_file":"g"}
{"end":true,"explained":true}
)");
  CHECK(journal.runner == "pytest");
  CHECK((journal.ended && journal.explained && !journal.claims_build));
  CHECK(journal.reused_files == Strings{"g"});
  REQUIRE(journal.entries.size() == 2);
  CHECK(journal.entries[0].context == "unit a");
  CHECK(journal.entries[0].unit.reusing == Reusing::Reused);
  CHECK(journal.entries[1].context == "other");
  CHECK(journal.entries[1].unit.file == "f");
  CHECK(journal.entries[1].unit.seconds == 3.5);
}

TEST_CASE("a line that only adds to what is known of a unit is no verdict") {
  const Journal journal = journal_of(R"({"unit":"a","attachment":"counts"}
{"unit":"a","is":"passed"}
{"unit":"a","shares_process":true}
{"unit":"b","attachment":"other"}
)");
  REQUIRE(journal.entries.size() == 2);
  CHECK(journal.entries[0].unit.verdict == UnitResult::Verdict::Passed);
  CHECK(journal.entries[0].attachment == "counts");
  CHECK(journal.entries[0].shares_process);
  CHECK(journal.entries[1].unit.verdict == UnitResult::Verdict::Cancelled);
}

TEST_CASE("a journal with a torn line has no end, wherever the line is") {
  CHECK(journal_of("{\"end\":true}\n").ended);
  CHECK_FALSE(journal_of("{\"end\":true}\n{\"unit\":\"a\",\"is\":\"fai").ended);
  CHECK_FALSE(journal_of("{\"unit\":\"a\n{\"end\":true}\n").ended);
}

TEST_CASE("a runner that claimed the job counts as having taken it, though it wrote nothing") {
  const ScratchFolder scratch;
  CHECK(read_journal(scratch.path).runner.empty());
  files::make_folders(path::join(scratch.path, kClaimFile));
  const Journal journal = read_journal(scratch.path);
  CHECK_FALSE(journal.runner.empty());
  CHECK_FALSE(journal.ended);
}

}  // namespace
}  // namespace testwake::tools
