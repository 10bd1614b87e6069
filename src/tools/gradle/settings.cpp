#include "settings.hpp"

#include <map>
#include <set>

#include "../common/discovery/braced_script.hpp"
#include "../common/discovery/build_variables.hpp"
#include "../common/discovery/gone_members.hpp"
#include "../common/discovery/manifest.hpp"
#include "testwake/formats/spellings.hpp"
#include "testwake/model/limits.hpp"

namespace testwake::tools::gradle {
namespace {

std::string absolute(std::string_view project_path) {
  return (project_path.starts_with(':') ? "" : ":") + std::string(project_path);
}

class SettingsReader {
 public:
  SettingsReader(const FileTree& tree, const RepoPath& folder, const FolderIndex& builds)
      : tree_(tree), builds_(builds), settings_{folder, std::string(path::name(folder))} {
    folders_[":"] = folder;
  }

  Settings run() && {
    for (const auto* name : {"settings.gradle", "settings.gradle.kts"}) {
      read(path::join(settings_.folder, name));
    }
    for (const auto& [project, folder] : folders_) {
      if (project != ":" && !tree_.has_folder(folder)) continue;
      settings_.modules.push_back({renamed(project), folder, scripts_of(project, folder),
                                   has_computed_names_ && project != ":"});
    }
    if (is_computed_ || !settings_.problem.empty()) guess_modules();
    find_gone_members();
    const RepoPath build_source = path::join(settings_.folder, "buildSrc");
    if (tree_.has_folder(build_source)) {
      settings_.inclusions.push_back({build_source, {build_source}, true});
    }
    return std::move(settings_);
  }

 private:
  void read(const RepoPath& file, size_t depth = 0) {
    static const Pattern applied(R"(\bapply\s*\(?\s*from\s*[:=])");
    static const Pattern root_name(R"(\brootProject\.name\s*=\s*["']([^"'$]+)["'])");
    if (!tree_.has_file(file) || read_.contains(file)) return;
    if (depth > kDeepestScript) return keep_first(settings_.problem, chain_too_long(file));
    read_.insert(file);
    settings_.files.push_back(file);
    const BracedScript script(tree_, file, settings_.problem);
    for (const auto& match : script.find(root_name)) settings_.name = match[1];
    read_includes(script);
    read_assignments(script);
    read_included_builds(script);
    for (const auto& match : script.find(applied)) {
      const auto place = place_in(script, script.after(match[0]));
      if (place) read(*place, depth + 1);
      is_computed_ |= !place;
    }
  }

  // Before version 9, Gradle accepts a module with no folder.
  void find_gone_members() {
    static const Pattern lenient(R"((?m)^distributionUrl.*gradle-[1-8]\.)");
    for (const auto& [project, origin] : required_) {
      const auto known = folders_.find(project);
      const RepoPath folder =
          known != folders_.end()
              ? known->second
              : path::join(settings_.folder, text::replace_all(project.substr(1), ":", "/"));
      if (is_computed_ || !is_gone(tree_, folder)) continue;
      const auto wrapper =
          file_above(tree_, settings_.folder, "gradle/wrapper/gradle-wrapper.properties");
      if (!wrapper || !lenient.found_in(text_or_empty(tree_, *wrapper)))
        keep_first(gone_, gone_member(origin, folder));
      break;
    }
    keep_first(settings_.problem, gone_);
  }

  // The path in `"a/b"`, `file("a/b")`, `File(rootDir, "a/b")` or `"$rootDir/a/b"`.
  std::optional<RepoPath> place_in(const BracedScript& script, std::string_view expression) const {
    static const Pattern root(
        R"(^\$\{?(?:rootDir|settingsDir|rootProject\.projectDir)(?:\.\w+)?\}?/)");
    const auto strings = script.strings_in(expression);
    if (strings.size() != 1 || text::has(expression, "+")) return std::nullopt;
    const std::string written = root.replace(std::string(strings.front()), "");
    return text::has(written, "$") ? std::nullopt : locate(tree_, settings_.folder, written);
  }

