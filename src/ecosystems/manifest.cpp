#include "manifest.hpp"

#include <fmt/core.h>

#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/model/limits.hpp"

namespace testwake::ecosystems {
namespace {

Node parse(std::string_view content, std::string_view file) {
  if (file.ends_with(".json")) return formats::read_json(content, file);
  if (file.ends_with(".yaml")) return formats::read_yaml(content, file);
  return formats::read_toml(content, file);
}

}  // namespace

Manifest Manifest::read(const FileTree& tree, std::string_view folder, std::string_view name) {
  Manifest manifest{.file = path::join(folder, name)};
  try {
    const auto content = tree.text(manifest.file);
    if (!content) return manifest;
    manifest.root = parse(*content, manifest.file);
    manifest.expect_map(manifest.root);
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
    std::string content = tree.text(file).value_or("");
    check_size(file, content.size(), kLargestScriptFile);
    return content;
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

void link_path(Package& package, const FileTree& tree, std::string_view folder,
               std::string_view written, const Origin& origin, bool test_only) {
  const auto target = tree.resolve(folder, text::replace_all(written, "\\", "/"));
  if (!target) return;
  const RepoPath real = tree.follow_links(*target).value_or(*target);
  if (real != *target) {
    package.references.push_back({.path = *target, .origin = origin, .test_only = test_only});
  }
  package.links.push_back({real, origin, test_only});
}

void NameIndex::add(const std::string& name, const RepoPath& folder) {
  if (!name.empty()) folders_[name].push_back(folder);
}

bool NameIndex::link(Package& package, const std::string& name, const Origin& origin,
                     bool test_only) const {
  const auto found = folders_.find(name);
  if (found == folders_.end()) return false;
  for (const auto& folder : found->second) package.links.push_back({folder, origin, test_only});
  return true;
}

}  // namespace testwake::ecosystems
