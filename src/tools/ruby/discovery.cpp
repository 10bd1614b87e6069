// Gems and applications, with Bundler or without.
#include "../common/discovery/links.hpp"
#include "../common/discovery/manifest.hpp"
#include "bundle.hpp"
#include "parts.hpp"
#include "suites.hpp"
#include "testwake/base/parallel.hpp"

namespace testwake::tools::ruby {
namespace {

struct Folder {
  RepoPath path;
  std::vector<Gemspec> gems;
  std::optional<Gemfile> gemfile;
  std::vector<std::optional<Command>> suites;
  // It is no fixture.
  bool is_live = false;
  // Under its own Gemfile.
  std::optional<Bundle> bundle;
};

class Discovery {
 public:
  explicit Discovery(const Survey& survey)
      : survey_(survey),
        tree_(survey.tree()),
        paths_(survey.folders_with({"*.gemspec", "Gemfile", "gems.rb", "Rakefile"})) {}

  std::vector<Package> run() && {
    if (paths_.empty()) return {};
    read_folders();
    std::vector<const Gemspec*> live;
    size_t gems = 0;
    for (Folder& folder : folders_) {
      if (folder.gemfile) gather_bundle(folder);
      gems += folder.gems.size();
      for (const Gemspec& gem : folder.gems) {
        if (folder.is_live) live.push_back(&gem);
      }
    }
    // Without a Gemfile, any of them may be the one that is installed.
    const Bundle unbundled(tree_, std::move(live), "");
    // Sources are read only where one folder could require another's gem.
    const auto required = gems > 0 && folders_.size() > 1
                              ? required_in(tree_, paths_)
                              : std::vector<std::vector<Required>>(paths_.size());
    std::vector<Package> packages;
    for (size_t at = 0; at < folders_.size(); ++at)
      describe(folders_[at], required[at], unbundled, packages);
    return packages;
  }

 private:
  // A Rakefile alone makes a package only with tests, since other languages use Rake too.
  void read_folders() {
    const FolderIndex candidates(paths_, std::identity());
    const auto tests = survey_.files_by_folder(candidates, may_be_test);
    folders_.resize(paths_.size());
    for (const FileEntry* file : survey_.named("*.gemspec")) {
      folders_[*candidates.above(file->path)].gems.push_back({.file = RepoPath(file->path)});
    }
    parallel_for(paths_.size(), [&](size_t at) {
      Folder& folder = folders_[at];
      folder.path = paths_[at];
      for (Gemspec& gem : folder.gems) gem = read_gemspec(tree_, gem.file);
      if (const auto file = gemfile_in(tree_, folder.path))
        folder.gemfile = read_gemfile(tree_, *file);
      folder.suites = suites_of(tree_, folder.path, tests[at]);
      folder.is_live = survey_.stands_alone(folder.path, !folder.suites.empty());
    });
    std::erase_if(folders_, [](const Folder& each) {
      return each.gems.empty() && !each.gemfile && each.suites.empty();
    });
    paths_.clear();
    for (const Folder& folder : folders_) paths_.push_back(folder.path);
    index_ = FolderIndex(paths_, std::identity());
  }

  void gather_bundle(Folder& home) const {
    const bool may_reach_any = home.gemfile->has_computed_place();
    std::vector<const Gemspec*> gems;
    for (const Folder& folder : folders_) {
      if (folder.gems.empty() ||
          !((may_reach_any && folder.is_live) || home.gemfile->reaches(folder.path)))
        continue;
      for (const Gemspec& gem : folder.gems) gems.push_back(&gem);
    }
    const std::string lockfile =
        gems.empty() ? "" : text_or_empty(tree_, lockfile_of(home.gemfile->file));
    home.bundle.emplace(tree_, std::move(gems), lockfile);
  }

