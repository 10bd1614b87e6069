// Applies what scripts and plugins say to the modules of a build.
#include <cctype>

#include "../common/discovery/build_variables.hpp"
#include "../common/discovery/links.hpp"
#include "../common/discovery/manifest.hpp"
#include "builds.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/formats/spellings.hpp"
#include "testwake/model/limits.hpp"

namespace testwake::tools::gradle {
namespace {

using Kind = Mention::Kind;

// A project path or an accessor, in a form that is the same for both.
std::string accessor_key(std::string_view written) {
  std::string key;
  for (const char letter : text::lower(written)) {
    if (letter == ':' || letter == '.') key += '.';
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0) key += letter;
  }
  return key;
}

// What follows each dot.
std::vector<std::string_view> endings_of(std::string_view name) {
  std::vector<std::string_view> endings;
  for (size_t dot = 0; (dot = name.find('.')) != std::string_view::npos;) {
    endings.push_back(name = name.substr(dot + 1));
  }
  return endings;
}

bool is_below(const std::string& project, const std::string& parent) {
  return project != parent && (parent == ":" || project.starts_with(parent + ":"));
}

std::string name_of(const Settings& settings, const Module& module) {
  return module.path == ":" ? settings.name : module.path.substr(module.path.rfind(':') + 1);
}

class Linker {
 public:
  Linker(const FileTree& tree, Scripts& scripts, std::vector<Build>& builds, size_t at,
         const FolderIndex& roots, const FolderIndex& projects)
      : tree_(tree),
        scripts_(scripts),
        builds_(builds),
        own_(builds[at]),
        modules_(own_.settings.modules),
        roots_(roots),
        projects_(projects) {
    for (size_t module = 0; module < modules_.size(); ++module) {
      by_path_.emplace(modules_[module].path, module);
      by_accessor_.emplace(accessor_key(modules_[module].path), module);
      if (!modules_[module].is_guessed) continue;
      guessed_.push_back(module);
      guessed_by_name_.emplace(accessor_key(path::name(modules_[module].folder)), module);
    }
    // Within a composite, any build's modules stand in for their coordinates.
    std::set<size_t> others;
    for (const size_t includer : own_.includers) {
      // With a problem, it depends on everything anyway.
      if (!own_.settings.problem.empty()) break;
      others.insert(builds[includer].composite.begin(), builds[includer].composite.end());
    }
    std::set<std::string_view> included;
    for (const auto& inclusion : own_.settings.inclusions) included.insert(inclusion.folder);
    for (const size_t other : others) {
      if (builds[other].composite.contains(at)) continue;
      offer_artifacts(builds[other], included.contains(builds[other].settings.folder));
    }
  }

  void run() && {
    for (const auto& inclusion : own_.settings.inclusions) find_plugins(inclusion);
    read_catalog();
    for (const auto& file : own_.settings.files) apply_blocks(file);
    for (size_t module = 0; module < modules_.size(); ++module) {
      for (const auto& file : modules_[module].scripts) apply(file, module);
      for (const auto& file : plugin_classes_) apply(file, module);
    }
    for (const auto& inclusion : own_.settings.inclusions) link_if_unexplained(inclusion);
  }

 private:
  const Build* build_at(const RepoPath& folder) const {
    const auto at = roots_.at(folder);
    return at ? &builds_[*at] : nullptr;
  }

  void offer_artifacts(const Build& build, bool is_included) {
    for (size_t at = 0; at < build.packages.size(); ++at) {
      if (!build.packages[at].is_project) continue;
      const Module& module = build.settings.modules[at];
      artifacts_[name_of(build.settings, module)].insert(module.folder);
      if (!is_included) continue;
      for (const auto& name : own_.settings.substituted) artifacts_[name].insert(module.folder);
    }
  }

  // Plugins are on every script's class path, so every module depends on them.
  void find_plugins(const Inclusion& inclusion) {
    const Build* build = build_at(inclusion.folder);
    if (build == nullptr) return;
    const auto& modules = build->settings.modules;
    const bool makes_plugins = std::any_of(modules.begin(), modules.end(), [&](const Module& each) {
      return scripts_.any(each, &ScriptFacts::makes_plugins);
    });
    if (!inclusion.is_for_plugins && !makes_plugins) return;
    link_all(inclusion);
    for (const auto* file : tree_.under(inclusion.folder)) {
      if (!text::has(file->path, "/src/main/")) continue;
      const auto name = path::name(file->path);
      if (formats::is_gradle_script(name)) {
        plugin_scripts_.emplace(name.substr(0, name.rfind(".gradle")), file->path);
      } else if (text::is_one_of(path::extension(name), {".kt", ".java", ".groovy"})) {
        plugin_classes_.emplace_back(file->path);
      }
    }
  }

