#include "language.hpp"

#include <unordered_map>
#include <unordered_set>

#include "testwake/base/text.hpp"

namespace testwake::sources {
namespace {

using Table = std::unordered_map<std::string_view, Language>;

Table table_of(std::initializer_list<std::pair<Language, std::string_view>> rows) {
  Table table;
  for (const auto& [language, keys] : rows) {
    for (const auto key : text::words(keys)) table[key] = language;
  }
  return table;
}

Language by_extension(std::string_view extension) {
  if (extension == ".js" || extension == ".ts") return Language::JavaScript;
  static const Table table = table_of({
      {Language::JavaScript, ".jsx .tsx .mjs .cjs .mts .cts"},
      {Language::Markup, ".vue .svelte .astro .mdx"},
      {Language::Python, ".py .pyi .pyx"},
      {Language::Go, ".go"},
      {Language::Rust, ".rs"},
      {Language::Dart, ".dart"},
      {Language::C, ".c .h .cc .hh .cpp .hpp .cxx .hxx .inl .ipp .tpp .inc .cu .cuh .m .mm"},
      {Language::Protobuf, ".proto"},
      {Language::CurlyBraces, ".java .kt .kts .groovy .gradle .scala .swift"},
      {Language::CSharp, ".cs"},
      {Language::Ruby, ".rb .rake"},
      {Language::Shell, ".sh .bash .zsh .bats"},
      {Language::Make, ".mk"},
      {Language::Stylesheet, ".css .scss .sass .less .styl .pcss .postcss"},
  });
  const auto found = table.find(extension);
  return found == table.end() ? Language::None : found->second;
}

Language by_name(std::string_view name) {
  static const Table table = table_of({
      {Language::Make, "Makefile makefile GNUmakefile"},
      {Language::Ruby, "Rakefile Gemfile"},
      {Language::PackageJson, "package.json"},
      {Language::JsConfig, "jest.config.json"},
      {Language::CargoToml, "Cargo.toml"},
      {Language::PyProject, "pyproject.toml"},
      {Language::GoMod, "go.mod"},
      {Language::Pubspec, "pubspec.yaml"},
  });
  if (const auto found = table.find(name); found != table.end()) return found->second;
  const bool is_tsconfig = name.starts_with("tsconfig") || name.starts_with("jsconfig");
  return is_tsconfig && name.ends_with(".json") ? Language::TsConfig : Language::None;
}

// jest.config.js.test.ts, and not jest.config.test.js, which may configure a kind of test.
bool is_test_of_config(std::string_view name) {
  return text::has(name, "s.test.") || text::has(name, "s.spec.");
}

bool is_js_config(std::string_view name) {
  return (name.starts_with("vite") || name.starts_with("jest") || name.starts_with("webpack")) &&
         (text::has(name, ".config.") || text::has(name, ".workspace.")) &&
         !is_test_of_config(name);
}

bool lists_js_plugins(std::string_view name) {
  return name.starts_with(".babelrc") || name.starts_with("babel.config.") ||
         name.starts_with(".mocharc.");
}

// Discovery reads these, and knows which of their paths are dependencies.
bool is_member_list(std::string_view name) {
  return name == "Package.swift" || name.starts_with("settings.gradle");
}

// Manifests, lockfiles and the registry list paths without reading them, and discovery knows what
// they mean. Prose and ignore rules make no program read a file. Media are listed only to save
// time.
bool holds_no_settings(std::string_view name, std::string_view extension) {
  static const auto listed = [] {
    const auto words = text::words(
        "registry.toml pnpm-workspace.yaml package.yaml lerna.json npm-shrinkwrap.json go.work "
        "composer.json melos.yaml pom.xml CMakeLists.txt setup.cfg tox.ini tox.toml Pipfile "
        "Package.resolved CODEOWNERS .gitattributes .gitmodules "
        ".lock .lockb .locked .lockfile .sum .gemspec .csproj .fsproj .vbproj .sln .slnx "
        ".md .markdown .rst .adoc .patch .diff .map .snap .po .pot .log "
        ".png .jpg .jpeg .gif .webp .avif .ico .svg .pdf .woff .woff2 .ttf .otf .eot .mp3 .mp4 "
        ".wav .webm .zip .gz .tgz .xz .zst .tar .jar .wasm .so .a .dll .exe .bin .pyc .class");
    return std::unordered_set(words.begin(), words.end());
  }();
  return listed.contains(extension) || listed.contains(name) || name.ends_with("ignore") ||
         text::has(name, "-lock.") || (extension == ".txt" && text::has(name, "requirements"));
}

}  // namespace

bool is_stylesheet(std::string_view file) {
  return by_extension(path::extension(file)) == Language::Stylesheet;
}

Language language_of(const FileEntry& file) {
  if (file.kind == FileKind::Symlink || file.kind == FileKind::Submodule) return Language::None;
  const auto name = path::name(file.path);
  if (lists_js_plugins(name)) return Language::JsPlugins;
  const auto extension = path::extension(name);
  const Language language = by_extension(extension);
  if (language == Language::JavaScript && is_js_config(name)) return Language::JsConfig;
  if (language == Language::CurlyBraces && is_member_list(name)) return Language::None;
  if (language != Language::None) return language;
  if (const Language named = by_name(name); named != Language::None) return named;
  if (extension.empty() && file.kind == FileKind::Executable) return Language::Shebang;
  // No test can read what a sparse checkout leaves out, and git might have to fetch it.
  return file.absent || holds_no_settings(name, extension) ? Language::None : Language::Settings;
}

}  // namespace testwake::sources
