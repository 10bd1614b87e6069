#include "installs.hpp"

#include "testwake/base/files.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::python::tox {
namespace {

void add_strings(const Node& list, Strings& found) {
  std::ranges::copy(list.strings(), std::back_inserter(found));
}

// Whether its tests can import it from its own folder, and pyproject.toml names all that it needs.
bool works_uninstalled(const FileTree& tree, const Distribution& package) {
  static const Pattern computed(R"(_require|entry_points|ext_modules|package_dir|scm)");
  const Node& project = package.pyproject["project"];
  const auto has = [&](std::string_view name) {
    return computed.found_in(text_or_empty(tree, path::join(package.path, name)));
  };
  return (package.sets_python_path || !tree.has_folder(path::join(package.path, "src"))) &&
         !project.has("dynamic") && !project.has("entry-points") && !project.has("scripts") &&
         !package.tool("poetry").is_map() && !has("setup.py") && !has("setup.cfg");
}

// A package's requirement of a path gives a copy, as does a source that is not editable.
void add_dependencies(const FileTree& tree, const Distribution& package, Installs& installs) {
  for (const auto& requirement : package.requirements.all()) {
    if (package.requirements.is_from_a_file(requirement)) continue;
    const auto is_other = [&](const RepoPath& place) {
      return !path::within(place, package.path) && !path::within(package.path, place) &&
             tree.has_folder(place);
    };
    const bool is_in_script = requirement.origin.file.ends_with("setup.py");
    if (package.path_sources.contains(requirement.name) ||
        (is_in_script ? std::ranges::any_of(requirement.places, is_other)
                      : !requirement.places.empty())) {
      installs.has_copies = true;
    }
  }
}

}  // namespace

Installs Installs::of(const FileTree& tree, const Distribution& package,
                      const TestEnvironment& environment) {
  const Requirements requirements = environment.read_requirements(tree);
  Installs made{.files = requirements.files()};
  for (const auto& requirement : requirements.all()) {
    if (requirement.places.empty() && !requirement.name.empty())
      made.published.push_back(requirement.written);
    for (const auto& place : requirement.places) {
      made.has_copies = made.has_copies || !requirement.is_editable;
      made.needs_own_environment = made.needs_own_environment || place != package.path;
      if (tree.has_file(place)) continue;
      made.local.push_back(place);
      made.editable.push_back(place);
      add_dependencies(tree, Distribution::read(tree, place), made);
    }
  }
  made.to_be_installed = made.local;
  for (const auto& group : environment.groups)
    add_strings(package.pyproject["dependency-groups"][group], made.published);
  if (environment.installs_package && package.is_declared) {
    const Node& project = package.pyproject["project"];
    add_strings(project["dependencies"], made.published);
    for (const auto& extra : environment.extras)
      add_strings(project["optional-dependencies"][extra], made.published);
    add_dependencies(tree, package, made);
    made.local.push_back(package.path);
    if (!works_uninstalled(tree, package)) made.to_be_installed.push_back(package.path);
  }
  // What it cannot see into may hold a copy.
  for (const auto& line : environment.requirements)
    made.has_copies = made.has_copies || text::has(line, "{");
  made.needs_own_environment = made.needs_own_environment || made.has_copies ||
                               environment.has_own_python || environment.uses_external ||
                               std::ranges::any_of(environment.steps, std::mem_fn(&Step::installs));
  return made;
}

bool Installs::may_be_stale(const Config& config, const std::string& name,
                            process::ShellRun& run) const {
  if (has_copies) {
    run.environment.set("UV_NO_CACHE", "1");
    return true;
  }
  if (editable.empty()) return false;
  // An editable install holds a copy of the package's entry points and requirements.
  const bool is_elsewhere = config.is_set("tox", "work_dir") ||
                            config.is_set("tox", "toxworkdir") || config.find(name, "env_dir") ||
                            run.environment.is_on("TOX_WORK_DIR");
  if (is_elsewhere) return true;
  const auto made = files::stamp(path::join(run.folder, ".tox/" + name + "/pyvenv.cfg"));
  if (!made) return false;
  for (const auto& folder : editable) {
    const std::string home = path::join(run.folder, path::relative(folder, config.folder));
    for (const auto* manifest : {"pyproject.toml", "setup.cfg", "setup.py"}) {
      const auto stamp = files::stamp(path::join(home, manifest));
      if (stamp && stamp->changed_ns >= made->modified_ns) return true;
    }
  }
  return false;
}

}  // namespace testwake::tools::python::tox