  void link_all(const Inclusion& inclusion) {
    const Build* build = build_at(inclusion.folder);
    for (auto& package : own_.packages) {
      if (build == nullptr || !build->packages.front().is_project) {
        if (!path::within(package.path, inclusion.folder))
          package.links.push_back({inclusion.folder, inclusion.origin});
      }
      if (build == nullptr) continue;
      for (const auto& other : build->packages) {
        if (other.is_project) package.links.push_back({other.path, inclusion.origin});
      }
    }
  }

  // If no script says what an included build is for, any module may use it.
  void link_if_unexplained(const Inclusion& inclusion) {
    const Build* build = build_at(inclusion.folder);
    const bool is_explained =
        build != nullptr &&
        std::any_of(build->packages.begin(), build->packages.end(),
                    [&](const Package& each) { return substituted_.contains(each.path); });
    if (!is_explained && build != &own_) link_all(inclusion);
  }

  void apply_blocks(const RepoPath& settings_file) {
    for (auto& package : own_.packages)
      keep_first(package.problem, scripts_[settings_file].problem);
    for (const auto& mention : scripts_[settings_file].mentions) {
      if (mention.scope.project != "*") continue;
      for (size_t module = 0; module < modules_.size(); ++module) take(mention, module);
    }
  }

  void apply(const RepoPath& file, size_t module) {
    if (!applied_.emplace(file, module).second) return;
    std::string& problem = own_.packages[module].problem;
    if (open_scripts_ > kDeepestScript) return keep_first(problem, chain_too_long(file));
    const ScriptFacts& facts = scripts_[file];
    keep_first(problem, facts.problem);
    ++open_scripts_;
    for (const auto& mention : facts.mentions) {
      for (const size_t target : modules_in(mention.scope, module)) take(mention, target);
    }
    --open_scripts_;
  }

  std::vector<size_t> modules_in(const Scope& scope, size_t from) const {
    if (scope.kind == Scope::Kind::Own) return {from};
    if (scope.kind == Scope::Kind::Named) return modules_named(scope.project, from);
    std::vector<size_t> found;
    if (scope.kind == Scope::Kind::Allprojects) found.push_back(from);
    const std::string& parent = modules_[from].path;
    for (auto each = by_path_.lower_bound(parent == ":" ? parent : parent + ":");
         each != by_path_.end() && (each->first == parent || is_below(each->first, parent));
         ++each) {
      if (each->first != parent) found.push_back(each->second);
    }
    return found;
  }

  std::vector<size_t> modules_named(const std::string& written, size_t from) const {
    const bool is_absolute = written.starts_with(':') || written.starts_with('*');
    const std::string& parent = modules_[from].path;
    // A relative path may also have been asked of the root.
    for (const auto& each :
         {is_absolute ? written : text::join({parent, written}, ":"), ":" + written}) {
      const auto [exact, last] = by_path_.equal_range(each);
      if (exact != last && !modules_[exact->second].is_guessed) return {exact->second};
    }
    if (!text::has(written, "*")) return guessed_like(written);
    std::vector<size_t> found;
    for (size_t at = 0; at < modules_.size(); ++at) {
      const bool fits = wildcard_matches(is_absolute ? written : "*:" + written, modules_[at].path);
      if (fits || modules_[at].is_guessed) found.push_back(at);
    }
    return found;
  }

  // The guessed modules whose folder has the name that ends `written`, else all of them.
  std::vector<size_t> guessed_like(const std::string& written) const {
    const std::string key = accessor_key(written);
    std::vector<size_t> alike;
    for (const auto ending : endings_of(key)) {
      const auto [first, last] = guessed_by_name_.equal_range(ending);
      for (auto each = first; each != last; ++each) alike.push_back(each->second);
    }
    return alike.empty() ? guessed_ : alike;
  }

  // Properties may follow the project's own accessor. The root's is its name.
  std::vector<size_t> modules_accessed(const std::string& written) const {
    for (std::string key = accessor_key(written); !key.empty(); key.erase(key.rfind('.'))) {
      std::vector<size_t> found;
      const auto range = by_accessor_.equal_range(key);
      for (auto each = range.first; each != range.second; ++each) found.push_back(each->second);
      if (!found.empty()) return found;
      if (key == "." + accessor_key(own_.settings.name)) return {0};
    }
    return guessed_like(written);
  }

