// JavaScript's imports, mocks and snapshots, and what a runner loads for every test.
#include <fmt/core.h>

#include "js_tests.hpp"
#include "testwake/formats/spellings.hpp"

namespace testwake::sources {
namespace {

class JsLinker {
 public:
  explicit JsLinker(GraphBuilder& builder)
      : builder_(builder), specifiers_(builder), tests_(builder, specifiers_) {}

  void run() {
    // jest.config.test.js may be a configuration, or the test of one.
    for (const FileEntry* file : builder_.files_of(FileGraph::Family::Settings)) {
      if (!tests_.is_test(*file, true)) continue;
      builder_.graph.nodes[builder_.node_of(*file)].family = FileGraph::Family::JavaScript;
    }
    const auto sources = builder_.files_of(FileGraph::Family::JavaScript);
    for (const FileEntry* file : sources) index_mock(*file);
    for (const auto& file : builder_.tree.files()) {
      if (builder_.family(file) != FileGraph::Family::Settings) link_code(file);
    }
    const auto imported = builder_.imported();
    for (const FileEntry* file : sources) {
      if (tests_.is_test(*file, imported[builder_.node_of(*file)])) link_test(*file);
    }
    for (const auto& file : builder_.tree.files()) link_runner_file(file);
    while (!unread_settings_.empty()) {
      const auto [node, file] = unread_settings_.back();
      unread_settings_.pop_back();
      link_settings(node, *file);
    }
  }

 private:
  static constexpr Way kBuilt{"may import", "imports built output whose source is not known"};
  static constexpr Way kMocked{"may be replaced by"};
  static constexpr Way kSnapshot{"has the snapshot"};
  static constexpr Way kRerun{"is run again by Vitest for"};

  void link_modules(size_t from, const JsModules& modules, const Way& way, int line) {
    for (const FileEntry* file : modules.files) builder_.link(from, file, way, line);
    for (const auto& package : modules.built) builder_.link(from, build_of(package), kBuilt, line);
  }

  size_t build_of(const RepoPath& package) {
    static const Pattern of_tests(R"((?:^|/)(?:__\w+__|tests?)/|\.(?:test|spec)\.)");
    return builder_.group("build " + package, [&](size_t node) {
      const RepoPath sources = path::join(package, "src");
      const RepoPath& folder = builder_.tree.has_folder(sources) ? sources : package;
      for (const auto& file : builder_.sources.at_or_below(folder)) {
        if (builder_.family(file) != FileGraph::Family::Settings &&
            !of_tests.found_in(file.path.substr(folder.size()))) {
          builder_.link(node, &file, kHolds);
        }
      }
    });
  }

  // A mock stands for the module beside its folder, and for the package of its name.
  void index_mock(const FileEntry& mock) {
    constexpr std::string_view kFolder = "__mocks__/";
    const size_t at = mock.path.rfind(kFolder);
    if (at == std::string_view::npos) return;
    const auto stem = mock.path.substr(0, mock.path.rfind('.')).substr(at + kFolder.size());
    for (const auto name : {stem, path::name(stem) == "index" ? path::parent(stem) : stem}) {
      const size_t node = builder_.group("mock " + std::string(name), [](size_t) {});
      builder_.link(node, &mock, kHolds);
      mocks_.emplace(name, node);
    }
    const auto mocked =
        specifiers_.resolve("./" + std::string(stem), mock.path.substr(0, at == 0 ? 0 : at - 1));
    for (const FileEntry* file : mocked.files)
      builder_.link(builder_.node_of(*file), &mock, kMocked);
  }

  void link_code(const FileEntry& file) {
    const size_t from = builder_.node_of(file);
    const bool is_js = builder_.family(file) == FileGraph::Family::JavaScript;
    for_each_mention(builder_.sources.mentions(file), [&](const Mention& mention) {
      if (mention.kind == Kind::JsImport && !mention.text.ends_with('*'))
        link_import(file, mention);
      JsModules modules;
      if (mention.kind == Kind::Program) specifiers_.add_program(mention.text, modules);
      if (is_js && is_path(mention.kind)) add_unlisted(mention, file, modules);
      link_modules(from, modules, mention.kind == Kind::Program ? kStarts : kNames, mention.line);
    });
    if (!is_js && !is_stylesheet(file.path)) return;
    for_each_mention(builder_.details(file), [&](const Mention& mention) {
      // Only Jest takes code in a string for an import.
      if (mention.kind == Kind::MaybeImport && (!is_js || tests_.has_jest()))
        link_import(file, mention);
      if (mention.kind == Kind::ModuleGlob || mention.kind == Kind::PartlyComputed) {
        link_pattern(file, mention);
      }
    });
  }

