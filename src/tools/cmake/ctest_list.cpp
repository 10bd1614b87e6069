#include "ctest_list.hpp"

#include <map>
#include <set>

#include "testwake/base/error.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::tools::cmake {
namespace {

bool have_one_in_common(const Strings& some, const Strings& others) {
  return std::find_first_of(some.begin(), some.end(), others.begin(), others.end()) != some.end();
}

}  // namespace

std::vector<Test> tests_in(std::string_view listing) {
  // A script that finds tests may print something first.
  if (const size_t start = listing.rfind("\n{\n"); start != std::string_view::npos)
    listing.remove_prefix(start);
  const formats::Node document = formats::read_json(listing, "ctest's list of tests");
  std::vector<Test> tests;
  std::set<std::string> names;
  for (const auto& entry : document["tests"].items()) {
    Test& test = tests.emplace_back(Test{entry["name"].text(), entry["command"].strings()});
    if (!names.insert(test.name).second) throw Error("two tests are named " + test.name);
    if (text::has(test.name, "\n")) throw Error("a test's name has more than one line");
    for (const auto& property : entry["properties"].items()) {
      const std::string& name = property["name"].text();
      if (name == "WORKING_DIRECTORY") test.folder = property["value"].text();
      if (name == "DEPENDS") test.depends = property["value"].strings();
      if (name == "FIXTURES_REQUIRED") test.required = property["value"].strings();
      if (name == "FIXTURES_SETUP") test.sets_up = property["value"].strings();
      if (name == "FIXTURES_CLEANUP") test.cleans_up = property["value"].strings();
    }
  }
  return tests;
}

Adjacency companions_of(const std::vector<Test>& tests) {
  std::map<std::string_view, size_t> by_name;
  std::map<std::string_view, std::vector<size_t>> keepers;
  for (size_t at = 0; at < tests.size(); ++at) {
    by_name[tests[at].name] = at;
    for (const auto* fixtures : {&tests[at].sets_up, &tests[at].cleans_up}) {
      for (const auto& fixture : *fixtures) keepers[fixture].push_back(at);
    }
  }
  Adjacency companions(tests.size());
  for (size_t at = 0; at < tests.size(); ++at) {
    const Test& test = tests[at];
    for (const auto* fixtures : {&test.required, &test.sets_up, &test.cleans_up}) {
      for (const auto& fixture : *fixtures) {
        for (const size_t keeper : keepers[fixture]) companions[at].push_back(keeper);
      }
    }
    for (const auto& name : test.depends) {
      const auto other = by_name.find(name);
      // ctest itself puts a clean-up after every test of its fixture.
      if (other != by_name.end() &&
          !have_one_in_common(test.cleans_up, tests[other->second].required))
        companions[at].push_back(other->second);
    }
  }
  return companions;
}

}  // namespace testwake::tools::cmake
