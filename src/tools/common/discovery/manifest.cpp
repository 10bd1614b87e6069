#include "manifest.hpp"

#include <fmt/format.h>

#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/formats/encoding.hpp"
#include "testwake/model/limits.hpp"

namespace testwake::tools {

Manifest Manifest::read(const FileTree& tree, std::string_view folder, std::string_view name,
                        Check check) {
  Manifest manifest{.file = path::join(folder, name)};
  try {
    const auto content = tree.text(manifest.file);
    if (!content) return manifest;
    manifest.root = formats::read_document(*content, manifest.file);
    manifest.expect_map(manifest.root);
    if (check != nullptr) check(*content, manifest.file);
  } catch (const Error& error) {
    manifest.problem = error.what();
  }
  manifest.exists = true;
  return manifest;
}

void Manifest::expect_map(const Node& node) {
  if (!node.is_null() && !node.is_map()) reject(node, "a table of keys and values");
}

void Manifest::expect_strings(const Node& node) {
  if (node.is_null() || (node.is_list() && node.strings().size() == node.items().size())) return;
  reject(node, "a list of strings");
}

void Manifest::reject(const Node& node, std::string_view expected) {
  const std::string what = node.key().empty() ? "the document" : "'" + node.key() + "'";
  keep_first(problem, fmt::format("{}: {} must be {}", origin(node).describe(), what, expected));
}

std::string text_or_empty(const FileTree& tree, std::string_view file) {
  std::string unreported;
  return read_text(tree, file, unreported);
}

std::string read_text(const FileTree& tree, std::string_view file, std::string& problem) {
  try {
    return tree.text(file).value_or("");
  } catch (const Error& error) {
    keep_first(problem, error.what());
    return "";
  }
}

std::string read_script(const FileTree& tree, std::string_view file, std::string& problem) {
  try {
    const std::string content = tree.text(file).value_or("");
    check_size(file, content.size(), kLargestScriptFile);
    std::string buffer;
    // pip, Python and Gradle end a line at a lone carriage return too.
    return text::replace_all(text::replace_all(formats::as_utf8(content, buffer), "\r\n", "\n"),
                             "\r", "\n");
  } catch (const Error& error) {
    keep_first(problem, error.what());
    return "";
  }
}

std::optional<std::string> read_source(const FileTree& tree, const FileEntry& file) {
  try {
    return tree.bytes(file);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<RepoPath> file_above(const FileTree& tree, std::string_view folder,
                                   std::string_view name) {
  for (;; folder = path::parent(folder)) {
    RepoPath file = path::join(folder, name);
    if (tree.has_file(file)) return file;
    if (folder.empty()) return std::nullopt;
  }
}

std::string wrapper_or(const FileTree& tree, std::string_view folder, std::string_view wrapper,
                       std::string_view program) {
  const auto file = file_above(tree, folder, wrapper);
  if (!file) return std::string(program);
  const std::string way = path::relative(*file, folder);
  // A wrapper that was committed from Windows has no execute bit.
  return (tree.find(*file)->kind == FileKind::Regular ? "sh " : "") +
         shell::quote(way == wrapper ? "./" + way : way);
}

bool starts_testwake(std::string_view script) {
  static const Pattern program(R"((?:^|[\s/@;&])testwake(?:\s|$))");
  return program.found_in(script);
}

void keep_first(std::string& problem, const std::string& another) {
  if (problem.empty()) problem = another;
}

}  // namespace testwake::tools
