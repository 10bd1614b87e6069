#pragma once

#include <cstdint>
#include <string_view>

#include "testwake/model/file_tree.hpp"

namespace testwake::sources {

enum class Language : std::uint8_t {
  None,
  JavaScript,
  // Vue, Svelte, Astro and MDX.
  Markup,
  // The configuration of Babel or Mocha, in which any string may name a module.
  JsPlugins,
  // The configuration of Vite, Vitest, Jest or webpack.
  JsConfig,
  Python,
  Go,
  Rust,
  Dart,
  C,
  Protobuf,
  // Java, Kotlin, Groovy, Scala and Swift.
  CurlyBraces,
  CSharp,
  Ruby,
  Shell,
  Make,
  // An executable whose first line names its language.
  Shebang,
  PackageJson,
  TsConfig,
  CargoToml,
  PyProject,
  GoMod,
  Pubspec,
  Stylesheet,
  // Any other text that a program may take paths from.
  Settings,
};

// A larger one holds data.
inline constexpr size_t kLargestSettingsFile = 1U << 20U;

Language language_of(const FileEntry& file);

bool is_stylesheet(std::string_view file);

// The tokenizer reads it as JavaScript.
inline bool is_js_syntax(Language language) {
  return language >= Language::JavaScript && language <= Language::JsConfig;
}

// It is run or compiled, and so is no manifest.
inline bool is_program(Language language) {
  return language != Language::None && language < Language::PackageJson;
}

// Whoever uses the file also uses what it mentions. A manifest speaks only for its own package.
inline bool passes_mentions_on(Language language) {
  return is_program(language) || language >= Language::Stylesheet;
}

}  // namespace testwake::sources