  void read_includes(const BracedScript& script) {
    static const Pattern call(R"(\binclude(Flat)?\b)");
    // By spelling. A list that commas carry on may hold later calls, and is read only once.
    std::map<std::string_view, const char*> read_to;
    for (const auto& match : script.find(call)) {
      const char*& end = read_to.try_emplace(match[0], script.code().data()).first->second;
      if (match[0].data() < end) continue;
      const auto arguments = script.arguments_after(match[0]);
      end = arguments.data() + arguments.size();
      if (!script.is_literal(arguments) || arguments.empty()) is_computed_ = true;
      for (const auto written : script.strings_in(arguments)) {
        if (text::has(written, "$")) continue;
        if (match[1].empty()) {
          include(absolute(written));
          // One that is indented may be under a condition.
          if (script.before(match[0]).empty())
            required_.emplace(absolute(written), script.origin(written));
        } else if (const auto place =
                       tree_.resolve(settings_.folder, "../" + std::string(written))) {
          folders_[absolute(written)] = *place;
        }
      }
    }
  }

  // Including `:a:b` includes `:a` too.
  void include(const std::string& project) {
    if (project.size() > kLongestProjectPath) {
      return keep_first(settings_.problem,
                        fmt::format("{}: a project's path is longer than the limit of {} bytes; "
                                    "shorten it",
                                    settings_.files.back(), kLongestProjectPath));
    }
    std::string prefix;
    RepoPath folder = settings_.folder;
    for (const auto segment : text::split(project, ':')) {
      prefix += absolute(segment);
      folder = path::join(folder, segment);
      if (tree_.has_folder(folder)) folders_.emplace(prefix, folder);
    }
  }

  void read_assignments(const BracedScript& script) {
    static const Pattern assignment(
        R"(\b(?:(projectDir|buildFileName|name)\s*=[^=]|set(ProjectDir|BuildFileName|Name)\b))");
    static const Pattern subject(
        R"((?:[pP]roject\s*\(\s*["']([^"'$]+)["']\s*\)[?!]*|(rootProject))\.$)");
    static const Pattern any_project(R"((?i)(?:project\w*|\bit|child|\))[?!]*\.$)");
    for (const auto& match : script.find(assignment)) {
      const std::string field = text::lower(match[1].empty() ? match[2] : match[1]);
      const auto whole_line = script.after(match[0].substr(0, match[0].size() - 1));
      const auto value = whole_line.substr(0, whole_line.find(';'));
      const auto found = subject.first(script.before(match[0]));
      if (found && assign((*found)[2].empty() ? absolute((*found)[1]) : ":", field, script, value))
        continue;
      // Repositories have names too.
      if (field == "name" && !any_project.found_in(script.before(match[0]))) continue;
      has_computed_names_ |= field == "name";
      has_computed_scripts_ |= field == "buildfilename";
      is_computed_ |= field != "buildfilename";
    }
  }

  // False if the value is computed.
  bool assign(const std::string& project, const std::string& field, const BracedScript& script,
              std::string_view value) {
    if (field == "name" && project == ":") return true;
    const auto place = place_in(script, value);
    if (!place) return false;
    if (field == "projectdir") {
      folders_[project] = *place;
    } else {
      (field == "name" ? names_ : script_names_)[project] = script.strings_in(value).front();
    }
    return true;
  }

  std::string renamed(const std::string& project) const {
    std::string written;
    std::string actual;
    for (const auto segment : text::split(project, ':')) {
      written += absolute(segment);
      const auto name = names_.find(written);
      actual += absolute(name == names_.end() ? segment : name->second);
    }
    return absolute(actual);
  }

