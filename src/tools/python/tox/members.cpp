// Gives each of tox's environments to the package whose tests it runs.
#include "../../common/discovery/links.hpp"
#include "../collection.hpp"
#include "../folder.hpp"
#include "../root_run.hpp"
#include "direct.hpp"
#include "suite.hpp"

namespace testwake::tools::python {

struct ToxSuite {
  tox::Config config;
  std::vector<tox::Family> families;
};

namespace {

using tox::Family;

class Assignment {
 public:
  Assignment(const FileTree& tree, size_t holder, const Folders& folders,
             const std::vector<bool>& has_own_tox, std::vector<Package>& packages)
      : tree_(tree),
        holder_(holder),
        folders_(folders),
        config_(folders.all[holder].tox->config),
        families_(folders.all[holder].tox->families),
        has_own_tox_(has_own_tox),
        packages_(packages) {}

  std::vector<size_t> run() && {
    if (!config_.is_list_certain) {
      set_tests(packages_[holder_], {{"tox", config_.folder}});
      packages_[holder_].is_project = true;
      return {holder_};
    }
    for (auto& family : families_) owned_[owner_of(family)].push_back(&family);
    for (const auto& [owner, own] : owned_) run_something(own);
    if (divide_plain_run()) return served_;
    for (const auto& [owner, own] : owned_) give(owner, own);
    for (size_t at = holder_; at < folders_.all.size(); ++at) {
      if (!owned_.contains(at)) leave_to_owner_above(at);
    }
    return served_;
  }

 private:
  size_t owner_of(const Family& family) const {
    std::string_view common = family.target.places.front();
    for (const auto& place : family.target.places) {
      while (!common.empty() && !path::within(place, common)) common = path::parent(common);
    }
    for (auto at = folders_.index.nearest(common); at;
         at = folders_.index.above(folders_.all[*at].path())) {
      if (!path::within(folders_.all[*at].path(), config_.folder)) break;
      // One that a member list leaves out is a project all the same, if tox tests it.
      if (!folders_.all[*at].is_fixture) return *at;
    }
    return holder_;
  }

  // A package whose only environment is not in `env_list` is still tested by it.
  static void run_something(const std::vector<Family*>& own) {
    if (std::ranges::any_of(own, &Family::is_in_suite)) return;
    const auto usual = std::ranges::find_if(own, std::not_fn(&Family::needs_more));
    if (usual != own.end()) (*usual)->is_in_suite = true;
  }

  Strings launcher(const Family& family) const {
    const Suite suite = folders_.suite_of(holder_);
    return tox::launcher_for(tree_, suite.package, suite.root, family.environment);
  }

  // One pytest run over several packages, none of which tox installs, can be a batch.
  bool divide_plain_run() {
    if (families_.size() != 1 || !owned_.contains(holder_) || folders_.all[holder_].nested.empty())
      return false;
    const Family& family = families_.front();
    const auto line = tox::plain_line(config_, family.environment, launcher(family));
    const Requirements requirements = family.environment.read_requirements(tree_);
    const auto is_published = [](const Requirement& each) { return each.places.empty(); };
    if (!line || !std::ranges::all_of(requirements.all(), is_published)) return false;
    const auto parts = split_run(tree_, {*line, config_.folder}, packages_);
    if (!parts || (parts->size() == 1 && parts->contains(holder_))) return false;
    set_tests(packages_[holder_], {});
    served_.push_back(holder_);
    for (const auto& [at, commands] : *parts) {
      set_tests(packages_[at], commands);
      packages_[at].references.push_back({config_.file, {config_.file}, false, true});
      served_.push_back(at);
    }
    for (const size_t at : served_) note_unrun_files(at);
    packages_[holder_].whole_test = {*line, config_.folder};
    return true;
  }

  Command command_of(size_t owner, const Family& family) const {
    if (owner == holder_) {
      const Strings words = launcher(family);
      const auto line = tox::plain_line(config_, family.environment, words);
      if (line && !words.empty() && family.is_in_suite) return {*line, config_.folder};
    }
    return family.command(config_);
  }

  void give(size_t owner, const std::vector<Family*>& own) {
    const Suite suite = folders_.suite_of(owner);
    if (!own_script(suite.package, manager_of(tree_, suite.root)).empty()) return;
    Package& package = packages_[owner];
    // A program that is no known runner may not run the test files at all.
    const bool has_runner = std::ranges::any_of(own, [](const Family* family) {
      return std::ranges::any_of(family->environment.steps, std::mem_fn(&tox::Step::runs_tests));
    });
    std::vector<Command> tests;
    if (has_own_tox_[owner] || !has_runner) tests = package.own_tests();
    for (const Family* family : own) {
      if (!family->is_in_suite) continue;
      tests.push_back(command_of(owner, *family));
      add_inputs(owner, *family);
    }
    // With only a special environment, its other files keep their usual runner.
    if (!tests.empty() || files_left(owner).empty()) {
      set_tests(package, std::move(tests));
      note_unrun_files(owner);
      served_.push_back(owner);
    }
    for (const Family* family : own) {
      if (!family->is_in_suite)
        package.unrun.push_back({family->task(config_), family->environment.origin});
    }
    package.is_project = true;
  }

