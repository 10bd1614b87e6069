#include "incidental.hpp"

#include <fmt/format.h>

#include "manifest.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/tools/test_files.hpp"

namespace testwake::tools {
namespace {

bool is_program_source(std::string_view file) {
  return text::is_one_of(path::extension(file),
                         {".js", ".jsx", ".mjs", ".cjs", ".ts",    ".tsx",  ".mts",    ".cts",
                          ".py", ".rb",  ".go",  ".rs",  ".java",  ".kt",   ".groovy", ".scala",
                          ".cs", ".php", ".sh",  ".exs", ".swift", ".dart", ".cpp",    ".bats"});
}

bool lies_in_test_folder(std::string_view place) {
  return std::ranges::any_of(text::split(path::parent(place), '/'), is_test_folder);
}

std::string as_literal(std::string_view name) {
  static const Pattern special(R"(([^\w\x80-\xff]))");
  return special.replace(std::string(name), R"(\\\1)");
}

// The segment of `folder` that comes after `step`; empty if they are the same.
std::string_view segment_below(std::string_view step, std::string_view folder) {
  const auto rest = folder.substr(std::min(step.size() + 1, folder.size()));
  return rest.substr(0, rest.find('/'));
}

}  // namespace

bool is_test_folder(std::string_view name) {
  return text::is_one_of(name, {"test", "tests", "__tests__", "spec", "e2e"});
}

IncidentalFolders::Hint IncidentalFolders::hint_of(std::string_view name) {
  // Tools themselves give these names their meaning.
  if (text::has(name, "{{") ||
      text::is_one_of(name, {"node_modules", "bower_components", "site-packages", "testdata",
                             "__fixtures__", "__testfixtures__", "__mocks__", "__snapshots__",
                             "__brick__", "__template__", "__templates__", "archetype-resources"}))
    return Hint::Reserved;
  const bool is_hidden = name.starts_with('.');
  const std::string plain = text::replace_all(text::lower(name.substr(is_hidden)), "_", "-");
  if (plain.ends_with("-fixtures") ||
      text::is_one_of(plain, {"fixture", "fixtures", "testfixtures", "test-data"}))
    return Hint::Fixtures;
  if (text::is_one_of(plain, {"template", "templates", "-templates"})) return Hint::Templates;
  if (text::is_one_of(plain,
                      {"vendor", "vendored", "-vendor", "third-party", "thirdparty", "3rdparty"}))
    return Hint::Vendor;
  return is_hidden ? Hint::Hidden : Hint::None;
}

bool IncidentalFolders::has(std::string_view folder) const {
  const auto is_plain = [](std::string_view name) { return hint_of(name) == Hint::None; };
  if (std::ranges::all_of(text::split(folder, '/'), is_plain)) return false;
  const std::lock_guard lock(mutex_);
  auto known = verdicts_.find(folder);
  if (known == verdicts_.end()) known = verdicts_.emplace(folder, judge(folder)).first;
  return known->second;
}

bool IncidentalFolders::judge(std::string_view folder) const {
  // A package's subfolders go with it.
  const auto package = packages_.at(folder) ? folder : package_above(folder);
  for (auto step = folder; !step.empty(); step = path::parent(step)) {
    const Hint hint = hint_of(path::name(step));
    if (hint != Hint::None && confirms(hint, step, path::within(package, step) ? package : folder))
      return true;
  }
  return false;
}

// `step` is the folder with the telling name, at or above `folder`.
bool IncidentalFolders::confirms(Hint hint, std::string_view step, std::string_view folder) const {
  if (hint == Hint::Reserved) return true;
  const auto parent = path::parent(step);
  const bool is_among_tests = lies_in_test_folder(step);
  // As `services/vendor` is: a package beside others, and no part of one.
  const bool is_a_sibling = !path::name(step).starts_with('.') && packages_.at(step) &&
                            package_above(step).empty() && !packages_.at(parent) &&
                            !is_test_folder(path::name(parent));
  if (is_a_sibling) return false;
  if (is_among_tests || !has_own_tests(folder, hint == Hint::Hidden)) return true;
  if (is_unfilled(step, folder)) return true;
  if (hint == Hint::Vendor) return is_from_elsewhere(step, folder);
  if (hint == Hint::Hidden) return is_from_elsewhere(folder, folder) && step != ".github";
  return is_named_by_owner(hint, step, folder);
}

bool IncidentalFolders::has_own_tests(std::string_view folder, bool is_hidden) const {
  static const Pattern inline_test(R"(#\[(?:\w+::)?test\b)");
  static const Pattern test_script(R"re("test"\s*:\s*"(\w+))re");
  bool has_source = false;
  for (const FileEntry* file : tree_.under(folder)) {
    const std::string inside = path::relative(file->path, folder);
    if (text::has(inside, "node_modules/") || !is_program_source(inside)) continue;
    has_source = true;
    if (kind_of_test_file(inside) || lies_in_test_folder(inside)) return true;
    if (inside.ends_with(".rs") && inline_test.found_in(read_source(tree_, *file).value_or("")))
      return true;
  }
  if (!is_hidden || !has_source) return false;
  const std::string manifest = text_or_empty(tree_, path::join(folder, "package.json"));
  const auto script = test_script.first(manifest);
  return script && (*script)[1] != "echo";
}

bool IncidentalFolders::is_unfilled(std::string_view step, std::string_view folder) const {
  static const Pattern generators_file(
      R"((?:^|/)(?:cookiecutter\.json|copier\.ya?ml|cargo-generate\.toml|_(?:gitignore|package\.json))"
      R"(|gitignore|\.template\.config/.*)$|\{\{|__[a-z]\w*__\.(?:[^p]|p[^y]))");
  static const Pattern placeholder(
      R"((?im)^\W*(?:name|module|artifactId|rootProject\.name)\W[^\n]*(?:\{\{|<%|__\w+__|\$\{|%\w+%|~\w+~))"
      R"(|"name"\s*:\s*"[^"]*(?:\{\{|<%|__\w+__|\$\{|%\w+%|~\w+~))");
  for (const FileEntry* file : tree_.under(folder)) {
    if (generators_file.found_in(path::relative(file->path, folder))) return true;
  }
  for (const auto* name : {"package.json", "Cargo.toml", "pyproject.toml", "setup.py", "go.mod",
                           "pubspec.yaml", "composer.json", "settings.gradle"}) {
    if (placeholder.found_in(text_or_empty(tree_, path::join(folder, name)))) return true;
  }
  for (auto above = path::parent(folder); path::within(above, step); above = path::parent(above)) {
    for (const auto* name : {"cookiecutter.json", "copier.yml", "copier.yaml", "template.yaml"}) {
      if (tree_.has_file(path::join(above, name))) return true;
    }
  }
  return false;
}

// Vendoring tools leave a record, and copied code comes with its own licence.
bool IncidentalFolders::is_from_elsewhere(std::string_view step, std::string_view folder) const {
  static const Pattern licence(R"((?i)^(?:(?:un)?licen[cs]e|copying|copyright)(?:[-._].*)?$)");
  static const Pattern record(
      R"(^(?:\.cargo-checksum\.json|modules\.txt|autoload\.php|vendor\.txt|README\.chromium)"
      R"(|METADATA|PKG-INFO|\.gitrepo|pyvenv\.cfg)$)");
  const auto top = step == folder ? folder : step;
  for (const FileEntry* file : tree_.under(top)) {
    if (!path::within(folder, path::parent(file->path))) continue;
    const auto name = path::name(file->path);
    if (record.found_in(name)) return true;
    const FileEntry* ours = tree_.find(name);
    if (hint_of(path::name(step)) == Hint::Vendor && licence.found_in(name) &&
        (ours == nullptr || ours->id != file->id))
      return true;
  }
  static const Pattern marked(
      R"((?m)^/?(\S+?)(?:/\*\*?)*/?\s.*\blinguist-vendored(?:=true)?(?:\s|$))");
  static const Pattern submodule(R"((?m)^\s*path\s*=\s*(.*\S))");
  const auto lists = [&](const char* file, const Pattern& entry) {
    const std::string content = text_or_empty(tree_, file);
    return std::ranges::any_of(entry.all(content),
                               [&](const auto& match) { return path::within(folder, match[1]); });
  };
  return lists(".gitattributes", marked) || lists(".gitmodules", submodule);
}

bool IncidentalFolders::is_named_by_owner(Hint hint, std::string_view step,
                                          std::string_view folder) const {
  const Mentions& named = mentions_of(step, package_above(step), hint == Hint::Fixtures);
  return step == folder ? !named.empty()
                        : contains(named, "") || contains(named, segment_below(step, folder));
}

// Reads the scope's sources, but for those in the folder itself. An import uses code as code, so it
// is no mention. Other packages' sources count only if they are tests and reach out of their
// package.
const IncidentalFolders::Mentions& IncidentalFolders::mentions_of(std::string_view step,
                                                                  std::string_view scope,
                                                                  bool tests_only) const {
  static const Pattern import(
      R"(^\s*(?:import|export|from|use|\} from)\b|\brequire\(|^\s*(?://|#|\*))");
  const auto [known, is_new] = mentions_.try_emplace({std::string(step), std::string(scope)});
  if (!is_new) return known->second;
  const auto name = path::name(step);
  const Pattern mention(
      fmt::format(R"(["'`/]{}(?:/?["'`]|/[$*{{%#]|/([\w.@-]+)))", as_literal(name)));
  for (const FileEntry* file : tree_.under(scope)) {
    if (path::within(file->path, step) || !is_program_source(file->path)) continue;
    const bool is_test = kind_of_test_file(file->path) || lies_in_test_folder(file->path);
    const bool is_owners = package_above(file->path) == package_above(step);
    if (!is_test && (tests_only || !is_owners)) continue;
    const std::string source = read_source(tree_, *file).value_or("");
    if (!text::has(source, name)) continue;
    for (const auto line : text::lines(source)) {
      if (!text::has(line, name) || import.found_in(line)) continue;
      if (!is_owners && !text::has(line, "..")) continue;
      for (const auto& match : mention.all(line)) known->second.emplace_back(match[1]);
    }
  }
  sort_unique(known->second);
  return known->second;
}

bool IncidentalFolders::is_data_of_tests_around(std::string_view folder) const {
  auto tests = path::parent(folder);
  while (!tests.empty() && !is_test_folder(path::name(tests))) tests = path::parent(tests);
  const std::lock_guard lock(mutex_);
  for (auto step = folder; !tests.empty() && step != tests; step = path::parent(step)) {
    // Such names are those of suites, and tests use the words for many things.
    if (is_test_folder(path::name(step)) ||
        text::is_one_of(path::name(step), {"integration", "unit", "smoke", "functional", "system"}))
      continue;
    const Mentions& named = mentions_of(step, tests, true);
    if (step == folder ? contains(named, "")
                       : contains(named, "") || contains(named, segment_below(step, folder)))
      return true;
  }
  return false;
}

// The root if there is none.
std::string_view IncidentalFolders::package_above(std::string_view place) const {
  auto folder = path::parent(place);
  while (!folder.empty() && !packages_.at(folder)) folder = path::parent(folder);
  return folder;
}

}  // namespace testwake::tools
