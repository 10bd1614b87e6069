#include "survey.hpp"

#include "incidental.hpp"
#include "testwake/base/text.hpp"

namespace testwake::tools {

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
  incidental_ = std::make_shared<IncidentalFolders>(tree, marked_);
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

bool Survey::is_incidental(std::string_view folder) const { return incidental_->has(folder); }

bool Survey::is_among_tests(std::string_view folder) const {
  const auto steps = path::ancestors(folder);
  return std::any_of(steps.begin(), steps.end(), [&](std::string_view step) {
    return is_test_folder(path::name(step)) && marked_.above(step);
  });
}

bool Survey::stands_alone(std::string_view folder, bool has_tests) const {
  if (is_incidental(folder)) return false;
  return !is_among_tests(folder) || (has_tests && !incidental_->is_data_of_tests_around(folder));
}

}  // namespace testwake::tools
