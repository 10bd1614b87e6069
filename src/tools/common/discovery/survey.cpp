#include "survey.hpp"

#include "testwake/base/text.hpp"

namespace testwake::tools {
namespace {

bool never_holds_projects(std::string_view name) {
  return name.starts_with('.') || text::has(name, "{{") ||
         text::is_one_of(name, {"node_modules", "bower_components", "site-packages", "testdata",
                                "__fixtures__", "__testfixtures__", "__mocks__", "__snapshots__",
                                "__brick__", "__template__", "__templates__"});
}

// A real project may have one of these names too, such as `services/vendor`.
bool suggests_third_party_content(std::string_view name) {
  const std::string plain = text::replace_all(text::lower(name), "_", "-");
  return plain.ends_with("-fixtures") ||
         text::is_one_of(plain, {"fixture", "fixtures", "testfixtures", "test-data", "template",
                                 "templates", "-templates", "vendor", "vendored", "-vendor",
                                 "third-party", "thirdparty", "3rdparty"});
}

bool is_test_folder(std::string_view name) {
  return text::is_one_of(name, {"test", "tests", "__tests__", "spec", "e2e"});
}

}  // namespace

Survey::Survey(const FileTree& tree, const std::vector<std::string_view>& marker_names)
    : tree_(tree) {
  std::vector<std::string_view> by_extension;
  for (const auto name : marker_names) {
    markers_.try_emplace(name);
    if (name.starts_with('*')) by_extension.push_back(name);
  }
  for (const auto& file : tree.files()) {
    auto name = path::name(file.path);
    for (const auto pattern : by_extension) {
      if (name.ends_with(pattern.substr(1))) name = pattern;
    }
    const auto marker = markers_.find(name);
    if (marker == markers_.end() || path::leaves_root(file.path)) continue;
    marker->second.push_back(&file);
    marked_.add(path::parent(file.path));
  }
}

std::vector<RepoPath> Survey::folders_with(std::initializer_list<std::string_view> markers) const {
  std::vector<RepoPath> folders;
  for (const auto marker : markers) {
    for (const auto* file : named(marker)) folders.emplace_back(path::parent(file->path));
  }
  sort_unique(folders);
  return folders;
}

bool Survey::has(std::string_view folder, std::string_view file) const {
  return tree_.has_file(path::join(folder, file));
}

std::vector<Files> Survey::files_by_folder(const FolderIndex& folders,
                                           bool (*wanted)(std::string_view)) const {
  std::vector<Files> found(folders.size());
  if (found.empty()) return found;
  for (const auto& file : tree_.files()) {
    if (!wanted(file.path) || path::leaves_root(file.path)) continue;
    if (const auto owner = folders.above(file.path)) found[*owner].push_back(&file);
  }
  return found;
}

bool Survey::is_incidental(std::string_view folder) const {
  for (auto step = folder; !step.empty(); step = path::parent(step)) {
    const auto name = path::name(step);
    if (never_holds_projects(name)) return true;
    if (!suggests_third_party_content(name)) continue;
    const auto parent = path::parent(step);
    const bool is_a_package = marked_.at(step).has_value();
    const bool inside_a_package = marked_.nearest(parent) != marked_.at("") || marked_.at(parent);
    if (!is_a_package || inside_a_package || is_test_folder(path::name(parent))) return true;
  }
  return false;
}

bool Survey::is_among_tests(std::string_view folder) const {
  const auto steps = path::ancestors(folder);
  return std::any_of(steps.begin(), steps.end(), [&](std::string_view step) {
    return is_test_folder(path::name(step)) && marked_.above(step);
  });
}

bool Survey::stands_alone(std::string_view folder, bool has_tests) const {
  return !is_incidental(folder) && (has_tests || !is_among_tests(folder));
}

}  // namespace testwake::tools
