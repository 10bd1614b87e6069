// What one file says about others, in the packed form that is remembered between runs.
//
//   mention = kind use line size text     (1, 1, 4 and 2 bytes, then the text)
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <unordered_set>

namespace testwake::sources {

enum class Kind : std::uint8_t {
  JsImport,
  // With slashes for dots, and "./" or "../" if it is relative.
  PythonImport,
  GoImport,
  DartImport,
  Include,
  SystemInclude,
  // Code that is compiled in by its path from the file's folder.
  CodeFile,
  // In these four, `*` stands for what is computed. A bare literal:
  Path,
  // Joined to the file's folder, to the project's, or to something unknown:
  FilePath,
  ProjectPath,
  BasedPath,
  // A string that counts only if it is exactly the path of a file.
  FileName,
  // "NAME\nPATH": a FilePath in a Python variable, which counts if another module imports that.
  FolderVariable,
  // A workspace member that a command names, as `--filter` does.
  Member,
  // A command's name, which a sibling may install.
  Program,
  // A command starts Vitest or Jest, which look upward for their configuration.
  Runner,
  Extends,
  // "PATTERN\nTARGET", each with at most one `*`.
  Alias,
  BaseUrl,
  // A name among a manifest's dependencies.
  Requires,
  Unreadable,

  // The rest are details, which only the graph of files asks for.
  // An import of which nothing is known.
  Computed,
  // The start and the end of a specifier, around a `*` that may stand for folders too.
  PartlyComputed,
  ModuleGlob,
  // What reads like an import, and need not lead anywhere.
  MaybeImport,
  // The word with which it declares a test.
  DeclaresTests,
  TestGlob,
  TestRegex,
  // "a/b" for `mod b;` inside `mod a {}`.
  RustModule,
};

enum class Use : std::uint8_t {
  Code,
  // A tool's settings or a script, which name test files without shipping them.
  Settings,
  // A test runner loads it before every test.
  Setup,
  Tests,
  // A script that neither builds nor tests, though a test might start it.
  Chore,
};

// PATH_MAX: nothing longer names a file.
inline constexpr size_t kLongestMention = 4096;

struct Mention {
  Kind kind = Kind::Path;
  Use use = Use::Code;
  int line = 0;
  std::string_view text;
};

inline bool is_path(Kind kind) { return kind >= Kind::Path && kind <= Kind::BasedPath; }

inline bool is_relative(std::string_view specifier) {
  return specifier.starts_with("./") || specifier.starts_with("../") || specifier == "." ||
         specifier == "..";
}

// What follows the last `node_modules/`, if there is one.
inline std::string_view below_node_modules(std::string_view written) {
  constexpr std::string_view kFolder = "node_modules/";
  const size_t at = written.rfind(kFolder);
  return at == std::string_view::npos ? std::string_view() : written.substr(at + kFolder.size());
}

template <typename Visit>
void for_each_mention(std::string_view packed, const Visit& visit) {
  constexpr size_t kHeadSize = 8;
  while (packed.size() >= kHeadSize) {
    Mention mention{static_cast<Kind>(packed[0]), static_cast<Use>(packed[1])};
    std::uint16_t size = 0;
    std::memcpy(&mention.line, packed.data() + 2, sizeof mention.line);
    std::memcpy(&size, packed.data() + 6, sizeof size);
    mention.text = packed.substr(kHeadSize, size);
    packed.remove_prefix(kHeadSize + mention.text.size());
    visit(mention);
  }
}

// Packs mentions, keeping the first of those that differ only in their line.
class MentionWriter {
 public:
  explicit MentionWriter(std::string_view source = {}) : source_(source) {}

  void add(const Mention& mention);
  // The line of a place in the source. Quickest for places in order.
  int line_at(const char* place);
  // Past the limit on their size, one mention says that the file is unreadable.
  std::string finish() &&;

 private:
  bool is_full() const;

  std::string_view source_;
  size_t counted_to_ = 0;
  int line_ = 1;
  std::string packed_;
  std::unordered_set<std::string> seen_;
};

}  // namespace testwake::sources
