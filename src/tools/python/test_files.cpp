#include "test_files.hpp"

#include "../common/discovery/incidental.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/tools/test_files.hpp"

namespace testwake::tools::python {
namespace {

// The outermost folder of tests around the file, else the outermost package, else its folder.
std::string_view folder_of_tests(const FileTree& tree, std::string_view file) {
  std::string_view found = path::parent(file);
  for (const auto folder : path::ancestors(file)) {
    if (is_test_folder(path::name(folder))) found = folder;
  }
  while (!found.empty() && !path::parent(found).empty() &&
         tree.has_file(path::join(path::parent(found), "__init__.py"))) {
    found = path::parent(found);
  }
  return found;
}

bool has_module(const FileTree& tree, std::string_view folder, std::string_view name) {
  const RepoPath place = path::join(folder, name);
  const auto is_source = [](const FileEntry* file) { return file->path.ends_with(".py"); };
  return tree.has_file(place + ".py") || std::ranges::any_of(tree.under(place), is_source);
}

// The outermost folder from `home` up that has a conftest.py, or a module that the file imports and
// would not find otherwise.
std::string_view start_for(const FileTree& tree, const FileEntry& file, std::string_view home) {
  static const Pattern import(R"((?m)^\s*(?:from|import) +(\w+))");
  const auto top = file.path.substr(0, file.path.find('/'));
  const std::string source = read_source(tree, file).value_or("");
  const auto imports = import.all(source);
  std::string_view start = home;
  for (const auto folder : path::ancestors(home)) {
    const auto is_there = [&](const Pattern::Match& match) {
      if (folder.empty() && match[1] == top) return true;
      return has_module(tree, folder, match[1]) && !has_module(tree, start, match[1]) &&
             !has_module(tree, path::parent(file.path), match[1]);
    };
    if (tree.has_file(path::join(folder, "conftest.py")) || std::ranges::any_of(imports, is_there))
      start = folder;
  }
  return start;
}

}  // namespace

bool has_pytest_name(std::string_view file) {
  return file.ends_with("_test.py") || path::name(file).starts_with("test_");
}

bool has_rare_name(std::string_view file) {
  if (path::name(file) == "__init__.py") return is_test_folder(path::name(path::parent(file)));
  return file.ends_with("_tests.py") && !path::name(file).starts_with("test");
}

TestStyle TestStyle::of(const FileTree& tree, const FileEntry& file) {
  static const Pattern test_case(R"((?m)^class \w+\([^)]*TestCase\b|^def load_tests\b)");
  static const Pattern loader(R"((?m)^def load_tests\b)");
  static const Pattern derived(R"((?m)^class \w+\(\s*(?:[^o\s)]|o[^b]))");
  static const Pattern method(R"((?m)^\s+(?:async )?def test)");
  static const Pattern plain(R"((?m)^(?:async )?def test|^class Test\w*(?:\((?:object)?\))?:)");
  const std::string source = read_source(tree, file).value_or("");
  return {test_case.found_in(source) || (derived.found_in(source) && method.found_in(source)),
          plain.found_in(source), loader.found_in(source)};
}

bool is_test_file(const FileTree& tree, const Distribution& settings, const FileEntry& file) {
  static const Pattern test_case(R"((?ms)^class \w+\([^)]*Test.*^\s+(?:async )?def test)");
  static const Pattern subclass(R"((?m)^class \w+\()");
  const std::string name(path::name(file.path));
  const auto matches = [&](const std::string& pattern) {
    return wildcard_matches(std::string(path::name(pattern)), name);
  };
  if (settings.test_patterns.empty() ? has_pytest_name(file.path)
                                     : std::ranges::any_of(settings.test_patterns, matches)) {
    return true;
  }
  // Django's runner also finds the tests that a class only inherits.
  if (name.starts_with("tests") && file_above(tree, path::parent(file.path), "manage.py") &&
      subclass.found_in(read_source(tree, file).value_or(""))) {
    return true;
  }
  if (name == "tests.py" || has_pytest_name(file.path))
    return TestStyle::of(tree, file).has_tests();
  // Such as tests_views.py. A helper called testing.py has no test of its own.
  return (name.starts_with("test") || has_rare_name(file.path)) &&
         test_case.found_in(read_source(tree, file).value_or(""));
}

bool has_other_tests(const FileTree& tree, const Distribution& settings, const RepoPath& folder,
                     const Files& sources) {
  static const Pattern other_files(R"(--(?:doctest-(?:glob|plus|rst)|nbval|nbmake|markdown-docs))");
  static const Pattern collector(R"(pytest_collect_file)");
  const std::string options = text::join(settings.test_options, " ");
  const bool has_doctests = text::has(options, "--doctest-modules");
  for (const auto* file : sources) {
    if (!has_doctests && path::name(file->path) != "conftest.py") continue;
    const std::string source = read_source(tree, *file).value_or("");
    if ((has_doctests && text::has(source, ">>>")) || collector.found_in(source)) return true;
  }
  if (settings.path != folder || !settings.configures_pytest) return false;
  if (other_files.found_in(options)) return true;
  // pytest takes test*.txt for doctests, and plug-ins add formats such as test*.yml.
  for (const auto& start : settings.test_paths.empty() ? Strings{"tests"} : settings.test_paths) {
    const RepoPath place = path::join(folder, start);
    const auto is_named = [](const FileEntry* file) {
      const auto name = path::name(file->path);
      return name.starts_with("test") && !name.ends_with(".py") && !text::has(name, "requirements");
    };
    if (tree.has_file(place) || std::ranges::any_of(tree.under(place), is_named)) return true;
  }
  return false;
}

std::vector<LooseTests> loose_tests(const Survey& survey, const FolderIndex& packages) {
  const FileTree& tree = survey.tree();
  if (packages.at("")) return {};
  const Distribution no_settings{"", {}, {tree, ""}};
  std::map<RepoPath, LooseTests> by_folder;
  for (const auto& file : tree.files()) {
    if (!file.path.ends_with(".py") || !text::has(path::name(file.path), "test") ||
        path::leaves_root(file.path) || packages.above(file.path) || is_among_samples(file.path) ||
        survey.is_incidental(path::parent(file.path)) || !is_test_file(tree, no_settings, file) ||
        !TestStyle::of(tree, file).has_tests()) {
      continue;
    }
    const auto folder = folder_of_tests(tree, file.path);
    const bool is_part = is_test_folder(path::name(folder)) || survey.has(folder, "__init__.py");
    const LooseTests tests{RepoPath(folder), RepoPath(is_part ? path::parent(folder) : folder),
                           RepoPath(file.path)};
    LooseTests& known = by_folder.try_emplace(tests.folder, tests).first->second;
    known.home = RepoPath(start_for(tree, file, known.home));
  }
  std::vector<LooseTests> found;
  found.reserve(by_folder.size());
  for (auto& [folder, tests] : by_folder) found.push_back(std::move(tests));
  return found;
}

}  // namespace testwake::tools::python
