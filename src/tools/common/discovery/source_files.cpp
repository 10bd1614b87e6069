#include "testwake/tools/source_files.hpp"
#include <list>
#include "../../tool.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools {
namespace {

using SourcePatterns = std::list<std::pair<const Sources*, Pattern>>;

SourcePatterns compile_each(std::string_view Sources::*pattern) {
  SourcePatterns compiled;
  for (const Tool& tool : all_tools()) {
    if (!(tool.sources.*pattern).empty())
      compiled.emplace_back(&tool.sources, tool.sources.*pattern);
  }
  return compiled;
}

}  // namespace

bool is_source(std::string_view file) {
  const auto extension = path::extension(file);
  return std::ranges::any_of(
      all_tools(), [&](const Tool& tool) { return contains(tool.sources.extensions, extension); });
}

std::optional<RepoPath> unit_of_test_file(const RepoPath& file) {
  static const SourcePatterns names = compile_each(&Sources::test_files);
  for (const auto& [sources, pattern] : names) {
    if (pattern.found_in(file))
      return sources->tests_by_folder ? path::display(path::parent(file)) : file;
  }
  return std::nullopt;
}

RepoPath manifest_of_compiled(const FileTree& tree, const RepoPath& folder) {
  for (const Tool& tool : all_tools()) {
    if (tool.sources.compiled_manifest.empty()) continue;
    if (RepoPath file = path::join(folder, tool.sources.compiled_manifest); tree.has_file(file))
      return file;
  }
  return path::any_file_in(folder);
}

}  // namespace testwake::tools