  void read_included_builds(const BracedScript& script) {
    static const Pattern call(R"(\bincludeBuild\b)");
    static const Pattern management(R"(\bpluginManagement\s*\{)");
    static const Pattern substitution(R"(\bmodule\s*\(\s*["'][^"':]+:([^"':]+))");
    for (const auto& match : script.find(substitution))
      settings_.substituted.emplace_back(match[1]);
    std::vector<std::string_view> bodies;
    for (const auto& block : script.find(management))
      bodies.push_back(script.enclosed_after(block[0]));
    const Regions managed(std::move(bodies));
    for (const auto& match : script.find(call)) {
      const auto arguments = script.arguments_after(match[0]);
      const auto place = place_in(script, arguments);
      if (!place && !script.strings_in(arguments).empty() && script.is_literal(arguments)) continue;
      const Inclusion inclusion{place.value_or(""), script.origin(match[0]),
                                managed.hold(match[0])};
      if (!included_.emplace(place, inclusion.is_for_plugins).second) continue;
      if (place) {
        settings_.inclusions.push_back(inclusion);
        if (script.before(match[0]).empty() && is_gone(tree_, *place))
          keep_first(gone_, gone_member(inclusion.origin, *place));
      } else {
        include_every_build(inclusion);
      }
    }
  }

  void include_every_build(Inclusion inclusion) {
    for (const auto* name : {"settings.gradle", "settings.gradle.kts"}) {
      for (const auto* file : tree_.named(name)) {
        inclusion.folder = path::parent(file->path);
        if (inclusion.folder != settings_.folder) settings_.inclusions.push_back(inclusion);
      }
    }
  }

  std::vector<RepoPath> scripts_of(const std::string& project, const RepoPath& folder) const {
    if (const auto name = script_names_.find(project); name != script_names_.end()) {
      return {path::join(folder, name->second)};
    }
    std::vector<RepoPath> scripts;
    for (const auto* name : {"build.gradle", "build.gradle.kts"}) {
      if (tree_.has_file(path::join(folder, name))) scripts.push_back(path::join(folder, name));
    }
    if (!has_computed_scripts_) return scripts;
    for (const auto* file : tree_.under(folder)) {
      const bool fits = path::parent(file->path) == folder && formats::is_gradle_script(file->path);
      if (fits && !read_.contains(file->path)) scripts.emplace_back(file->path);
    }
    sort_unique(scripts);
    return scripts;
  }

  // The folder that a file shows to be a module.
  static std::optional<std::string_view> module_shown_by(std::string_view file) {
    const size_t sources = file.find("/src/");
    if (sources != std::string_view::npos) {
      if (file.substr(sources).starts_with("/src/test/")) return file.substr(0, sources);
      return std::nullopt;
    }
    const auto folder = path::parent(file);
    const auto stem = path::name(file).substr(0, path::name(file).find(".gradle"));
    const bool fits =
        formats::is_gradle_script(file) && (stem == "build" || stem == path::name(folder));
    return fits ? std::optional(folder) : std::nullopt;
  }

  void guess_modules() {
    std::set<RepoPath> known;
    for (const auto& module : settings_.modules) known.insert(module.folder);
    for (const auto* file : tree_.under(settings_.folder)) {
      const std::string inside = path::relative(file->path, settings_.folder);
      const auto shown = inside.starts_with("src/") ? std::nullopt : module_shown_by(inside);
      if (!shown) continue;
      const RepoPath folder = path::join(settings_.folder, *shown);
      if (builds_.nearest(folder) != builds_.at(settings_.folder) || !known.insert(folder).second)
        continue;
      const std::string project = absolute(text::replace_all(*shown, "/", ":"));
      settings_.modules.push_back({project, folder, scripts_of(project, folder), true});
    }
  }

  const FileTree& tree_;
  const FolderIndex& builds_;
  Settings settings_;
  std::set<RepoPath, std::less<>> read_;
  // Each folder, or nothing for every build, with whether it is for plugins.
  std::set<std::pair<std::optional<RepoPath>, bool>> included_;
  // By project path.
  std::map<std::string, RepoPath> folders_;
  std::map<std::string, std::string> names_;
  std::map<std::string, std::string> script_names_;
  std::map<std::string, Origin> required_;
  // The problem of a module or an included build that is not there.
  std::string gone_;
  bool is_computed_ = false;
  bool has_computed_names_ = false;
  bool has_computed_scripts_ = false;
};

}  // namespace

bool has_settings(const FileTree& tree, std::string_view folder) {
  return tree.has_file(path::join(folder, "settings.gradle")) ||
         tree.has_file(path::join(folder, "settings.gradle.kts"));
}

Settings read_settings(const FileTree& tree, const RepoPath& folder, const FolderIndex& builds) {
  return SettingsReader(tree, folder, builds).run();
}

}  // namespace testwake::tools::gradle
