// Python packages, uv workspaces, and folders that only have tests.
#include "../common/discovery/links.hpp"
#include "../common/discovery/survey.hpp"
#include "folder.hpp"
#include "parts.hpp"
#include "root_run.hpp"
#include "testwake/base/parallel.hpp"
#include "testwake/formats/spellings.hpp"

namespace testwake::tools::python {
namespace {

constexpr std::array<std::string_view, 10> kMarkers{
    "pyproject.toml", "setup.py",    "setup.cfg",    "Pipfile", "pytest.ini",
    ".pytest.ini",    "pytest.toml", ".pytest.toml", "tox.ini", "tox.toml"};

bool is_requirements_file(std::string_view file) {
  if (!file.ends_with(".txt") && !file.ends_with(".in")) return false;
  return text::has(path::name(file), "requirements") ||
         path::name(path::parent(file)) == "requirements";
}

std::string_view home_of_requirements(std::string_view file) {
  const auto folder = path::parent(file);
  return path::name(folder) == "requirements" ? path::parent(folder) : folder;
}

bool is_locked(const Survey& survey, const RepoPath& folder) {
  return survey.has(folder, "uv.lock") || survey.has(folder, "poetry.lock") ||
         survey.has(folder, "pdm.lock") || survey.has(folder, "Pipfile.lock");
}

class Discovery {
 public:
  explicit Discovery(const Survey& survey) : survey_(survey), tree_(survey.tree()) {}

  std::vector<Package> run() && {
    read_folders();
    drop_parts_of_packages();
    add_loose_tests();
    find_tests();
    drop_idle_folders();
    read_requirements_files();
    packages_.resize(folders_.size());
    for (size_t at = 0; at < folders_.size(); ++at) place(at);
    for (size_t at = 0; at < folders_.size(); ++at) {
      if (folders_[at].is_live && folders_[at].distribution.members.is_given())
        check_uv_workspace(tree_, at, found_);
    }
    parallel_for(folders_.size(), [&](size_t at) { describe(at); });
    assign_tox_suites();
    narrow_roots();
    return std::move(packages_);
  }

 private:
  void read_folders() {
    std::vector<RepoPath> paths;
    for (const auto marker : kMarkers)
      std::ranges::copy(survey_.folders_with({marker}), std::back_inserter(paths));
    for (const auto& file : tree_.files()) {
      if (!is_requirements_file(file.path) || path::leaves_root(file.path)) continue;
      requirements_files_.push_back(&file);
      paths.emplace_back(home_of_requirements(file.path));
    }
    sort_unique(paths);
    folders_.reserve(paths.size());
    for (const auto& folder : paths) folders_.push_back({{folder, {}, {tree_, folder}}});
    parallel_for(paths.size(), [&](size_t at) {
      Folder& folder = folders_[at];
      folder.distribution = Distribution::read(tree_, paths[at]);
      folder.tox = read_tox_suite(tree_, paths[at], folder.distribution.problem);
    });
    index_folders();
  }

  void index_folders() {
    index_ = FolderIndex(folders_, &Folder::path);
    for (size_t at = 0; at < folders_.size(); ++at) {
      Folder& folder = folders_[at];
      const auto outer = index_.above(folder.path());
      folder.settings = outer ? folders_[*outer].settings : std::nullopt;
      if (folder.distribution.configures_pytest) folder.settings = at;
    }
  }

  void add_loose_tests() {
    for (auto& tests : loose_tests(survey_, index_)) {
      folders_.push_back({.distribution = {tests.folder, {}, {tree_, tests.folder}, tests.file},
                          .home = std::move(tests.home)});
    }
    std::ranges::stable_sort(folders_, {}, &Folder::path);
    index_folders();
  }

  // Settings or requirements inside a package, as in `tests/requirements.txt`, are that package's.
  void drop_parts_of_packages() {
    drop([&](const Folder& folder) {
      const auto outer = index_.above(folder.path());
      if (folder.distribution.is_declared || folder.tox || !outer) return false;
      const Distribution& around = folders_[*outer].distribution;
      const auto steps =
          text::split(std::string_view(folder.path()).substr(around.path.size()), '/');
      return contains(steps, "tests") || contains(steps, "test") ||
             (around.is_declared && survey_.has(folder.path(), "__init__.py"));
    });
  }

  void drop_idle_folders() {
    drop([&](const Folder& folder) {
      const bool may_run_members = folder.distribution.configures_pytest;
      return !folder.distribution.is_declared && !folder.has_tests() && !may_run_members &&
             !folder.tox && !folder.distribution.has_pipenv_test;
    });
  }

