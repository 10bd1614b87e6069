// Names that the readers of manifests, lockfiles and sources must all take alike.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "testwake/base/text.hpp"

namespace testwake::formats {

inline constexpr std::array<std::string_view, 4> kNpmDependencyTables{
    "dependencies", "optionalDependencies", "peerDependencies", "devDependencies"};

// "@scope/name" of "@scope/name@range".
inline std::string_view npm_name_in(std::string_view descriptor) {
  return descriptor.substr(0, descriptor.find('@', 1));
}

// With its dot. TypeScript's count too.
inline bool is_js_extension(std::string_view extension) {
  return text::is_one_of(extension, {".js", ".jsx", ".ts", ".tsx", ".mjs", ".cjs", ".mts", ".cts"});
}

// As PEP 503 compares names.
inline std::string normalized_python_name(std::string_view name) {
  std::string found;
  for (const char each : text::lower(name)) {
    const bool separates = each == '-' || each == '_' || each == '.';
    if (!separates || !found.ends_with('-')) found += separates ? '-' : each;
  }
  return found;
}

inline bool is_gradle_script(std::string_view file) {
  return file.ends_with(".gradle") || file.ends_with(".gradle.kts");
}

}  // namespace testwake::formats
