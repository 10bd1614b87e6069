// Requirements that the Python of a project's command lacks.
#include <set>

#include "distribution.hpp"
#include "parts.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::python {
namespace {

std::set<std::string> distributions_in(const Strings& folders) {
  static const Pattern record(R"(^([^-]+)(?:-.*)?\.(?:dist-info|egg-info|egg-link)$)");
  static const Pattern separators("[-_.]+");
  std::set<std::string> names;
  for (const auto& folder : folders) {
    for (const auto& name : files::names_in(folder)) {
      if (const auto match = record.first(name))
        names.insert(separators.replace(text::lower((*match)[1]), "-"));
    }
  }
  return names;
}

// Those of the package itself and of its tests, and not those of its documentation or its build.
std::vector<RepoPath> requirements_files_of(const FileTree& tree, const RepoPath& folder) {
  std::vector<RepoPath> found;
  for (const auto* name : {"requirements.txt", "requirements-test.txt", "requirements_test.txt",
                           "test-requirements.txt", "requirements-dev.txt", "dev-requirements.txt",
                           "requirements/test.txt", "tests/requirements.txt"}) {
    if (RepoPath file = path::join(folder, name); tree.has_file(file))
      found.push_back(std::move(file));
  }
  return found;
}

}  // namespace

std::optional<Uninstalled> uninstalled(const Disk& disk, const Project& project,
                                       const Strings& package_folders) {
  static const Pattern installs_itself(R"(\b(?:uv|hatch|tox|nox|pdm|pipenv|pixi|make)\b)");
  const std::string line = one_line(project.tests, project.path);
  if (package_folders.empty() || installs_itself.found_in(line)) return std::nullopt;
  const std::set<std::string> installed = distributions_in(package_folders);
  Uninstalled missing{.command = {"python3 -m pip install", project.path}};
  // One with a marker may not be for this machine.
  const auto lacks = [&](const Requirement& each) {
    const bool is_missing = !each.name.empty() && each.places.empty() &&
                            !text::has(each.written, ";") && !installed.contains(each.name);
    if (is_missing) missing.packages.push_back(each.name);
    return is_missing;
  };
  for (const auto& file : requirements_files_of(disk.tree, project.path)) {
    Requirements listed(disk.tree, project.path);
    std::string problem;
    listed.add_file(file, problem);
    if (std::ranges::count_if(listed.all(), lacks) > 0)
      missing.command.line.append(" -r ").append(shell::quote(path::relative(file, project.path)));
  }
  const Distribution package = Distribution::read(disk.tree, project.path);
  Requirements own(disk.tree, project.path);
  for (const auto& written : package.pyproject["project"]["dependencies"].strings())
    own.add(written, {});
  for (const auto& each : package.pyproject["tool"]["poetry"]["dependencies"].items()) {
    if (each.is_string() && each.key() != "python") own.add(each.key(), {});
  }
  if (std::ranges::count_if(own.all(), lacks) > 0) missing.command.line += " -e .";
  if (text::has(line, "pytest") && !contains(missing.packages, "pytest") &&
      lacks({.name = "pytest"}))
    missing.command.line += " pytest";
  if (text::has(line, "poetry run")) missing.command.line = "poetry install";
  return missing;
}

}  // namespace testwake::tools::python
