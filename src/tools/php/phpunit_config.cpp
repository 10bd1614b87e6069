#include "phpunit_config.hpp"

#include "../common/discovery/links.hpp"
#include "../common/discovery/manifest.hpp"
#include "testwake/base/error.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::tools::php {
namespace {

using formats::XmlElement;

std::vector<const XmlElement*> suites_that_run(const XmlElement& root) {
  const auto chosen = text::split(root.attributes["defaultTestSuite"].text(), ',');
  std::vector<const XmlElement*> suites;
  for (const auto* holder : {&root["testsuites"], &root}) {
    for (const auto& suite : holder->children) {
      if (suite.name == "testsuite" &&
          (chosen.empty() || contains(chosen, suite.attributes["name"].text()))) {
        suites.push_back(&suite);
      }
    }
  }
  return suites;
}

}  // namespace

PhpunitConfig PhpunitConfig::read(const FileTree& tree, const RepoPath& folder) {
  PhpunitConfig made;
  const auto name = std::ranges::find_if(kPhpunitFiles, [&](std::string_view each) {
    return tree.has_file(path::join(folder, each));
  });
  if (name == kPhpunitFiles.end()) return made;
  made.file = path::join(folder, *name);
  const auto glob_of = [&](const XmlElement& element) {
    return Glob(path::join(without_wildcards(folder), text::replace_all(element.text, "\\", "/")),
                Glob::Braces::Literal);
  };
  try {
    const XmlElement root = formats::read_xml(tree.text(made.file).value_or(""), made.file);
    for (const XmlElement* suite : suites_that_run(root)) {
      std::vector<Glob> excluded;
      for (const auto& child : suite->children) {
        if (child.name == "exclude") excluded.push_back(glob_of(child));
      }
      made.is_plain = made.is_plain && !suite->attributes.has("bootstrap");
      for (const auto& child : suite->children) {
        if (child.name == "exclude") continue;
        const Node& options = child.attributes;
        const std::string suffix = options.has("suffix") ? options["suffix"].text() : "Test.php";
        made.entries_.push_back({glob_of(child), options["prefix"].text(),
                                 child.name == "file" ? "" : suffix, excluded});
        made.is_plain = made.is_plain && excluded.empty() && suffix == "Test.php" &&
                        options.items().size() == (options.has("suffix") ? 1U : 0U);
      }
    }
  } catch (const Error& error) {
    made.problem = error.what();
  }
  return made;
}

std::optional<std::string_view> PhpunitConfig::start_of(std::string_view test) const {
  if (entries_.empty()) return std::nullopt;
  auto places = path::ancestors(test);
  places.insert(places.begin(), test);
  const auto outermost_match = [&](const Glob& glob) {
    return std::find_if(places.rbegin(), places.rend(),
                        [&](std::string_view place) { return glob.matches(place); });
  };
  for (const auto& entry : entries_) {
    if (!test.ends_with(entry.suffix) || !path::name(test).starts_with(entry.prefix)) continue;
    const auto start = outermost_match(entry.place);
    const auto excludes = [&](const Glob& glob) { return outermost_match(glob) != places.rend(); };
    if (start != places.rend() && std::ranges::none_of(entry.excluded, excludes)) return *start;
  }
  return std::nullopt;
}

}  // namespace testwake::tools::php
