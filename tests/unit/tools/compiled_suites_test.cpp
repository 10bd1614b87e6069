// Members that are gone, tests behind tags, and a root's command divided among its members.
#include <fmt/format.h>

#include "catch.hpp"
#include "discovered.hpp"
#include "testwake/base/pattern.hpp"
#include "tools/tool.hpp"

namespace testwake {
namespace {

std::string pom(const std::string& name, const std::string& rest = "") {
  return "<project><groupId>g</groupId><artifactId>" + name + "</artifactId>" + rest + "</project>";
}

std::string modules(const Strings& names) {
  return "<packaging>pom</packaging><modules><module>" + text::join(names, "</module><module>") +
         "</module></modules>";
}

// Each part as "folder: line", or "whole".
std::string divided(const Contents& files, const std::string& line, const RepoPath& folder = "") {
  const auto tree = FileTree::in_memory(files);
  auto packages = tools::discover(tree);
  for (const auto& tool : tools::all_tools()) {
    if (tool.ecosystem.split_run == nullptr) continue;
    const auto parts = tool.ecosystem.split_run(tree, {line, folder}, packages);
    if (!parts) continue;
    Strings shown;
    for (const auto& [at, commands] : *parts)
      shown.push_back(fmt::format("{}: {}", path::display(packages[at].path), commands.at(0).line));
    return text::join(shown, " | ");
  }
  return "whole";
}

TEST_CASE("a listed member that is gone leaves a project whose tool refuses it") {
  const std::string rust = "[package]\nname = 'b'";
  const auto [files, gone] = GENERATE_COPY(table<Contents, std::string>({
      {{{"Cargo.toml", "[workspace]\nmembers = ['b']"}, {"b/Cargo.toml", rust}}, "b/Cargo.toml"},
      {{{"Cargo.toml", "[workspace]\nmembers = ['c/*']"}, {"c/b/Cargo.toml", rust}},
       "c/b/Cargo.toml"},
      {{{"Cargo.toml", "[workspace]\nmembers = ['c/*']\nexclude = ['c/old']"},
        {"c/b/Cargo.toml", rust},
        {"c/b/src/lib.rs", ""},
        {"c/old/x", ""},
        {"c/.x/x", ""},
        {"c/README", ""}},
       "c/b/Cargo.toml"},
      {{{"go.work", "use (\n.\n./b\n)"}, {"go.mod", "module a"}, {"b/go.mod", "module b"}},
       "b/go.mod"},
      {{{"pom.xml", pom("top", modules({"a", "b"}))},
        {"a/pom.xml", pom("a")},
        {"b/pom.xml", pom("b")}},
       "b/pom.xml"},
      {{{"settings.gradle", "include 'b'"}, {"b/build.gradle", ""}}, "b/build.gradle"},
      {{{"settings.gradle", "includeBuild 'b'"}, {"b/settings.gradle", ""}}, "b/settings.gradle"},
      {{{"pubspec.yaml", "name: _\nworkspace: [b]"}, {"b/pubspec.yaml", "name: b"}},
       "b/pubspec.yaml"},
      {{{"CMakeLists.txt", "project(a)\nadd_subdirectory(b)"},
        {"b/CMakeLists.txt", "enable_testing()"}},
       "b/CMakeLists.txt"},
      {{{"all.sln", "Project(\"{1}\") = \"B\", \"B\\b.csproj\", \"{2}\"\r\nEndProject"},
        {"a/a.csproj", "<Project/>"},
        {"b/b.csproj", "<Project/>"}},
       "b/b.csproj"},
      {{{"all.slnx", "<Solution>\n  <Project Path=\"b/b.csproj\" />\n</Solution>"},
        {"a/a.csproj", "<Project/>"},
        {"b/b.csproj", "<Project/>"}},
       "b/b.csproj"},
  }));
  INFO(files.begin()->second);
  for (const auto& package : tools::discover(FileTree::in_memory(files)))
    CHECK(package.problem.empty());
  Contents left = files;
  left.erase(gone);
  const Discovered found(left);
  CHECK(found.at(".").is_project);
  CHECK(text::has(found.at(".").problem, "which is not there"));
  CHECK(found.test(".") != "none");
}

TEST_CASE("a member that its tool may do without is no problem") {
  const auto files = GENERATE(values<Contents>({
      {{"Cargo.toml", "[workspace]\nmembers = ['generated']"}},
      {{"go.mod", "module a\nreplace b => ./b"}},
      {{"pom.xml",
        pom("top", "<profiles><profile><id>p</id>" + modules({"b"}) + "</profile></profiles>")}},
      {{"settings.gradle", "if (file('b').exists()) {\n  include 'b'\n}"}},
      {{"settings.gradle", "include 'b'\nproject(':b').projectDir = file('c')"},
       {"c/build.gradle", ""}},
      {{"settings.gradle", "include 'b'"},
       {"build.gradle", ""},
       {"gradle/wrapper/gradle-wrapper.properties", "distributionUrl=x/gradle-8.5-bin.zip"}},
      {{"CMakeLists.txt", "project(a)\nif(EXISTS b)\nadd_subdirectory(b)\nendif()"}},
  }));
  for (const auto& package : tools::discover(FileTree::in_memory(files, {"generated/**"})))
    CHECK(package.problem.empty());
}

TEST_CASE("Go tests behind a build tag are named, with their command") {
  const auto [file, header, expected] = GENERATE(table<std::string, std::string, std::string>({
      {"a_test.go", "// Licence.\n\n//go:build integration", "go test -tags integration ./..."},
      {"a_test.go", "//go:build (e2e || slow) && !windows && db", "go test -tags db,e2e ./..."},
      {"a_test.go", "// +build windows old,!js", "go test -tags old ./..."},
      {"a_test.go", "//go:build race\r", "go test -race ./..."},
      {"a_test.go", "//go:build goexperiment.arenas", "GOEXPERIMENT=arenas go test ./..."},
      {"a_test.go", "//go:build !integration && go1.21", ""},
      {"a_test.go", "//go:build windows && e2e", ""},
      {"a_test.go", "//go:build ignore", ""},
      {"a_test.go", "package a\n//go:build late", ""},
      {"a_windows_test.go", "//go:build e2e", ""},
      {"testdata/a_test.go", "//go:build e2e", ""},
      {"a.go", "//go:build tools", ""},
  }));
  const Discovered found(Contents{{"go.mod", "module a"}, {file, header + "\n\npackage a\n"}});
  const auto& unrun = found.at(".").unrun;
  INFO(header);
  CHECK((unrun.empty() ? "" : unrun.front().command.line) == expected);
}

TEST_CASE("Maven 4 infers subprojects, parents and groups") {
  const auto child = [](const std::string& name, const std::string& needs) {
    return "<project><parent/><artifactId>" + name + "</artifactId><dependencies><dependency>" +
           needs + "</dependency></dependencies></project>";
  };
  Contents files{
      {"pom.xml", pom("top", "<modelVersion>4.1.0</modelVersion><packaging>pom</packaging>")},
      {"a/pom.xml", child("a", "")},
      {"b/pom.xml", child("b", "<groupId>g</groupId><artifactId>a</artifactId>")},
      {"c/pom.xml", child("c", "<artifactId>b</artifactId>")}};
  const Discovered found(files);
  CHECK(found.projects() == "a b c");
  CHECK(found.links("b") == "a");
  CHECK(found.links("c") == "b");
  CHECK(found.test("c") == "mvn -B -fae -pl c -am verify");
  files["pom.xml"] = text::replace_all(files["pom.xml"], "4.1.0", "4.0.0");
  CHECK(Discovered(files).test("c") == "mvn -B verify");
}

TEST_CASE("Maven's summary is read whatever the level of its rows") {
  const auto log = [](const ChunkSink& sink) {
    sink(
        "[INFO] Reactor Summary for top 1:\n[INFO] a .... SUCCESS [  1 s]\n"
        "[ERROR] b .... FAILURE [  1 s]\n[INFO] c .... SKIPPED\n[INFO] BUILD FAILURE\n");
  };
  const auto blame = tools::read_blame("maven", {log, 1});
  CHECK(blame.passed == Strings{"a"});
  CHECK(blame.failed == Strings{"b"});
}

TEST_CASE("Maven modules in one folder are named by their files") {
  const Contents files{{"pom.xml", pom("top", modules({"lib", "lib/client.xml"}))},
                       {"lib/pom.xml", pom("lib")},
                       {"lib/client.xml", pom("client")}};
  CHECK(divided(files, "mvn test") ==
        "lib: mvn test -fae -pl lib/pom.xml -am | "
        "lib: mvn test -fae -pl lib/client.xml -am");
}

TEST_CASE("Gradle's createProjectDependency is an edge") {
  const Discovered found(
      {{"settings.gradle", "include 'a', 'b'"},
       {"a/build.gradle", "dependencies { api dependencyFactory.createProjectDependency(':b') }"},
       {"b/build.gradle", ""}});
  CHECK(found.links("a") == "b");
}

TEST_CASE("a root's cargo test is divided where that is certain") {
  const Contents files{
      {"Cargo.toml", "[workspace]\nmembers = ['a', 'b', 'c']\ndefault-members = ['a', 'b']"},
      {"a/Cargo.toml", "[package]\nname = 'a'\n[features]\nx = []"},
      {"b/Cargo.toml", "[package]\nname = 'b'"},
      {"c/Cargo.toml", "[package]\nname = 'c'"}};
  const auto [line, expected] = GENERATE(table<std::string, std::string>({
      {"cargo test", "a: cargo test --no-fail-fast -p a | b: cargo test --no-fail-fast -p b"},
      {"A=\"b c\" cargo +beta test --all --exclude=a -j2 -- --nocapture",
       "b: A='b c' cargo +beta test --no-fail-fast -j 2 -p b -- --nocapture | "
       "c: A='b c' cargo +beta test --no-fail-fast -j 2 -p c -- --nocapture"},
      {"cargo test -p a -p c --features x",
       "a: cargo test --no-fail-fast -p a --features a/x | c: cargo test --no-fail-fast -p c"},
      {"cargo test -p c --test it", "c: cargo test -p c --test it"},
      {"cargo test --workspace --test it", "whole"},
      {"cargo test --workspace --doc", "whole"},
      {"cargo test --workspace --features unknown", "whole"},
      {"cargo test --workspace $FLAGS", "whole"},
      {"cargo test --no-run", "whole"},
      {"cargo test -p other", "whole"},
      {"cargo nextest run",
       "a: cargo nextest run --no-fail-fast -p a | b: cargo nextest run --no-fail-fast -p b"},
      {"cargo nextest run --partition count:1/2", "whole"},
  }));
  CHECK(divided(files, line) == expected);
}

TEST_CASE("a root's go, mvn or gradle command is divided where that is certain") {
  const Contents files{{"go.mod", "module top"},
                       {"sub/go.mod", "module sub"},
                       {"pom.xml", pom("top", modules({"m"}))},
                       {"m/pom.xml", pom("m")},
                       {"settings.gradle", "include 'g'"},
                       {"g/build.gradle", ""}};
  const auto [line, expected] = GENERATE(table<std::string, std::string>({
      {"CGO_ENABLED=1 go test -race ./... -count 1",
       ".: CGO_ENABLED=1 go test -race ./... -count 1"},
      {"go test -C sub ./...", "sub: go test -C sub ./..."},
      {"go test ./pkg/...", "whole"},
      {"go vet ./...", "whole"},
      {"mvn -B clean verify -Da=b", "m: mvn -B clean verify -Da=b -fae -pl m -am"},
      {"mvn verify -DskipTests", "whole"},
      {"mvn install", "whole"},
      {"mvn test -Pit", "whole"},
      {"./gradlew check --offline", "g: ./gradlew --offline --continue :g:check"},
      {"./gradlew test", "whole"},
      {"./gradlew check -x lint", "whole"},
  }));
  CHECK(divided(files, line) == expected);
}

TEST_CASE("features and tags that a Makefile leaves off are named") {
  const Contents workspace{{"Cargo.toml", "[workspace]\nmembers = ['a', 'b']"},
                           {"a/Cargo.toml", "[package]\nname = 'a'\n[features]\nx = []"},
                           {"b/Cargo.toml", "[package]\nname = 'b'"}};
  const Contents alone{{"Cargo.toml", "[package]\nname = 'a'\n[features]\nx = []"}};
  const Contents module{{"go.mod", "module a"},
                        {"a_test.go", "//go:build race\npackage a"},
                        {"b_test.go", "//go:build db && e2e\npackage a"}};
  auto [files, recipe, expected] = GENERATE_COPY(table<Contents, std::string, std::string>({
      {workspace, "cargo test --workspace", "cargo test --all-features"},
      {workspace, "cargo test --workspace --all-features", ""},
      {workspace, "cargo test\n\tcargo test --all-features", ""},
      {alone, "cargo test", "cargo test --all-features"},
      {alone, "cargo test --all-features", ""},
      {module, "go test -tags=e2e,db ./...", "go test -race ./..."},
      {module, "go test -race ./...", "go test -tags db,e2e ./..."},
  }));
  files["Makefile"] = "test:\n\t" + recipe + "\n";
  Strings lines;
  for (const auto& package : tools::discover(FileTree::in_memory(files))) {
    if (!package.is_project) continue;
    for (const auto& unrun : package.part ? package.part->unrun : package.unrun)
      lines.push_back(unrun.command.line);
  }
  INFO(recipe);
  CHECK(text::join(lines, " | ") == expected);
}

TEST_CASE("a recipe shows which types it tests") {
  const auto [recipe, expected] = GENERATE(table<std::string, std::string>({
      {"$(CARGO) +nightly nextest run", "rust"},
      {"cargo build && ./test", ""},
      {"$(GO) test $(PKGS)", "go"},
      {"gotestsum -- ./...", "go"},
      {"./mvnw -B clean verify", "maven"},
      {"./gradlew :app:testDebugUnitTest", "gradle"},
      {"flutter test", "dart"},
      {"dotnet test all.sln", "dotnet"},
      {"cd build && ctest", "cmake"},
      {"swift test", "swift"},
      {"bundle exec rake", "ruby"},
  }));
  Strings types;
  for (const auto& tool : tools::all_tools()) {
    const auto signs = tool.ecosystem.test_signs;
    if (!signs.empty() && Pattern(signs).found_in(recipe)) types.emplace_back(tool.type());
  }
  CHECK(text::join(types, " ") == expected);
}

}  // namespace
}  // namespace testwake
