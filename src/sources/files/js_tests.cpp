#include "js_tests.hpp"

#include <stdexcept>

#include "testwake/formats/spellings.hpp"

namespace testwake::sources {

JsTests::JsTests(const GraphBuilder& builder, const JsSpecifiers& specifiers) : builder_(builder) {
  for (const FileEntry* file : builder.files_of(FileGraph::Family::Settings)) {
    read_settings(*file, specifiers);
  }
}

void JsTests::read_settings(const FileEntry& file, const JsSpecifiers& specifiers) {
  const auto folder = path::parent(file.path);
  const auto name = path::name(file.path);
  Runners& runners = by_folder_[folder];
  runners.vitest = runners.vitest || name.starts_with("vitest");
  runners.jest = runners.jest || name.starts_with("jest");
  if (name == "package.json") {
    const auto& root = specifiers.manifest(folder);
    const auto uses = [&](std::string_view runner) {
      const auto& scripts = root["scripts"].items();
      return root.has(runner) || root["devDependencies"].has(runner) ||
             std::any_of(scripts.begin(), scripts.end(), [&](const formats::Node& script) {
               return text::has(script.text(), runner);
             });
    };
    runners.vitest = runners.vitest || uses("vitest");
    runners.jest = runners.jest || uses("jest") || uses("react-scripts");
  }
  has_jest_ = has_jest_ || runners.jest;
  for_each_mention(builder_.details(file), [&](const Mention& mention) {
    if (mention.kind == Kind::TestGlob) {
      // The runner's root may be set to another folder.
      auto glob = path::join("", text::replace_all(mention.text, "<rootDir>", "."));
      while (glob.starts_with("../")) glob.erase(0, 3);
      runners.globs.push_back(loose_glob("**/" + glob));
    }
    if (mention.kind != Kind::TestRegex) return;
    try {
      runners.expressions.emplace_back(mention.text);
    } catch (const std::logic_error&) {
      // RE2 has no look-around. Files that declare tests count all the same.
    }
  });
}

bool JsTests::runs_vitest(std::string_view folder) const {
  const auto found = by_folder_.find(folder);
  return found != by_folder_.end() && found->second.vitest;
}

bool JsTests::is_test(const FileEntry& file, bool is_imported) const {
  static const Pattern usual(R"(\.(?:test|spec)(?:-d)?\.[cm]?[jt]sx?$)");
  static const Pattern of_jest(R"((?:^|/)(?:__tests__/|(?:test|spec)\.[cm]?[jt]sx?$))");
  static const Pattern of_node(R"((?:^|/)(?:tests?/[^/]*|test|test-[^/]*|[^/]*[-_]test)\.\w+$)");
  if (!formats::is_js_extension(path::extension(file.path))) return false;
  if (usual.found_in(file.path)) return true;
  if (builder_.family(file) == FileGraph::Family::Settings) return false;
  bool has_runner = false;
  for (const auto folder : path::ancestors(file.path)) {
    const auto found = by_folder_.find(folder);
    if (found == by_folder_.end()) continue;
    const Runners& runners = found->second;
    has_runner = has_runner || runners.vitest || runners.jest;
    const std::string rooted = '/' + std::string(file.path);
    for (const Glob& glob : runners.globs) {
      if (glob.matches(file.path)) return true;
    }
    for (const Pattern& expression : runners.expressions) {
      if (expression.found_in(rooted)) return true;
    }
    const bool has_defaults =
        runners.vitest || (runners.globs.empty() && runners.expressions.empty());
    if (runners.jest && has_defaults && of_jest.found_in(file.path)) return true;
  }
  if (text::has(path::name(file.path), ".bench.")) return false;
  bool declares = false;
  for_each_mention(builder_.details(file), [&](const Mention& mention) {
    // A helper may declare tests for those who import it.
    declares = declares ||
               (mention.kind == Kind::DeclaresTests && (!is_imported || mention.text == "vitest"));
  });
  return declares || (!has_runner && !is_imported && of_node.found_in(file.path));
}

}  // namespace testwake::sources
