#include "testwake/tools/test_files.hpp"

#include <list>

#include "../../tool.hpp"
#include "manifest.hpp"
#include "survey.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/tools/test_commands.hpp"

namespace testwake::tools {
namespace {

struct TestFileRow {
  TestKind kind;
  Names extensions;
  // Patterns for its path without the extension, and for what it holds.
  std::string_view name;
  std::string_view content;
};

constexpr std::string_view kSnakeName = R"((?:^|/)test_[^/]*$|_test$)";
constexpr std::string_view kSnakeOrSpecName = R"((?:^|/)test_[^/]*$|_(?:test|spec)$)";
constexpr std::string_view kClassName = R"((?:Tests?|Spec|IT)$|(?:^|/)Test[A-Z]\w*$)";

struct TestFileRule {
  explicit TestFileRule(TestFileRow given)
      : row(std::move(given)), name(row.name), content(row.content) {}

  TestFileRow row;
  Pattern name;
  Pattern content;
};

const std::vector<TestFileRule>& test_file_rules() {
  static const std::vector<TestFileRow> rows{
      {{"node", true},
       {".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"},
       R"([._-](?:test|spec)$|(?:^|/)(?:__tests__/.*|tests?/[^/]*|test(?:[-_][^/]*)?)$)",
       R"((?m)^\s*(?:await |Deno\.)?(?:describe|it|test|suite)(?:\.\w+)*\s*\(|^\s*assert[.(])"},
      {{"python", true}, {".py"}, kSnakeName, R"((?m)^\s*(?:async )?def test)"},
      {{"ruby", true}, {".rb"}, kSnakeOrSpecName, R"((?m)def test_|^\s*(?:it|test|specify)\b)"},
      {{"php", true}, {".php"}, kClassName, R"(function test|#\[Test\]|@test|\b(?:it|test)\()"},
      {{"go"}, {".go"}, "_test$", R"((?m)^func Test)"},
      {{"rust"}, {".rs"}, R"((?:^|/)tests/[^/]*$)", R"(#\[(?:\w+::)?test\b)"},
      {{"dart"}, {".dart"}, "_test$", R"(\btest(?:Widgets)?\()"},
      {{"gradle"}, {".java", ".kt", ".groovy"}, kClassName, R"(@(?:Parameterized)?Test\b)"},
      {{"dotnet"}, {".cs", ".fs"}, kClassName, R"(\[<?(?:Fact|Theory|Test|TestMethod)\b)"},
      {{"swift"}, {".swift"}, kClassName, R"(XCTestCase|@Test\b)"},
      {{"cmake"},
       {".c", ".cc", ".cpp", ".cxx"},
       R"((?:^|/)test_[^/]*$|_(?:unit)?tests?$)",
       R"((?m)^\s*(?:TEST(?:_[FP]|_CASE)?|BOOST_AUTO_TEST_CASE|START_TEST)\s*\(|\bassert\w*\s*\()"},
      {{}, {".scala"}, R"((?:Test|Spec|Suite)$)", R"(\bextends\b)"},
      {{}, {".exs"}, "_test$", R"(\btest\s+")"},
      {{}, {".clj"}, "_test$", R"(\(deftest\b)"},
      {{"", true}, {".lua"}, kSnakeOrSpecName, R"(\b(?:it|describe)\s*\(|\bassert)"},
      {{"", true}, {".t"}, R"((?:^|/)t/)", R"(\buse Test)"},
      {{"", true}, {".R", ".r"}, R"((?:^|/)test[-_][^/]*$)", R"(\btest_that\()"},
      {{"", true}, {".jl"}, R"((?:^|/)runtests$)", "@test"},
      {{"", true}, {".bats"}, "", "@test"},
      {{"", true}, {".ps1"}, R"(\.Tests$)", R"((?m)^\s*It\b)"},
      {{"", true},
       {".sh", ".bash"},
       R"((?:^|/)test[-_][^/]*$|[._-](?:test|spec)$|(?:^|/)tests?/[^/]*$)",
       R"((?m)\bassert\w*\b|\bshunit2\b|^\s*(?:function )?test_?\w+\s*\(\)|^\s*It ['"])"}};
  static const std::vector<TestFileRule> rules(rows.begin(), rows.end());
  return rules;
}

const TestFileRule* rule_for(std::string_view file) {
  const auto extension = path::extension(file);
  const auto stem = file.substr(0, file.size() - extension.size());
  // Most files are turned away here, before any pattern is compiled.
  if (!text::has(file, "est") && !text::has(file, "pec") && !stem.ends_with("IT") &&
      !stem.ends_with("Suite") && !text::is_one_of(extension, {".t", ".bats"})) {
    return nullptr;
  }
  for (const auto& rule : test_file_rules()) {
    if (contains(rule.row.extensions, extension)) return rule.name.found_in(stem) ? &rule : nullptr;
  }
  return nullptr;
}

bool is_shell_script(std::string_view file) {
  return text::is_one_of(path::extension(file), {".sh", ".bash"});
}

}  // namespace

std::optional<TestKind> kind_of_test_file(std::string_view file) {
  const TestFileRule* rule = rule_for(file);
  return rule == nullptr ? std::nullopt : std::optional(rule->row.kind);
}

bool holds_tests(const FileTree& tree, const FileEntry& file) {
  static const Pattern helper(
      R"((?i)(?:^|[._-])(?:helpers?|utils?|lib|common|setup|support)\.\w+$)");
  static const Pattern marked(R"((?:^test_|[._](?:test|spec)\.).*\w$)");
  static const Pattern in_test_folder(R"((?:^|/)tests?/(?:test[-_][^/]*|[^/]*[._-]test\.\w+)$)");
  const TestFileRule* rule = rule_for(file.path);
  if (rule == nullptr) return false;
  const auto name = path::name(file.path);
  const bool is_shell = is_shell_script(name);
  if (helper.found_in(name) && (is_shell || !marked.found_in(name))) return false;
  const std::string source = read_source(tree, file).value_or("");
  if (!is_shell) return rule->content.found_in(source);
  // Most scripts with `test` in their name only start a runner.
  return (rule->content.found_in(source) || in_test_folder.found_in(file.path)) &&
         !starts_test_runner(source);
}

std::optional<std::string> header_of_test(const FileTree& tree, const FileEntry& file) {
  if (!file.path.ends_with("_test.go") || file.absent || file.kind == FileKind::Symlink) return "";
  try {
    const std::string source = tree.bytes_to_scan(file);
    if (!has_bytes(file, source)) return std::nullopt;
    return source.starts_with("package ") ? "" : source.substr(0, source.find("\npackage "));
  } catch (const Error&) {
    return "";
  }
}

bool is_among_samples(std::string_view file) {
  static const Pattern samples(
      R"((?i)(?:^|/)_*(?:[^/]*[-_.])?(?:docs?|documentation|examples?|samples?|demos?|tutorials?)"
      R"(|guides?|snippets?|exercises?|data|datasets?|corpus|assets|static|public|resources|dist)"
      R"(|bench|benchmarks?|playgrounds?|archived?|snapshots?|golden|fixtures?|templates?))"
      R"((?:[-_]src)?_*/)");
  // These also name parts of a product, as in `services/user-data` or `assets/tests`.
  static const Pattern product(
      R"((?i)(?:^|/)(?:(?:[^/]*[-_.])?(?:data|datasets?|resources))"
      R"(|(?:[^/]*[-_.])?(?:assets|public|templates?|archive|snapshots?)/(?:tests?|__tests__|spec))/)");
  static const Pattern for_tests(R"((?i)test|spec|e2e|sample|example|fixture|mock|/main/)");
  const auto part = product.first(file);
  if (!part) return samples.found_in(file);
  const size_t start = static_cast<size_t>((*part)[0].data() - file.data());
  const size_t end = file.find('/', start + 1);
  return for_tests.found_in(file.substr(0, end)) || samples.found_in(file.substr(0, start + 1)) ||
         samples.found_in(file.substr(end));
}

std::vector<const FileEntry*> real_test_files(const FileTree& tree,
                                              const std::function<bool(std::string_view)>& wanted) {
  Files found;
  for (const FileEntry& file : tree.files()) {
    if (!path::leaves_root(file.path) && file.kind != FileKind::Symlink && wanted(file.path) &&
        rule_for(file.path) != nullptr && !is_among_samples(file.path))
      found.push_back(&file);
  }
  if (found.empty()) return found;
  std::vector<std::string_view> markers;
  for (const Tool& tool : all_tools()) {
    const Names& names = tool.ecosystem.markers;
    markers.insert(markers.end(), names.begin(), names.end());
  }
  const Survey survey(tree, markers);
  std::erase_if(found, [&](const FileEntry* file) {
    return survey.is_incidental(path::parent(file->path)) || !holds_tests(tree, *file);
  });
  return found;
}

}  // namespace testwake::tools
