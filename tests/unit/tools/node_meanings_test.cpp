#include "catch.hpp"
#include "scratch_folder.hpp"
#include "testwake/base/path.hpp"
#include "testwake/tools/reads.hpp"

namespace testwake::tools {
namespace {

struct NodeCheckout : ScratchFolder {
  void put(std::string_view name, std::string_view content) const {
    files::write_atomically(path::join(path, name), text::replace_all(content, "'", "\""));
  }
  Digest meaning(std::string_view name) const {
    const std::string file = path::join(path, name);
    REQUIRE(meaning_of(file) != nullptr);
    return meaning_of(file)->of(file, path);
  }
};

TEST_CASE("an edit to a manifest or to settings counts unless it is known to mean nothing") {
  const auto [name, before, after, counts] =
      GENERATE(table<std::string, std::string, std::string, bool>({
          {"package.json", "{'version': '1'}", "{ 'version': '2', 'author': 'Ada' }", false},
          {"package.json", "{'dependencies': {'a': '1'}}", "{'dependencies': {'a': '2'}}", false},
          {"package.json", "{}", "{'devDependencies': {'a': '^1'}}", false},
          {"package.json", "{}", "{'devDependencies': {'a': 'workspace:*'}}", true},
          {"package.json", "{}", "{'peerDependencies': {'a': '1'}}", true},
          {"package.json", "{}", "{'novel': 1}", true},
          {"package.json", "{'scripts': {'a': 'x'}}", "{'scripts': {'a': 'y'}}", true},
          {"package.json", "{'exports': {'a': 1, 'b': 2}}", "{'exports': {'b': 2, 'a': 1}}", true},
          {"package.json", "{'name': 'a'}", "{'name': 'a',}", true},
          {"package.json", "[1]", "[2]", true},
          {"package.json", "{'version': '1', 'scripts': {'a': 'x $npm_package_version'}}",
           "{'version': '2', 'scripts': {'a': 'x $npm_package_version'}}", true},
          {"pnpm-workspace.yaml", "catalog: {a: 1}", "catalog: {a: 2}", false},
          {"pnpm-workspace.yaml", "packages: [a]", "packages: [b]", true},
          {".npmrc", "", "; note\r\n//host/:_authToken=x\r\nstore-dir = /job/1\r\n", false},
          {".npmrc", "", "node-options=--throw-deprecation", true},
          {".npmrc", "script-shell=sh", "script-shell=bash", true},
      }));
  CAPTURE(before, after);
  const NodeCheckout checkout;
  checkout.put(name, before);
  const Digest first = checkout.meaning(name);
  checkout.put(name, after);
  CHECK((checkout.meaning(name) != first) == counts);
}

TEST_CASE("pnpm's lockfile means what pnpm would have to install before a script") {
  const NodeCheckout checkout;
  const auto lock = [](const std::string& range) {
    return "importers:\n  .:\n    devDependencies:\n      a: {specifier: " + range + "}\n";
  };
  checkout.put("package.json", "{'devDependencies': {'a': '^1'}}");
  checkout.put("pnpm-lock.yaml", lock("^1"));
  checkout.put("node_modules/.pnpm/lock.yaml", lock("^1"));
  const Digest installed = checkout.meaning("pnpm-lock.yaml");
  checkout.put("package.json", "{'devDependencies': {'a': '^2'}}");
  CHECK(checkout.meaning("pnpm-lock.yaml") != installed);
  checkout.put("pnpm-lock.yaml", lock("^2"));
  CHECK(checkout.meaning("pnpm-lock.yaml") != installed);
  checkout.put("node_modules/.pnpm/lock.yaml", lock("^2"));
  CHECK(checkout.meaning("pnpm-lock.yaml") == installed);
}

TEST_CASE("Yarn's lockfile means the requests that it does not answer") {
  const NodeCheckout checkout;
  const auto lock = [](const std::string& range) {
    return "__metadata:\n  version: 8\n\n'app@workspace:p/app':\n  resolution: "
           "'app@workspace:p/app'\n  dependencies:\n    a: 'npm:" +
           range + "'\n";
  };
  checkout.put("p/app/package.json", "{'devDependencies': {'a': '^1'}}");
  checkout.put("yarn.lock", lock("^1"));
  const Digest answered = checkout.meaning("yarn.lock");
  checkout.put("p/app/package.json", "{'devDependencies': {'a': '^2'}}");
  CHECK(checkout.meaning("yarn.lock") != answered);
  checkout.put("yarn.lock", lock("^2"));
  CHECK(checkout.meaning("yarn.lock") == answered);
}

}  // namespace
}  // namespace testwake::tools