  // A path that names no file may lack its extension, or name built output.
  void add_unlisted(const Mention& mention, const FileEntry& file, JsModules& modules) const {
    for (const Target& target : builder_.resolve(mention, file)) {
      if (target.type == Target::Type::Pattern || builder_.tree.has_file(target.path)) continue;
      // Joined to something unknown, "index" is not the module beside the file.
      if (mention.kind == Kind::BasedPath && !text::has(mention.text, "/")) continue;
      specifiers_.add_place(target.path, modules);
    }
  }

  void link_import(const FileEntry& file, const Mention& mention) {
    const size_t from = builder_.node_of(file);
    const JsModules modules = specifiers_.resolve(mention.text, path::parent(file.path));
    link_modules(from, modules, mention.kind == Kind::JsImport ? kImports : kNames, mention.line);
    const auto name = mention.text.substr(mention.text.starts_with("node:") ? 5 : 0);
    if (const auto mock = mocks_.find(name); mock != mocks_.end()) {
      builder_.link(from, mock->second, kImports, mention.line);
    } else if (mention.kind == Kind::JsImport && modules.size() == 0 && !modules.is_elsewhere &&
               !is_environment(mention.text)) {
      builder_.leave_gap(
          file, mention.line,
          fmt::format("imports '{}', which is no known alias or dependency", mention.text), true);
    }
  }

  // As in `@vitest-environment node`.
  bool is_environment(std::string_view name) const {
    return name == "node" || name == "jsdom" ||
           specifiers_.is_installed("jest-environment-" + std::string(name));
  }

  void link_pattern(const FileEntry& file, const Mention& mention) {
    const size_t from = builder_.node_of(file);
    auto pattern = mention.text;
    const bool is_glob = mention.kind == Kind::ModuleGlob;
    if (!is_glob) {
      pattern = pattern.substr(0, pattern.find('?'));
      const auto extension = path::extension(pattern);
      if (formats::is_js_extension(extension)) pattern.remove_suffix(extension.size());
    }
    bool is_known = false;
    for (const auto& place : specifiers_.places_of(pattern, path::parent(file.path))) {
      if (!builder_.tree.has_folder(Glob::fixed_prefix(place)) && Glob::has_wildcard(place))
        continue;
      is_known = true;
      builder_.link(from, is_glob ? builder_.matching(place) : computed_modules(place),
                    is_glob ? kImports : kPartlyComputed, mention.line);
    }
    if (!is_known)
      builder_.leave_gap(file, mention.line, "computes an import", !is_relative(pattern));
  }

  size_t computed_modules(const std::string& pattern) {
    return builder_.group("modules " + pattern, [&](size_t node) {
      const size_t star = std::min(pattern.find('*'), pattern.size());
      const std::string_view head = std::string_view(pattern).substr(0, star);
      const std::string_view tail =
          std::string_view(pattern).substr(std::min(star + 1, pattern.size()));
      const auto folder = head.ends_with('/') ? head.substr(0, star - 1) : path::parent(head);
      for (const auto& file : builder_.sources.at_or_below(folder)) {
        if (file.path.starts_with(head) && text::has(file.path.substr(star), tail)) {
          builder_.link(node, &file, kHolds);
        }
      }
    });
  }

  size_t runner_at(std::string_view folder) {
    return builder_.group("runner " + std::string(folder), [](size_t) {});
  }

  size_t rerun_triggers() {
    return builder_.group("vitest triggers", [](size_t) {});
  }

  void link_test(const FileEntry& file) {
    const size_t from = builder_.node_of(file);
    const std::string snapshot = "__snapshots__/" + std::string(path::name(file.path)) + ".snap";
    for (const auto& place :
         {path::join(path::parent(file.path), snapshot), std::string(file.path) + ".snap",
          std::string(file.path) + ".snapshot"}) {
      builder_.link(from, builder_.tree.find(place), kSnapshot);
    }
    const size_t test = builder_.add_test(file);
    for (const auto folder : path::ancestors(file.path)) {
      builder_.link(test, runner_at(folder), kSetUpBy);
      if (tests_.runs_vitest(folder)) builder_.link(test, rerun_triggers(), kRerun);
    }
  }

