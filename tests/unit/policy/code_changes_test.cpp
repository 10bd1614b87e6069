#include "testwake/policy/code_changes.hpp"

#include "catch.hpp"

namespace code_changes_test {

using namespace testwake;
using namespace testwake::policy;

// Each row is KIND|ID|DIGEST|LAYOUT|DEFINES|NAMES.
Outline outline_of(const Strings& rows) {
  std::string text = std::string(kOutlineHeader) + '\n';
  for (const auto& row : rows) {
    std::string line = text::replace_all(row, "|", "\t");
    size_t end = 0;
    for (int field = 0; field < 3; ++field) end = line.find('\t', end) + 1;
    text += line.insert(end, "\t") + '\n';
  }
  return parse_outline(text).value_or(Outline{.doubt = "the test's rows are malformed"});
}

const Strings kLibrary{"name|RATE|2|1|:RATE RATE|",
                       "evaluated|DOUBLE|x|2|:DOUBLE|:RATE",
                       "body|tax|x|3||:RATE",
                       "body|double|x|4||:DOUBLE",
                       "body|half|x|5||",
                       "name|LIMIT|1|6|:LIMIT|",
                       "load|register|x|7||:LIMIT tax",
                       "name|visit_if|x|8|visit_if|"};
const Strings kUser{"body|uses rate|x|1||RATE", "body|has its own|x|2||:RATE :DOUBLE",
                    "body|visits|x|3||visit_*", "body|reflects|x|4||*", "body|asks|x|5||missing"};

// Who is reached when `from` becomes `to` in the library: "load", "may not load", or a body.
std::string reached_by(const std::string& from, const std::string& to, const CodeUse& flags = {}) {
  Strings rows;
  for (const auto& row : kLibrary) {
    const std::string edited = text::replace_all(row, from, to);
    for (const auto each : text::split(edited, '\n')) rows.emplace_back(each);
  }
  const std::array outlines{outline_of(kLibrary), outline_of(kUser)};
  const NameUsers users({&outlines[0], &outlines[1]});
  const auto impacts = impacts_of_edit(
      0, outlines[0], outline_of(rows), [&]() -> const auto& { return users; });
  Strings found;
  for (const auto& [version, impact] : impacts) {
    if (impact.on(flags) != nullptr) return "load";
    if (impact.evaluated) found.emplace_back("may not load");
    const auto& parts = outlines.at(version).parts;
    for (std::uint32_t at = 0; at < parts.size(); ++at) {
      if (impact.on({{at}, flags.sees_positions}) != nullptr) found.push_back(parts[at].id);
    }
  }
  return text::join(found, ", ");
}

TEST_CASE("an edit to a body reaches only those that ran it") {
  CHECK(reached_by("nothing", "").empty());
  CHECK(reached_by("half|x", "half|y") == "half");
  CHECK(reached_by("tax|x", "tax|y") == "tax");
  CHECK(reached_by("body|half|x|5||", "") == "half");
  CHECK(reached_by("body|half|x|5||", "body|half|x|5||\nbody|third|x|5||").empty());
}

TEST_CASE("an edit to a name reaches its users, also through other names") {
  CHECK(reached_by("RATE|2", "RATE|3") == "may not load, tax, double, uses rate, reflects");
  CHECK(reached_by("DOUBLE|x", "DOUBLE|y") == "may not load, double");
  CHECK(reached_by("visit_if|x", "visit_if|y") == "visits, reflects");
  CHECK(reached_by("LIMIT|1", "LIMIT|2") == "load");
}

TEST_CASE("a name that comes or goes has changed") {
  CHECK(reached_by("body|half", "name|new|x|1|missing|\nbody|half") == "reflects, asks");
  CHECK(reached_by("body|half", "name|new|x|1|:unused|\nbody|half").empty());
  CHECK(reached_by("name|visit_if|x|8|visit_if|", "") == "visits, reflects");
  CHECK(reached_by("|8|visit_if|", "|8|missing|") == "visits, reflects, asks");
}

TEST_CASE("load effects reach every loader") {
  CHECK(reached_by("register|x", "register|y") == "load");
  CHECK(reached_by("body|half", "load|new|x|1||\nbody|half") == "load");
  CHECK(reached_by("load|register|x|7||:LIMIT tax", "") == "load");
  CHECK(reached_by("body|half", "load|half") == "load");
  CHECK(reached_by("DOUBLE|x", "DOUBLE|y", {.is_strict = true}) == "load");
}

TEST_CASE("parts at the top keep their order") {
  const Outline before = outline_of({"name|a|x|1|a|", "body|f|x|2||", "name|b|x|3|b|"});
  const auto impacts_of = [&](const Strings& rows) {
    const NameUsers users({&before});
    return impacts_of_edit(
        0, before, outline_of(rows), [&]() -> const auto& { return users; });
  };
  CHECK(impacts_of({"body|f|x|2||", "name|a|x|1|a|", "name|b|x|3|b|"}).empty());
  CHECK(impacts_of({"name|b|x|3|b|", "body|f|x|2||", "name|a|x|1|a|"}).at(0).load);
}

TEST_CASE("positions count only for those that may have seen them") {
  CHECK(reached_by("half|x|5", "half|x|9").empty());
  CHECK(reached_by("half|x|5", "half|x|9", {.sees_positions = true}) == "half");
  CHECK(reached_by("half|x|5", "half|x|", {.sees_positions = true}) == "half");
  CHECK(reached_by("register|x|7", "register|x|9", {.sees_positions = true}) == "load");
}

TEST_CASE("any doubt reaches every loader") {
  const Outline plain = outline_of(kLibrary);
  const NameUsers users({&plain, nullptr});
  const auto impacts_of = [&](const Outline& before, const Outline& now) {
    return impacts_of_edit(
        0, before, now, [&]() -> const auto& { return users; });
  };
  const Outline doubted{.doubt = "it does not parse"};
  CHECK(impacts_of(plain, doubted).at(0).load);
  CHECK(impacts_of(doubted, plain).at(0).load);
  CHECK(impacts_of(doubted, doubted).at(0).load);
  Outline other = plain;
  other.variant = "other";
  CHECK(impacts_of(plain, other).at(0).load);
  // Any name may be used by code whose outline is lost.
  Outline edited = plain;
  ++edited.parts.back().digest;
  CHECK(impacts_of(plain, edited).at(1).load);
}

TEST_CASE("only a whole outline is accepted") {
  CHECK(!parse_outline(""));
  CHECK(!parse_outline("testwake outline 2\n"));
  CHECK(!parse_outline("testwake outline 1\nbody\tf\tx\t1-2"));
  CHECK(!parse_outline("testwake outline 1\nother\tf\tx\t\t\t\t"));
  CHECK(!parse_outline("testwake outline 1\nbody\tf\t\t\t\t\t"));
  const Outline twins = outline_of({"body|f|x|||", "body|f|y|||"});
  REQUIRE(twins.parts.size() == 2);
  CHECK(twins.parts[0].id != twins.parts[1].id);
  CHECK(twins.parts[1].label() == "f");
}

TEST_CASE("a use of code survives as a read") {
  const CodeVersion version{"a\nb.py", Digest::of("source"), Digest::of("outline")};
  const CodeUse use{{0, 1, 31, 32, 1024, 70'000}, true, false};
  const Read read = read_of_code(version, use);
  const CodeVersion back = version_of(read).value_or(CodeVersion());
  CHECK(back.file == version.file);
  CHECK(back.source == version.source);
  CHECK(back.outline == version.outline);
  CHECK(use_of(read).ran == use.ran);
  CHECK(use_of(read).sees_positions);
  CHECK(!use_of(read).is_strict);
  CHECK(!version_of({"a.py", Read::Kind::Code}));

  const Read built = read_of_code({"Cart.class", {}, version.outline}, {});
  const Read other = read_of_code(version, {{2, 31}, false, true});
  const Read both = read_of_code(version, {{0, 1, 2, 31, 32, 1024, 70'000}, true, true});
  CHECK(code_of_sources({read, built, other}) == ReadSet{both});
}

}  // namespace code_changes_test
