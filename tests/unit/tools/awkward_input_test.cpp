// Files in other encodings, and files that repeat one thing far more often than usual.
#include <fmt/format.h>

#include "catch.hpp"
#include "discovered.hpp"
#include "sources/lex/lex.hpp"
#include "sources/scanned_tree.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/formats/encoding.hpp"
#include "tools/cargo/requests.hpp"

namespace testwake {
namespace {

std::string saved_as_utf16(std::u16string_view units) {
  std::string bytes = "\xFF\xFE";
  for (const unsigned unit : units)
    bytes += {static_cast<char>(unit), static_cast<char>(unit >> 8U)};
  return bytes;
}

}  // namespace

TEST_CASE("UTF-16 is read in both byte orders, and half a pair is left out") {
  std::string buffer;
  CHECK(formats::as_utf8(saved_as_utf16(u"é\U0001F600\xD800z"), buffer) == "é\U0001F600z");
  CHECK(formats::as_utf8({"\xFE\xFF\0a\0", 5}, buffer) == "a");
  CHECK(formats::read_xml(saved_as_utf16(u"<a>\n\n\n<b/></a>"), "a.xml")["b"].line == 4);
}

TEST_CASE("Python's files are read as pip and setuptools read them") {
  const auto links_with = [](const std::string& file, const std::string& content) {
    return Discovered({{"a/test_a.py", ""},
                       {"a/" + file, content},
                       {"café/setup.cfg", "[metadata]\nName = b\n"}})
        .links("a");
  };
  CHECK(links_with("requirements.txt", saved_as_utf16(u"six\r\n-e ../café\r\n")) == "café");
  CHECK(links_with("requirements.txt", "six\r-e ../café\r") == "café");
  CHECK(links_with("setup.cfg", "[options]\rInstall_Requires =\r  b\r") == "café");
}

TEST_CASE("of a committed program, only the start is read") {
  const auto is_read_whole = [](const std::string& content) {
    bool was_read = false;
    const FileTree tree({{"tool", Digest::of(""), FileKind::Executable}},
                        {.read =
                             [&](const FileEntry&) {
                               was_read = true;
                               return content;
                             },
                         .read_start = [&](const FileEntry&) { return content; }});
    sources::scan_file(tree, tree.files()[0], sources::Language::Shebang, sources::lex);
    return was_read;
  };
  CHECK(!is_read_whole({"\177ELF\0", 5}));
  CHECK(is_read_whole({"#!/bin/sh\n\0", 11}));
}

TEST_CASE("a long chain of scripts is followed to its runner") {
  constexpr int kLinks = 300;
  std::string scripts = R"("test": "npm run s0")";
  for (int at = 0; at < kLinks; ++at)
    scripts += fmt::format(R"(, "s{}": "npm run s{}")", at, at + 1);
  const auto manifest = fmt::format(R"({{"scripts": {{{}, "s{}": "vitest"}}}})", scripts, kLinks);
  const Contents files{{"package.json", manifest}};
  CHECK(Discovered(files).test(".") == "CI=true npm run s15");
}

TEST_CASE("requests under too many combinations of platforms are given up") {
  const auto is_complete = [](int layers) {
    Contents files;
    for (int at = 0; at < layers; ++at) {
      files[fmt::format("c{}/Cargo.toml", at)] = fmt::format(
          "[package]\nname = 'c{0}'\n[target.x{0}.dependencies]\nc.path = '../c{1}'\n"
          "[target.y{0}.dependencies]\nc.path = '../c{1}'\n",
          at, at + 1);
    }
    const auto tree = FileTree::in_memory(files);
    const tools::cargo::CrateGraph graph(tree, "", {"c0"});
    tools::cargo::Requests requests(graph);
    requests.add_member(0, {});
    return requests.is_complete();
  };
  CHECK(is_complete(4));
  CHECK(!is_complete(40));
}

TEST_CASE("slashes that start no regular expression do not hide a later one") {
  const auto mentions =
      sources::lex(sources::Language::JavaScript, "x = /[, /[, /[\nx = /'/; import 'a'");
  Strings texts;
  sources::for_each_mention(mentions, [&](const auto& each) { texts.emplace_back(each.text); });
  CHECK(texts == Strings{"a"});
}

}  // namespace testwake