  void drop(const std::function<bool(const Folder&)>& unwanted) {
    std::vector<bool> dropped(folders_.size());
    std::transform(folders_.begin(), folders_.end(), dropped.begin(), unwanted);
    std::vector<Folder> kept;
    for (size_t at = 0; at < folders_.size(); ++at) {
      if (!dropped[at]) kept.push_back(std::move(folders_[at]));
    }
    folders_ = std::move(kept);
    index_folders();
  }

  void find_tests() {
    const auto sources = survey_.files_by_folder(
        index_, [](std::string_view file) { return file.ends_with(".py"); });
    parallel_for(folders_.size(), [&](size_t at) {
      Folder& folder = folders_[at];
      const bool is_incidental = survey_.is_incidental(folder.path());
      const Distribution& settings = folders_[folder.settings.value_or(at)].distribution;
      for (const auto* file : sources[at]) {
        if (!is_test_file(tree_, settings, *file)) continue;
        // An application may well have a package called `vendor` or `templates`.
        const auto steps = text::split(file->path, '/');
        if (!is_incidental && (contains(steps, "site-packages") ||
                               contains(steps, "node_modules") || contains(steps, "testdata") ||
                               (folder.path().empty() && steps.front().starts_with('.')))) {
          continue;
        }
        folder.tests.push_back(file);
      }
      // Beside a file that it collects by name, pytest runs anyway.
      const auto is_usual = [](const FileEntry* file) { return has_pytest_name(file->path); };
      folder.has_other_tests = std::ranges::none_of(folder.tests, is_usual) &&
                               has_other_tests(tree_, settings, folder.path(), sources[at]);
    });
  }

  void read_requirements_files() {
    std::vector<Files> owned(folders_.size());
    for (const auto* file : requirements_files_) {
      const auto home = home_of_requirements(file->path);
      const auto at = index_.nearest(home);
      if (!at || (home != folders_[*at].path() && survey_.is_incidental(home))) continue;
      owned[*at].push_back(file);
    }
    parallel_for(folders_.size(), [&](size_t at) {
      Distribution& package = folders_[at].distribution;
      for (const auto* file : owned[at]) {
        if (package.marker.empty()) package.marker = file->path;
        package.requirements.add_file(RepoPath(file->path), package.problem);
      }
    });
  }

  // Folders are sorted, so each is placed after those above it.
  void place(size_t at) {
    Folder& folder = folders_[at];
    const bool has_tests = folder.has_tests();
    folder.is_live = survey_.stands_alone(folder.path(), has_tests);
    folder.is_fixture = !folder.is_live;
    for (const size_t outer : index_.all_above(folder.path())) {
      const MemberList& members = folders_[outer].distribution.members;
      if (members.lists(folder.path())) {
        folder.root = outer;
        folder.is_live = folders_[outer].is_live;
        break;
      }
      if (members.is_given() && !folder.distribution.members.is_given() &&
          !is_locked(survey_, folder.path())) {
        // uv treats a package outside the list as a project of its own, so its tests still run.
        folder.is_live = folder.is_live && has_tests && !members.excludes(folder.path());
      }
    }
    if (!folder.is_live) return;
    const std::string name = formats::normalized_python_name(folder.distribution.name);
    everywhere_.add(name, folder.path());
    siblings_[folder.root.value_or(at)].add(name, folder.path());
    if (!has_tests) return;
    for (const size_t outer : index_.all_above(folder.path())) {
      folders_[outer].nested.push_back(folder.path());
      if (folders_[outer].has_tests()) break;
    }
  }

  void describe(size_t at) {
    const Folder& folder = folders_[at];
    const Distribution& own = folder.distribution;
    const size_t root_at = folder.root.value_or(at);
    const bool has_tests = folder.has_tests() || own.has_pipenv_test;
    const bool is_pure_root =
        !has_tests && own.problem.empty() &&
        (!own.is_declared || (own.tool("uv").has("workspace") && own.name.empty()));
    Package& package = packages_[at];
    package = {.type = "python",
               .path = own.path,
               .name = own.name,
               .manifest = own.marker,
               .is_project = folder.is_live && !is_pure_root,
               .has_test_files = has_tests,
               .problem = own.problem};
    if (has_tests) add_tests(tree_, found_.suite_of(at), package);
    if (folder.home && *folder.home != own.path) link_code_under_test(folder, package);
    for (const auto& requirement : own.requirements.all()) {
      link(package, requirement, own, root_at);
    }
    // uv also applies a source to what the dependencies require.
    for (const auto& source : own.tool("uv")["sources"].items()) {
      const std::string name = formats::normalized_python_name(source.key());
      if (own.members.is_given() || own.requirements.find(name) != nullptr) continue;
      link_source(package, {.name = name, .origin = own.pyproject.origin(source)}, own);
    }
    for (const auto& file : own.requirements.files()) {
      if (!path::within(file, own.path)) package.references.push_back({file, {own.marker}});
    }
  }

