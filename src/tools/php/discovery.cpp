// Composer's packages, and folders that only have PHPUnit's settings.
#include "../common/discovery/links.hpp"
#include "namespaces.hpp"
#include "parts.hpp"
#include "root_run.hpp"
#include "testwake/base/parallel.hpp"

namespace testwake::tools::php {
namespace {

class Discovery {
 public:
  explicit Discovery(const Survey& survey) : survey_(survey), tree_(survey.tree()) {}

  std::vector<Package> run() && {
    read_folders();
    find_tests();
    packages_.resize(folders_.size());
    for (const auto& folder : folders_) {
      if (!survey_.is_incidental(folder.composer.folder)) add_names(folder.composer);
    }
    parallel_for(folders_.size(), [&](size_t at) { describe(at); });
    for (size_t at = 0; at < folders_.size(); ++at) {
      if (packages_[at].is_project) narrow_root_run(tree_, at, folders_, packages_);
    }
    return std::move(packages_);
  }

 private:
  void read_folders() {
    const auto paths = survey_.folders_with(
        {"composer.json", kPhpunitFiles[0], kPhpunitFiles[1], kPhpunitFiles[2]});
    folders_.resize(paths.size());
    parallel_for(paths.size(), [&](size_t at) {
      folders_[at] = {Composer::read(tree_, paths[at]), PhpunitConfig::read(tree_, paths[at])};
    });
    for (const auto& folder : paths) index_.add(folder);
  }

  void find_tests() {
    sources_ = survey_.files_by_folder(index_, [](std::string_view file) {
      return file.ends_with(".php") || file.ends_with(".phpt");
    });
    parallel_for(folders_.size(), [&](size_t at) {
      Folder& folder = folders_[at];
      const bool is_incidental = survey_.is_incidental(folder.composer.folder);
      for (const auto* file : sources_[at]) {
        const std::string way = text::lower(path::relative(file->path, folder.composer.folder));
        const bool is_named = file->path.ends_with("Test.php") || file->path.ends_with(".phpt") ||
                              folder.config.start_of(file->path);
        const bool is_among_tests =
            text::is_one_of(way.substr(0, way.find('/')), {"test", "tests", "spec"});
        if ((!is_named && !is_among_tests) ||
            (!is_incidental && survey_.is_incidental(path::parent(file->path)))) {
          continue;
        }
        if (is_named) folder.tests.push_back(file);
        folder.has_other_tests = folder.has_other_tests || !is_named;
      }
    });
  }

  void add_names(const Composer& composer) {
    namespaces_.add(tree_, composer, index_, folders_);
    names_.add(text::lower(composer.manifest["name"].text()), composer.folder);
    // A monorepo's root replaces its members, which their own folders answer for.
    if (composer.folder.empty()) return;
    for (const auto* key : {"replace", "provide"}) {
      for (const auto& other : composer.manifest[key].items())
        names_.add(text::lower(other.key()), composer.folder);
    }
  }

  void describe(size_t at) {
    const Folder& folder = folders_[at];
    const Manifest& manifest = folder.composer.manifest;
    Package& package = packages_[at];
    package = {.path = folder.composer.folder,
               .name = manifest["name"].text(),
               .manifest = manifest.exists ? manifest.file : folder.config.file,
               .problem = manifest.problem};
    keep_first(package.problem, folder.config.problem);
    std::vector<const Folder*> outer;
    for (const size_t each : index_.all_above(package.path)) outer.push_back(&folders_[each]);
    // Without a command it gets the default, in which Composer judges the manifest.
    if (manifest.problem.empty()) add_tests(tree_, folder, outer, package);
    const bool has_tests = package.test || package.has_test_files || !package.problem.empty();
    // Many a JavaScript repository has a composer.json just to be installable.
    package.is_project = survey_.stands_alone(package.path, !folder.tests.empty()) &&
                         (has_tests || (manifest.exists && !package.path.empty()));
    for (const auto& program : manifest["bin"].strings())
      package.programs.emplace_back(path::name(program));
    link_requirements(folder.composer, package);
    link_autoloaded(manifest, package);
    if (outer.empty() || !package.is_project) return;
    namespaces_.link(tree_, sources_[at], folder, package);
    for (const Folder* each : outer) link_unnamed(tree_, each->composer, package);
  }

  void link_requirements(const Composer& composer, Package& package) const {
    const Manifest& manifest = composer.manifest;
    // A sibling may also be linked in by a root's install or by a script, so its name is enough.
    for (const std::string_view key : {"require", "require-dev"}) {
      for (const auto& wanted : manifest[key].items())
        names_.link(package, text::lower(wanted.key()), manifest.origin(wanted), key != "require");
    }
    for (const Node* repository : composer.path_repositories()) {
      // Each run first renews the copies in the vendor folder.
      if ((*repository)["options"]["symlink"].is_false())
        package.locks.push_back(path::join(package.path, composer.vendor_folder()));
      const auto pattern = tree_.resolve(package.path, (*repository)["url"].text());
      if (!pattern) continue;
      const std::string real = tree_.follow_links(*pattern).value_or(*pattern);
      // Those that are in no index of names: fixtures, and what lies outside the workspace.
      if (path::leaves_root(real) && !Glob::has_wildcard(real))
        link_path(package, tree_, "", real, manifest.origin(*repository));
      for (const auto& other : folders_) {
        const RepoPath& place = other.composer.folder;
        if (wildcard_matches(real, place) && survey_.is_incidental(place))
          link_path(package, tree_, "", place, manifest.origin(*repository));
      }
    }
  }

  void link_autoloaded(const Manifest& manifest, Package& package) const {
    for (const std::string_view key : {"autoload", "autoload-dev"}) {
      for (const auto& kind : manifest[key].items()) {
        if (kind.key() == "exclude-from-classmap") continue;
        for (const auto& entry : kind.items()) {
          for (const auto& written : entry.strings()) {
            const auto place = tree_.resolve(package.path, written);
            if (!place || path::within(*place, package.path)) continue;
            if (Glob::has_wildcard(*place)) {
              link_outside(package, tree_, *place, manifest.origin(entry));
            } else {
              link_path(package, tree_, "", *place, manifest.origin(entry), key != "autoload");
            }
          }
        }
      }
    }
  }

  const Survey& survey_;
  const FileTree& tree_;
  std::vector<Folder> folders_;
  FolderIndex index_;
  // Parallel to folders_.
  std::vector<Files> sources_;
  NameIndex names_;
  Namespaces namespaces_;
  std::vector<Package> packages_;
};

std::string default_test(const FileTree& tree, const RepoPath& folder) {
  const Composer composer = Composer::read(tree, folder);
  // Composer is the judge of a manifest that cannot be read.
  if (!composer.manifest.problem.empty()) return "composer validate --no-check-publish";
  if (composer.can_run("test")) return composer.script_command("test").line;
  return runner_of(tree, composer) +
         (PhpunitConfig::read(tree, folder).file.empty() ? " tests" : "");
}

}  // namespace

Ecosystem ecosystem() {
  return {.names = {"php", "composer", "phpunit"},
          .markers = {"composer.json", kPhpunitFiles[0], kPhpunitFiles[1], kPhpunitFiles[2]},
          .discover = [](const Survey& survey) { return Discovery(survey).run(); },
          .default_test = default_test,
          .has_scripts = true,
          .test_signs = kTestSigns,
          .split_run = split_run};
}

}  // namespace testwake::tools::php