  // A file as the runner itself loads it. Its paths list files, and load only what sets tests up.
  size_t as_settings(const FileEntry& file) {
    return builder_.group("settings " + std::string(file.path), [&](size_t node) {
      builder_.graph.nodes[node] = {RepoPath(file.path), builder_.family(file)};
      unread_settings_.emplace_back(node, &file);
    });
  }

  void link_runner_file(const FileEntry& file) {
    static const Pattern set_up(R"(^(?:(?:jest|vitest)[.-]setup|setupTests)\.[cm]?[jt]sx?$)");
    const auto name = path::name(file.path);
    const auto folder = path::parent(file.path);
    const Language language = builder_.sources.language(file);
    const bool is_manifest = language == Language::PackageJson;
    if (is_manifest || name.starts_with("vite.config.") || name.starts_with("vitest.config.")) {
      builder_.link(rerun_triggers(), &file, kHolds);
    }
    if (is_manifest || language == Language::JsPlugins ||
        (language == Language::JsConfig && !name.starts_with("webpack"))) {
      builder_.link(runner_at(folder), as_settings(file), kHolds);
    } else if (language == Language::TsConfig || set_up.found_in(name)) {
      builder_.link(runner_at(folder), &file, kHolds);
    }
  }

  void link_settings(size_t from, const FileEntry& file) {
    const Language language = builder_.sources.language(file);
    const bool is_manifest = language == Language::PackageJson;
    const auto folder = path::parent(file.path);
    const auto mentions = builder_.sources.mentions_as(
        file, language == Language::JavaScript ? Language::JsConfig : language);
    for_each_mention(mentions, [&](const Mention& mention) {
      const bool sets_up = mention.use == Use::Setup;
      if (is_path(mention.kind) && sets_up) link_set_up(from, file, mention);
      if (mention.kind != Kind::JsImport || (is_manifest && !sets_up)) return;
      const JsModules modules = specifiers_.resolve(mention.text, folder);
      if (sets_up) return link_loaded(from, modules, mention.line);
      for (const FileEntry* each : modules.files) {
        builder_.link(from, as_settings(*each), kImports, mention.line);
      }
      link_modules(from, {.built = modules.built}, kImports, mention.line);
    });
    if (is_manifest) link_test_scripts(from, folder);
    if (language != Language::JsConfig) return;
    for_each_mention(builder_.details(file), [&](const Mention& mention) {
      if (mention.kind != Kind::ModuleGlob) return;
      const auto glob = path::join(mention.text.starts_with("**") ? "" : folder, mention.text);
      builder_.link(from, builder_.matching(glob), kRerun, mention.line);
    });
  }

  void link_test_scripts(size_t from, std::string_view folder) {
    static const Pattern loaded(
        R"(\s(?:-[rc]|--(?:require|import|(?:experimental-)?loader|preload|)"
        R"(config|setupFiles\w*|globalSetup))[=\s]+['"]?([^\s'"]+))");
    for (const auto& script : specifiers_.manifest(folder)["scripts"].items()) {
      if (!text::has(script.key(), "test")) continue;
      for (const auto& match : loaded.all(script.text())) {
        JsModules modules = specifiers_.resolve(match[1], folder);
        specifiers_.add_place(path::join(folder, match[1]), modules);
        link_loaded(from, modules, 0);
      }
    }
  }

  void link_set_up(size_t from, const FileEntry& settings, const Mention& mention) {
    for (const Target& target : builder_.resolve(mention, settings)) {
      builder_.link_path(from, target, settings, mention.line);
      JsModules modules;
      specifiers_.add_place(target.path, modules);
      link_loaded(from, modules, mention.line);
    }
  }

  void link_loaded(size_t from, const JsModules& modules, int line) {
    for (const FileEntry* file : modules.files) {
      const bool is_code = builder_.family(*file) != FileGraph::Family::Settings;
      builder_.link(from, is_code ? builder_.node_of(*file) : as_settings(*file), kSetUpBy, line);
    }
    link_modules(from, {.built = modules.built}, kSetUpBy, line);
  }

  GraphBuilder& builder_;
  JsSpecifiers specifiers_;
  JsTests tests_;
  std::unordered_map<std::string_view, size_t> mocks_;
  std::vector<std::pair<size_t, const FileEntry*>> unread_settings_;
};

}  // namespace

void link_js_files(GraphBuilder& builder) { JsLinker(builder).run(); }

}  // namespace testwake::sources
