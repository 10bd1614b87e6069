// JavaScript's imports, mocks and snapshots.
#include <fmt/format.h>

#include "js_runner_setup.hpp"
#include "testwake/formats/spellings.hpp"

namespace testwake::sources {
namespace {

class JsLinker {
 public:
  explicit JsLinker(GraphBuilder& builder)
      : builder_(builder),
        specifiers_(builder),
        tests_(builder, specifiers_),
        runners_(builder, specifiers_, tests_) {}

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
    runners_.link_runner_files();
  }

 private:
  static constexpr Way kMocked{"may be replaced by"};
  static constexpr Way kSnapshot{"has the snapshot"};

  // A mock stands for the module beside its folder, and for the package of its name.
  void index_mock(const FileEntry& mock) {
    constexpr std::string_view kFolder = "__mocks__/";
    const size_t at = mock.path.rfind(kFolder);
    if (at == std::string_view::npos) return;
    const auto stem = mock.path.substr(0, mock.path.rfind('.')).substr(at + kFolder.size());
    for (const auto name : {stem, path::name(stem) == "index" ? path::parent(stem) : stem}) {
      const size_t node = builder_.group("mock " + std::string(name));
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
      link_js_modules(builder_, from, modules, mention.kind == Kind::Program ? kStarts : kNames,
                      mention.line);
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
      if (target.type >= Target::Type::Pattern || builder_.tree.has_file(target.path)) continue;
      // Joined to something unknown, "index" is not the module beside the file.
      if (mention.kind == Kind::BasedPath && !text::has(mention.text, "/")) continue;
      specifiers_.add_place(target.path, modules);
    }
  }

  void link_import(const FileEntry& file, const Mention& mention) {
    const size_t from = builder_.node_of(file);
    const JsModules modules = specifiers_.resolve(mention.text, path::parent(file.path));
    link_js_modules(builder_, from, modules, mention.kind == Kind::JsImport ? kImports : kNames,
                    mention.line);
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

  void link_test(const FileEntry& file) {
    const size_t from = builder_.node_of(file);
    const std::string snapshot = "__snapshots__/" + std::string(path::name(file.path)) + ".snap";
    for (const auto& place :
         {path::join(path::parent(file.path), snapshot), std::string(file.path) + ".snap",
          std::string(file.path) + ".snapshot"}) {
      builder_.link(from, builder_.tree.find(place), kSnapshot);
    }
    runners_.link_test(builder_.add_test(file), file);
  }

  GraphBuilder& builder_;
  JsSpecifiers specifiers_;
  JsTests tests_;
  JsRunnerSetup runners_;
  std::unordered_map<std::string_view, size_t> mocks_;
};

}  // namespace

void link_js_files(GraphBuilder& builder) { JsLinker(builder).run(); }

}  // namespace testwake::sources
