#include "collection.hpp"

#include "test_files.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::python {
namespace {

// As pytest reads a pattern: against the name, or with a slash in it against the path's end.
bool matches_any(const Strings& patterns, std::string_view place) {
  return std::any_of(patterns.begin(), patterns.end(), [&](const std::string& pattern) {
    return text::has(pattern, "/") ? wildcard_matches("*/" + pattern, "/" + std::string(place))
                                   : wildcard_matches(pattern, std::string(path::name(place)));
  });
}

bool matches_whole(const Strings& patterns, std::string_view place) {
  return std::any_of(patterns.begin(), patterns.end(), [&](const std::string& pattern) {
    return wildcard_matches(pattern, std::string(place));
  });
}

Strings values_of(const Strings& options, const std::string& name, const RepoPath& folder) {
  Strings values;
  for (size_t at = 0; at < options.size(); ++at) {
    if (options[at] == name && at + 1 < options.size()) {
      values.push_back(path::join(folder, options[at + 1]));
    } else if (options[at].starts_with(name + "=")) {
      values.push_back(path::join(folder, options[at].substr(name.size() + 1)));
    }
  }
  return values;
}

}  // namespace

Collection::Collection(const FileTree& tree, const Distribution& settings, RepoPath folder,
                       const Strings& starts, const Strings& options)
    : tree_(tree),
      settings_(settings),
      folder_(std::move(folder)),
      ignored_paths_(values_of(options, "--ignore", folder_)),
      ignored_globs_(values_of(options, "--ignore-glob", folder_)) {
  for (const auto& start : starts) {
    written_starts_.push_back(path::join("", start));
    starts_.emplace_back(written_starts_.back(), Glob::Braces::Literal);
  }
}

const Collection::Conftest& Collection::conftest_in(std::string_view folder) {
  static const Pattern list(
      R"re((?m)^collect_ignore(_glob)? *= *\[((?:\s*(?:"[^"\n\\]*"|'[^'\n\\]*')\s*,?)*)\s*\] *$)re");
  static const Pattern item(R"re("([^"]*)"|'([^']*)')re");
  static const Pattern computed(R"(collect_ignore|pytest_ignore_collect|pytest_collect_directory)");
  const auto [known, is_new] = conftests_.try_emplace(std::string(folder));
  Conftest& conftest = known->second;
  if (!is_new) return conftest;
  std::string problem;
  const std::string source =
      text::replace_all(read_text(tree_, path::join(folder, "conftest.py"), problem), "\r", "");
  conftest.collects_files = text::has(source, "pytest_collect_file");
  conftest.is_computed = !problem.empty() || computed.found_in(list.replace(source, ""));
  for (const auto& match : list.all(source)) {
    Strings& places = (match[1].empty() ? conftest.paths : conftest.globs).emplace();
    for (const auto& each : item.all(match[2])) {
      places.push_back(path::join(folder, each[1].empty() ? each[2] : each[1]));
    }
  }
  return conftest;
}

bool Collection::has_test_name(std::string_view file) const {
  if (!file.ends_with(".py")) return false;
  return settings_.test_patterns.empty() ? has_pytest_name(file)
                                         : matches_any(settings_.test_patterns, file);
}

bool Collection::is_skipped_folder(std::string_view folder) const {
  static const Strings usual{"*.egg", ".*",           "_darcs", "build", "CVS",
                             "dist",  "node_modules", "venv",   "{arch}"};
  return matches_any(settings_.skipped_folders ? *settings_.skipped_folders : usual, folder);
}

// Of each list, only the nearest counts.
bool Collection::is_ignored(std::string_view place) {
  if (contains(ignored_paths_, place) || matches_whole(ignored_globs_, place)) return true;
  const Strings* paths = nullptr;
  const Strings* globs = nullptr;
  for (const auto folder : path::ancestors(place)) {
    if (!path::within(folder, folder_)) break;
    const Conftest& conftest = conftest_in(folder);
    if (conftest.is_computed) break;
    if (paths == nullptr && conftest.paths) paths = &*conftest.paths;
    if (globs == nullptr && conftest.globs) globs = &*conftest.globs;
  }
  return (paths != nullptr && contains(*paths, place)) ||
         (globs != nullptr && matches_whole(*globs, place));
}

std::optional<std::string_view> Collection::start_of(std::string_view file) {
  const auto is_start = [&](std::string_view place) {
    const std::string way = path::relative(place, folder_);
    if (way.empty()) {
      return starts_.empty() || contains(written_starts_, "");
    }
    return std::any_of(starts_.begin(), starts_.end(),
                       [&](const Glob& start) { return start.matches(way); });
  };
  if (file.ends_with(".py") && is_start(file)) return file;
  if (!has_test_name(file) || is_ignored(file)) return std::nullopt;
  for (const auto folder : path::ancestors(file)) {
    if (is_start(folder)) return folder;
    if (folder == folder_ || is_skipped_folder(folder) || is_ignored(folder)) break;
  }
  return std::nullopt;
}

bool Collection::is_in_doubt(std::string_view place, std::string_view start) {
  const auto folders = path::ancestors(place);
  return place != start && std::any_of(folders.begin(), folders.end(), [&](auto folder) {
           return path::within(folder, folder_) && conftest_in(folder).is_computed;
         });
}

bool Collection::collects_other_files() {
  for (const auto* file : tree_.named("conftest.py")) {
    const auto folder = path::parent(file->path);
    if (path::within(folder, folder_) && conftest_in(folder).collects_files) return true;
  }
  return std::any_of(written_starts_.begin(), written_starts_.end(), [&](const auto& start) {
    return !start.ends_with(".py") && tree_.has_file(path::join(folder_, start));
  });
}

}  // namespace testwake::tools::python
