#include "js_runner_setup.hpp"

namespace testwake::sources {
namespace {

constexpr Way kRerun{"is run again by Vitest for"};

}  // namespace

void JsRunnerSetup::link_test(size_t test, const FileEntry& file) {
  for (const auto folder : path::ancestors(file.path)) {
    builder_.link(test, runner_at(folder), kSetUpBy);
    if (tests_.runs_vitest(folder)) builder_.link(test, rerun_triggers(), kRerun);
  }
}

void JsRunnerSetup::link_runner_files() {
  for (const auto& file : builder_.tree.files()) link_runner_file(file);
  while (!unread_settings_.empty()) {
    const auto [node, file] = unread_settings_.back();
    unread_settings_.pop_back();
    link_settings(node, *file);
  }
}

size_t JsRunnerSetup::runner_at(std::string_view folder) {
  return builder_.group("runner " + std::string(folder));
}

size_t JsRunnerSetup::rerun_triggers() { return builder_.group("vitest triggers"); }

size_t JsRunnerSetup::as_settings(const FileEntry& file) {
  return builder_.group("settings " + std::string(file.path), [&](size_t node) {
    builder_.graph.nodes[node] = {RepoPath(file.path), builder_.family(file)};
    unread_settings_.emplace_back(node, &file);
  });
}

void JsRunnerSetup::link_runner_file(const FileEntry& file) {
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

void JsRunnerSetup::link_settings(size_t from, const FileEntry& file) {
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
    link_js_modules(builder_, from, {.built = modules.built}, kImports, mention.line);
  });
  if (is_manifest) link_test_scripts(from, folder);
  if (language != Language::JsConfig) return;
  for_each_mention(builder_.details(file), [&](const Mention& mention) {
    if (mention.kind != Kind::ModuleGlob) return;
    const auto glob = path::join(mention.text.starts_with("**") ? "" : folder, mention.text);
    builder_.link(from, builder_.matching(glob), kRerun, mention.line);
  });
}

void JsRunnerSetup::link_test_scripts(size_t from, std::string_view folder) {
  static const Pattern loaded(R"(\s(?:-[rc]|--(?:require|import|(?:experimental-)?loader|preload|)"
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

void JsRunnerSetup::link_set_up(size_t from, const FileEntry& settings, const Mention& mention) {
  for (const Target& target : builder_.resolve(mention, settings)) {
    builder_.link_path(from, target, settings, mention.line);
    JsModules modules;
    specifiers_.add_place(target.path, modules);
    link_loaded(from, modules, mention.line);
  }
}

void JsRunnerSetup::link_loaded(size_t from, const JsModules& modules, int line) {
  for (const FileEntry* file : modules.files) {
    const bool is_code = builder_.family(*file) != FileGraph::Family::Settings;
    builder_.link(from, is_code ? builder_.node_of(*file) : as_settings(*file), kSetUpBy, line);
  }
  link_js_modules(builder_, from, {.built = modules.built}, kSetUpBy, line);
}

}  // namespace testwake::sources
