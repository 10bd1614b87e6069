#include "catch.hpp"
#include "discovered.hpp"

namespace testwake::php_test {
namespace {

const std::string kTest = "<?php class ATest extends TestCase {}";

std::string suites(const std::string& entries) {
  return "<phpunit><testsuites><testsuite name='a'>" + entries +
         "</testsuite></testsuites></phpunit>";
}

TEST_CASE("a PHP package's suite is its script, else its runner") {
  struct Row {
    std::string manifest;
    Contents more;
    std::string tests;
    std::string left_out = "none";
  };
  const Contents config{{"phpunit.xml.dist", suites("<directory>./tests/</directory>")}};
  const std::string script = "composer run-script ";
  const std::vector<Row> rows{
      {"", config, "vendor/bin/phpunit"},
      {R"("require": [])", {}, "vendor/bin/phpunit ./tests"},
      {R"("require-dev": {"pestphp/pest": "*"})", config, "vendor/bin/pest"},
      {R"("config": {"bin-dir": "bin/"})", config, "bin/phpunit"},
      {R"("scripts": {"test": "phpunit", "test:unit": "phpunit --testsuite u"})", config,
       script + "test"},
      {R"("scripts": {"test": ["@test:a"], "test:a": "phpunit", "test:e2e": "phpunit -c e.xml"})",
       config, script + "test", script + "test:e2e"},
      {R"("scripts": {"test:lint": "pint", "test:coverage": "phpunit"})", config,
       script + "test:lint; vendor/bin/phpunit"},
      {R"("scripts": {"test": "testwake"})", config, "vendor/bin/phpunit"},
      {"", {{"behat.yml", ""}}, "vendor/bin/phpunit ./tests; vendor/bin/behat"},
      {"",
       {{"phpunit.xml", suites("<directory>tests</directory><exclude>tests/Db</exclude>")},
        {"tests/Db/BTest.php", kTest}},
       "vendor/bin/phpunit",
       "vendor/bin/phpunit ./tests/Db"},
      {R"("scripts": {"test:fixtures": "phpunit tests", "test:fix": "pint"})",
       {},
       script + "test:fixtures"},
      {R"("scripts": {"test": "phpunit tests/ATest.php"})",
       {{"tests/Db/BTest.php", kTest}},
       script + "test",
       "vendor/bin/phpunit ./tests/Db"},
      {R"("require": )", config, "composer validate --no-check-publish"},
  };
  for (auto [manifest, files, tests, left_out] : rows) {
    INFO(manifest);
    files.insert({{"composer.json", "{" + manifest + "}"}, {"tests/ATest.php", kTest}});
    const Discovered found(files);
    CHECK(found.tests(".") == tests);
    CHECK(found.left_out(".") == left_out);
  }
}

TEST_CASE("PHP tests with no evident runner lack a command") {
  const Discovered found(Contents{{"a/composer.json", "{}"}, {"a/tests/run.php", ""}});
  CHECK(found.test("a") == "none");
  CHECK(found.at("a").has_test_files);
}

TEST_CASE("Composer's edges come from names and from autoloaded paths") {
  const Discovered found(
      {{"composer.json", R"({"replace": {"x/a": "self.version"}})"},
       {"app/composer.json", R"({"require": {"X/A": "*", "php": "*"}, "require-dev": {"x/b": "*"},
          "autoload": {"psr-4": {"App\\": ["src", "../shared/"]}}})"},
       {"app/tests/fixtures/demo/composer.json", R"({"name": "x/a"})"},
       {"a/composer.json", R"({"name": "x/a"})"},
       {"b/composer.json", R"({"name": "x/b"})"},
       {"shared/A.php", ""}});
  CHECK(found.projects() == "a app b");
  CHECK(found.links("app") == "a (b) shared");
}

TEST_CASE("under one autoloader, a namespace in a PHP source is an edge") {
  const Discovered found(
      {{"composer.json",
        R"({"autoload": {"psr-4": {"X\\A\\": "a/src", "X\\B\\": "b", "X\\C\\": "c"},
          "files": ["c/functions.php"]}})"},
       {"a/composer.json", "{}"},
       {"a/src/A.php", R"(<?php namespace X\A; use X\B\{One, Two};)"},
       {"a/tests/ATest.php", R"(<?php $class = "X\\C\\Thing";)"},
       {"b/composer.json", "{}"},
       {"c/composer.json", "{}"}});
  CHECK(found.links("a") == "b (c)");
  CHECK(found.links("b").empty());
  CHECK(found.at("b").references.at(0).path == "c/functions.php");
}

TEST_CASE("a root's PHPUnit run is divided among its members, where that changes nothing") {
  const auto with = [](Contents files) {
    files.insert({{"composer.json", "{}"},
                  {"phpunit.xml", suites("<directory>p/*/tests</directory>")},
                  {"p/a/composer.json", "{}"},
                  {"p/a/tests/ATest.php", kTest},
                  {"p/b/composer.json", "{}"},
                  {"p/b/tests/BTest.php", kTest}});
    return Discovered(files);
  };
  CHECK(with({}).projects() == "p/a p/b");
  CHECK(with({}).tests("p/a") == ".: vendor/bin/phpunit ./p/a/tests");
  CHECK(with({{"composer.json", R"({"scripts": {"test": "phpunit --log-junit a.xml"}})"}})
            .tests("p/a") == "none");
  for (const auto& file :
       Contents{{"p/b/tests/ATest.php", kTest},
                {"p/b/tests/x.phpt", ""},
                {"phpunit.xml", suites("<directory suffix='.php'>p/*/tests</directory>")}}) {
    INFO(file.first);
    const Discovered found = with({file});
    CHECK(found.tests(".") == "vendor/bin/phpunit");
    CHECK(found.links(".") == "(p/a) (p/b)");
    CHECK(found.tests("p/a") == "none");
  }
}

}  // namespace
}  // namespace testwake::php_test