  void take(const Mention& mention, size_t module) {
    Package& package = own_.packages[module];
    switch (mention.kind) {
      case Kind::Project:
        return link_modules(package, modules_named(mention.text, module), mention);
      case Kind::Accessor:
        return link_modules(package, modules_accessed(mention.text), mention);
      case Kind::Artifact:
        return link_artifact(package, mention.text, mention);
      case Kind::Path:
        return take_path(mention, package.path, module);
      case Kind::RootPath:
        return take_path(mention, own_.settings.folder, module);
      case Kind::Plugin:
        return take_plugin(mention.text, module);
      case Kind::Catalog:
        return take_catalog(mention, module);
      case Kind::Block:
        return package.references.push_back({mention.origin.file, mention.origin});
    }
  }

  void link_modules(Package& package, const std::vector<size_t>& targets,
                    const Mention& mention) const {
    for (const size_t target : targets) {
      const Package& other = own_.packages[target];
      // A link to a folder that only groups modules would take them all in.
      if (other.is_project || (target != 0 && !modules_[target].scripts.empty())) {
        package.links.push_back(
            {other.path, mention.origin, mention.test_only, mention.uses_tests});
      }
    }
  }

  void link_artifact(Package& package, const std::string& name, const Mention& mention) {
    const auto found = artifacts_.find(name);
    if (found == artifacts_.end()) return;
    for (const auto& folder : found->second) {
      package.links.push_back({folder, mention.origin, mention.test_only, mention.uses_tests});
      substituted_.insert(folder);
    }
  }

  void take_path(const Mention& mention, const RepoPath& folder, size_t module) {
    // In a block for other projects, `file(...)` may also be the script's own.
    for (const auto from : {std::string_view(folder), path::parent(mention.origin.file)}) {
      const auto place = locate(tree_, from, mention.text);
      if (!place || (from != folder && !tree_.has_file(*place))) continue;
      link_outside(own_.packages[module], tree_, *place, mention.origin, projects_);
      if (formats::is_gradle_script(*place) && tree_.has_file(*place)) apply(*place, module);
    }
  }

  // A script plugin's id is its file's name, after its package if it has one.
  void take_plugin(const std::string& id, size_t module) {
    auto names = endings_of(id);
    names.push_back(id);
    for (const auto name : names) {
      const auto [first, last] = plugin_scripts_.equal_range(name);
      for (auto each = first; each != last; ++each) apply(each->second, module);
    }
  }

  // Aliases are not resolved, so one may stand for anything that the catalog names.
  void take_catalog(const Mention& mention, size_t module) {
    if (!mention.text.empty()) {
      for (const auto& file : listed_scripts_) apply(file, module);
    }
    for (const auto& name : listed_artifacts_) link_artifact(own_.packages[module], name, mention);
  }

  void read_catalog() {
    const std::string catalog =
        text_or_empty(tree_, path::join(own_.settings.folder, "gradle/libs.versions.toml"));
    const auto is_listed = [&](const std::string& name) {
      return text::has(catalog, name + '"') || text::has(catalog, name + ':');
    };
    for (const auto& [name, file] : plugin_scripts_) {
      if (is_listed(name)) listed_scripts_.push_back(file);
    }
    for (const auto& [name, folders] : artifacts_) {
      if (is_listed(name)) listed_artifacts_.push_back(name);
    }
  }

  const FileTree& tree_;
  Scripts& scripts_;
  const std::vector<Build>& builds_;
  Build& own_;
  const std::vector<Module>& modules_;
  const FolderIndex& roots_;
  const FolderIndex& projects_;
  std::multimap<std::string, size_t> by_path_;
  std::vector<size_t> guessed_;
  std::multimap<std::string, size_t, std::less<>> guessed_by_name_;
  std::multimap<std::string, size_t> by_accessor_;
  // The folders of other builds' modules, by name, and those that a script was seen to use.
  std::map<std::string, std::set<RepoPath>> artifacts_;
  std::set<RepoPath> substituted_;
  std::multimap<std::string, RepoPath, std::less<>> plugin_scripts_;
  // Those of both that the catalog names.
  std::vector<RepoPath> listed_scripts_;
  Strings listed_artifacts_;
  // Which modules a class is applied to is not known.
  std::vector<RepoPath> plugin_classes_;
  std::set<std::pair<RepoPath, size_t>> applied_;
  size_t open_scripts_ = 0;
};

}  // namespace

void link_builds(const FileTree& tree, Scripts& scripts, std::vector<Build>& builds,
                 const FolderIndex& roots, const FolderIndex& projects) {
  for (size_t at = 0; at < builds.size(); ++at)
    Linker(tree, scripts, builds, at, roots, projects).run();
}

}  // namespace testwake::tools::gradle
