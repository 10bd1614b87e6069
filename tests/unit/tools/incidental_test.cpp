#include "catch.hpp"
#include "discovered.hpp"

namespace testwake {
namespace {

// Whether a package with a test of its own is a project in this folder, beside these other files.
bool is_project_at(const std::string& folder, Contents others = {}) {
  others.insert({{"web/package.json", R"({"scripts": {"test": "jest"}})"},
                 {folder + "/package.json", R"({"name": "x", "scripts": {"test": "jest"}})"},
                 {folder + "/a.test.js", "it('a', () => {})"}});
  return Discovered(std::move(others)).at(folder).is_project;
}

TEST_CASE("a package with tests is a project whatever its folder is called") {
  for (const std::string folder :
       {".github/actions/x", ".tools", "templates/mail", "vendor/portal", "fixtures/factory",
        "web/templates/engine", "web/tests/browser"}) {
    INFO(folder);
    CHECK(is_project_at(folder));
  }
  CHECK(is_project_at("vendor/portal", {{"LICENSE", "ours"}, {"vendor/portal/LICENSE", "ours"}}));
  CHECK(is_project_at("web/fixtures/x", {{"web/a.test.js", "import a from './fixtures/x'"}}));
  CHECK(is_project_at("web/fixtures/x", {{"web/a.test.js", "read('fixtures/users.json')"}}));
}

TEST_CASE("a Python package in a hidden folder has its tests") {
  const Discovered found(Contents{{".github/bot/pyproject.toml", "[project]\nname = 'bot'"},
                                  {".github/bot/test_a.py", "def test_a(): pass"}});
  CHECK(found.test(".github/bot") == "python3 -m pytest");
}

TEST_CASE("a fixture is known by lying among tests, or by the tests that use it") {
  CHECK_FALSE(is_project_at("web/test/fixtures/x"));
  CHECK_FALSE(is_project_at("web/fixtures/x", {{"web/a.test.js", "run('fixtures/x')"}}));
  CHECK_FALSE(is_project_at("web/fixtures/x", {{"web/a.test.js", "run(`./fixtures/${name}`)"}}));
  CHECK_FALSE(is_project_at("fixtures/x", {{"web/a.test.js", "join('..', 'fixtures', name)"}}));
  CHECK_FALSE(is_project_at("web/tests/apps/x", {{"web/tests/a.js", "run('apps/x')"}}));
}

TEST_CASE("a template is known by its blanks, or by the code that copies it") {
  CHECK_FALSE(
      is_project_at("templates/x", {{"templates/x/package.json", R"({"name": "<%= a %>"})"}}));
  CHECK_FALSE(is_project_at("templates/x", {{"templates/x/_gitignore", ""}}));
  CHECK_FALSE(is_project_at("web/templates/x", {{"web/cli.js", "copy(join('templates', name))"}}));
}

TEST_CASE("vendored code is known by its licence or its record") {
  CHECK_FALSE(is_project_at("vendor/x", {{"vendor/x/LICENSE", "theirs"}}));
  CHECK_FALSE(is_project_at("vendor/a/x", {{"vendor/modules.txt", ""}}));
  CHECK_FALSE(
      is_project_at("third_party/x", {{".gitattributes", "third_party/** linguist-vendored"}}));
  CHECK_FALSE(is_project_at("vendor/x", {{".gitmodules", "[submodule]\n\tpath = vendor/x\n"}}));
}

}  // namespace
}  // namespace testwake