  // Nothing declares what tests without a manifest use, so it is all the Python beside them.
  void link_code_under_test(const Folder& folder, Package& package) const {
    const Origin origin{folder.distribution.marker};
    if (!folder.home->empty()) link_path(package, tree_, "", *folder.home, origin, true);
    for (const auto& other : folders_) {
      if (other.is_live && !other.home && path::within(other.path(), *folder.home))
        link_path(package, tree_, "", other.path(), origin, true);
    }
  }

  // Inner folders first, so that a package with settings of its own keeps what they give it.
  void assign_tox_suites() {
    is_settled_.resize(folders_.size());
    for (size_t at = folders_.size(); at-- > 0;) {
      if (!folders_[at].is_live || !folders_[at].tox) continue;
      for (const size_t served : assign_tox_suite(tree_, at, found_, is_settled_, packages_))
        is_settled_[served] = true;
    }
  }

  // pytest takes its settings from the nearest folder above the tests that has any.
  void narrow_roots() {
    std::vector<std::vector<Nested>> below(folders_.size());
    for (size_t at = 0; at < folders_.size(); ++at) {
      const Folder& folder = folders_[at];
      if (!packages_[at].is_project || !(packages_[at].test || is_settled_[at])) continue;
      for (const size_t outer : index_.all_above(folder.path())) {
        if (!folders_[outer].distribution.configures_pytest) continue;
        const bool is_listed = folder.root && folder.root == folders_[outer].root.value_or(outer);
        below[outer].push_back({at, &folder.distribution, is_listed, is_settled_[at]});
        break;
      }
    }
    for (size_t at = 0; at < folders_.size(); ++at) {
      const Folder& folder = folders_[at];
      if (below[at].empty() || !folder.is_live || is_settled_[at]) continue;
      narrow_root_run(tree_, found_.suite_of(at), at, below[at], packages_);
    }
  }

  void link(Package& package, const Requirement& requirement, const Distribution& own,
            size_t root_at) const {
    const auto& [name, places, origin, test_only, option, is_editable, written] = requirement;
    for (const auto& place : places) link_path(package, tree_, "", place, origin, test_only);
    if (!places.empty() || link_source(package, requirement, own) ||
        link_source(package, requirement, folders_[root_at].distribution)) {
      return;
    }
    const auto siblings = siblings_.find(root_at);
    if (siblings != siblings_.end() && siblings->second.link(package, name, origin, test_only)) {
      return;
    }
    // Nothing in a manifest shows that a sibling was installed with `pip install -e`.
    everywhere_.link(package, name, origin, test_only);
  }

  bool link_source(Package& package, const Requirement& requirement,
                   const Distribution& holder) const {
    const auto [first, last] = holder.path_sources.equal_range(requirement.name);
    for (auto source = first; source != last; ++source) {
      link_path(package, tree_, holder.path, source->second, requirement.origin,
                requirement.test_only);
    }
    return first != last;
  }

  const Survey& survey_;
  const FileTree& tree_;
  Files requirements_files_;
  Folders found_;
  std::vector<Folder>& folders_ = found_.all;
  FolderIndex& index_ = found_.index;
  // These two run parallel to folders_.
  std::vector<Package> packages_;
  // tox says how it is tested.
  std::vector<bool> is_settled_;
  // By the position of the workspace.
  std::unordered_map<size_t, NameIndex> siblings_;
  NameIndex everywhere_;
};

std::string default_test(const FileTree& tree, const RepoPath& folder) {
  const Distribution package = Distribution::read(tree, folder);
  Package made;
  add_tests(tree, {package, workspace_of(tree, package), package}, made);
  return made.test->line;
}

}  // namespace

Ecosystem ecosystem() {
  return {.names = {"python", "py", "pytest"},
          .markers = {kMarkers.begin(), kMarkers.end()},
          .discover = [](const Survey& survey) { return Discovery(survey).run(); },
          .default_test = default_test,
          .test_signs = kTestSigns,
          .split_run = split_run};
}

}  // namespace testwake::tools::python