  void describe(const Folder& folder, const std::vector<Required>& required,
                const Bundle& unbundled, std::vector<Package>& packages) const {
    const auto gemfile = gemfile_for(tree_, folder.path);
    const Folder* home = gemfile ? &folders_[*index_.above(*gemfile)] : nullptr;
    const Bundle& bundle = home != nullptr ? *home->bundle : unbundled;
    Package package{
        .path = folder.path,
        .name = folder.gems.empty() ? "" : folder.gems.front().usual_name(),
        .manifest = manifest_of(folder),
        .is_project = folder.is_live && (!folder.gems.empty() || !folder.suites.empty())};
    const Package bare = package;
    package.has_test_files = !folder.suites.empty();
    if (package.has_test_files) package.test = folder.suites.front();
    if (!folder.gems.empty()) package.build = build_of(tree_, folder.path);
    for (const auto* name : {"app", "lib", "spec", "test"}) {
      if (folder.path.empty() && tree_.has_folder(name)) package.holds.emplace_back(name);
    }
    link_gems(package, folder, bundle);
    if (home != nullptr) link_gemfile(package, folder, *home);
    for (const auto& [feature, test_only] : required)
      bundle.link_feature(package, feature, test_only);
    // Minitest loads the plug-ins of every gem that it can find.
    if (package.has_test_files)
      bundle.link_feature(package, {"minitest/*_plugin", {package.manifest}}, true);
    packages.push_back(std::move(package));
    // Each further suite is a package of its own, and the project gets all their commands.
    for (size_t at = 1; at < folder.suites.size(); ++at) {
      packages.push_back(bare);
      packages.back().test = folder.suites[at];
      packages.back().has_test_files = true;
    }
  }

  static RepoPath manifest_of(const Folder& folder) {
    if (!folder.gems.empty()) return folder.gems.front().file;
    return folder.gemfile ? folder.gemfile->file : path::join(folder.path, "Rakefile");
  }

  static void refer_to(Package& package, const std::vector<Value>& files, bool test_only) {
    for (const Value& file : files) {
      if (package.path.empty() || !path::within(file.text, package.path))
        package.references.push_back(
            {.path = file.text, .origin = file.origin, .test_only = test_only});
    }
  }

  static void link_gems(Package& package, const Folder& folder, const Bundle& bundle) {
    for (const Gemspec& gem : folder.gems) {
      keep_first(package.problem, gem.problem);
      for (const Value& name : gem.dependencies) bundle.link_name(package, name, false);
      for (const Value& name : gem.development) bundle.link_name(package, name, !package.build);
      refer_to(package, gem.files, false);
    }
  }

  // Bundler evaluates the Gemfile and every gemspec of the bundle before any test.
  void link_gemfile(Package& package, const Folder& folder, const Folder& home) const {
    const Gemfile& gemfile = *home.gemfile;
    const bool test_only = !folder.gems.empty();
    keep_first(package.problem, gemfile.problem);
    refer_to(package, gemfile.files, test_only);
    if (&folder != &home) {
      package.references.push_back(
          {path::join(without_wildcards(home.path), "**/*.gemspec"), {gemfile.file}, true, true});
    }
    for (const Value& place : gemfile.places) {
      if (place.is_computed() || place.text == home.path) continue;
      const auto known = index_.at(place.text);
      const bool is_gem = known && !folders_[*known].gems.empty();
      const auto lies_there = [&](const Gemspec* gem) {
        return path::within(gem->folder(), place.text);
      };
      // A folder with no gemspec is a gem too, but nothing says which code uses it.
      if (is_gem ? &folder == &home : std::ranges::none_of(home.bundle->gems(), lies_there))
        link_path(package, tree_, "", place.text, place.origin, test_only);
    }
    if (&folder != &home) return;
    for (const Value& name : gemfile.gems) home.bundle->link_name(package, name, test_only);
  }

  const Survey& survey_;
  const FileTree& tree_;
  std::vector<RepoPath> paths_;
  std::vector<Folder> folders_;
  FolderIndex index_;
};

}  // namespace

Ecosystem ecosystem() {
  return {
      .names = {"ruby", "bundler"},
      .markers = {"*.gemspec", "Gemfile", "gems.rb", "Rakefile"},
      .discover = [](const Survey& survey) { return Discovery(survey).run(); },
      .default_test = default_test,
      .test_signs = R"((?m)\brspec\b|\b(?:rake|rails)\b[^\n;&|]*\s(?:test|spec)\b|\brake[ \t]*$)"};
}

}  // namespace testwake::tools::ruby