  void add_inputs(size_t owner, const Family& family) {
    Package& package = packages_[owner];
    const Origin& origin = family.environment.origin;
    const Requirements requirements = family.environment.read_requirements(tree_);
    for (const auto& requirement : requirements.all()) {
      for (const auto& place : requirement.places)
        link_path(package, tree_, "", place, requirement.origin, true);
    }
    std::vector<RepoPath> files = requirements.files();
    files.push_back(config_.file);
    for (const auto& file : files) {
      if (!path::within(file, package.path))
        package.references.push_back({file, origin, false, true});
    }
    if (family.environment.installs_package && folders_.all[holder_].distribution.is_declared)
      link_path(package, tree_, "", config_.folder, origin, true);
    // Environments share the one in which tox builds the package, or installs itself.
    if (owned_.size() > 1) package.locks.push_back(path::join(config_.folder, ".tox"));
  }

  void leave_to_owner_above(size_t at) {
    const Folder& folder = folders_.all[at];
    if (!folder.is_live || !path::within(folder.path(), config_.folder)) return;
    for (const auto& [owner, own] : owned_) {
      const auto reaches = [&](const Family* family) {
        return family->is_in_suite && tests_run_by(*family, at).size() == folder.tests.size() &&
               family->target.holds(folder.tests.empty() ? folder.path()
                                                         : folder.tests.front()->path);
      };
      const auto family = std::ranges::find_if(own, reaches);
      if (family == own.end() || !contains(served_, owner)) continue;
      packages_[owner].links.push_back({folder.path(), (*family)->environment.origin, true, true});
      // What an unknown runner reaches is a guess, and doctests are not counted.
      if (has_own_tox_[at] || folder.has_other_tests || !(*family)->target.runs_pytest()) return;
      set_tests(packages_[at], {});
      served_.push_back(at);
      return;
    }
  }

  Files tests_run_by(const Family& family, size_t at) const {
    const tox::Target& target = family.target;
    Files files = folders_.all[at].tests;
    std::erase_if(files, [&](const FileEntry* file) { return !target.holds(file->path); });
    if (files.empty()) return files;
    if (target.runs_pytest()) {
      Collection collection = collection_of(family);
      std::erase_if(files, [&](const FileEntry* file) {
        return !collection.start_of(file->path) &&
               !(target.runs_unittest() && TestStyle::of(tree_, *file).has_test_cases);
      });
    } else if (target.runs_unittest()) {
      std::erase_if(files, [&](const FileEntry* file) {
        return !TestStyle::of(tree_, *file).has_test_cases;
      });
    }
    return files;
  }

  Collection collection_of(const Family& family) const {
    const tox::Target& target = family.target;
    const Distribution& settings = folders_.suite_of(owner_of(family)).settings;
    const RepoPath& start = family.environment.folder;
    Strings options = settings.test_options;
    for (const auto& option : target.manner)
      options.push_back(text::replace_all(option, tox::kRoot,
                                          path::display(path::relative(config_.folder, start))));
    if (!target.has_named_places)
      return {tree_, settings, start, start == settings.path ? settings.test_paths : Strings(),
              options};
    const auto is_below = [&](const RepoPath& place) { return path::within(place, start); };
    const RepoPath base = std::ranges::all_of(target.places, is_below) ? start : "";
    Strings paths;
    paths.reserve(target.places.size());
    for (const auto& place : target.places)
      paths.push_back(without_wildcards(path::display(path::relative(place, base))));
    return {tree_, settings, base, paths, options};
  }

  Files files_left(size_t at) const {
    Files left = folders_.all[at].tests;
    for (const auto& family : families_) {
      Files run = tests_run_by(family, at);
      std::sort(run.begin(), run.end());
      std::erase_if(left, [&](const FileEntry* file) {
        return std::binary_search(run.begin(), run.end(), file);
      });
    }
    return left;
  }

  void note_unrun_files(size_t at) {
    if (!has_own_tox_[at] && packages_[at].unrun.empty())
      add_unrun(tree_, folders_.suite_of(at), files_left(at), {config_.file}, packages_[at]);
  }

  const FileTree& tree_;
  size_t holder_;
  const Folders& folders_;
  const tox::Config& config_;
  std::vector<Family> families_;
  const std::vector<bool>& has_own_tox_;
  std::vector<Package>& packages_;
  std::map<size_t, std::vector<Family*>> owned_;
  std::vector<size_t> served_;
};

}  // namespace

std::shared_ptr<const ToxSuite> read_tox_suite(const FileTree& tree, const RepoPath& folder,
                                               std::string& problem) {
  ToxSuite suite{tox::Config::read(tree, folder)};
  keep_first(problem, suite.config.problem);
  if (suite.config.file.empty()) return nullptr;
  suite.families = tox::test_families(tree, suite.config);
  if (suite.families.empty() && suite.config.is_list_certain) return nullptr;
  return std::make_shared<ToxSuite>(std::move(suite));
}

std::vector<size_t> assign_tox_suite(const FileTree& tree, size_t holder, const Folders& folders,
                                     const std::vector<bool>& has_own_tox,
                                     std::vector<Package>& packages) {
  return Assignment(tree, holder, folders, has_own_tox, packages).run();
}

}  // namespace testwake::tools::python
