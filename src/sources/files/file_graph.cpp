// What holds for every language: paths, symlinks, and test files whose imports are not followed.
#include "testwake/sources/file_graph.hpp"

#include "builder.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::sources {
namespace {

FileTree with_missing(const FileTree& tree, const std::vector<RepoPath>& missing) {
  if (missing.empty()) return tree;
  std::vector<FileEntry> entries(tree.files().begin(), tree.files().end());
  for (const auto& file : missing) entries.push_back({file, Digest::of("missing")});
  std::sort(entries.begin(), entries.end(),
            [](const FileEntry& left, const FileEntry& right) { return left.path < right.path; });
  const auto read = [tree](const FileEntry& entry) {
    const FileEntry* real = tree.find(entry.path);
    return real == nullptr ? std::string() : tree.bytes_to_scan(*real);
  };
  return {std::move(entries),
          {.read = read,
           .read_start =
               [tree](const FileEntry& entry) {
                 return tree.has_file(entry.path) ? tree.start_of(entry) : "";
               },
           .ignores = [tree](std::string_view place) { return tree.is_git_ignored(place); },
           .prefix = tree.prefix()}};
}

bool is_test_of_other_language(std::string_view file) {
  static const Pattern test(
      R"((?:^|/)(?:Test[A-Z]\w*|\w*(?:Tests?|TestCase|Spec|[a-z]IT))\.(?:java|kt|groovy|scala|swift|cs)$)"
      R"(|(?:^|/)(?:test_[^/]*|[^/]*[_.-](?:tests?|spec|unittest))\.(?:dart|rb|c|cc|cpp|cxx|sh)$)"
      R"(|\.bats$)");
  return test.found_in(file);
}

void link_symlink(GraphBuilder& builder, const FileEntry& file) {
  static constexpr Way kLinksTo{"links to"};
  if (const auto real = builder.tree.follow_links(file.path)) {
    builder.link(builder.node_of(file), builder.folder(*real), kLinksTo);
  }
}

void link_paths(GraphBuilder& builder, const FileEntry& file) {
  const size_t from = builder.node_of(file);
  const auto take = [&](const Mention& mention) {
    if (mention.kind == Kind::Unreadable) builder.leave_gap(file, 0, "cannot be read", true);
    if (mention.kind == Kind::Computed) builder.leave_gap(file, mention.line, "computes an import");
    const bool is_code = mention.kind == Kind::CodeFile || mention.kind == Kind::Include;
    if (!is_code && (mention.kind < Kind::Path || mention.kind > Kind::Member)) return;
    for (const Target& target : builder.resolve(mention, file)) {
      builder.link_path(from, target, file, mention.line);
    }
  };
  for_each_mention(builder.sources.mentions(file), take);
  for_each_mention(builder.details(file), take);
}

void note_imports_between(GraphBuilder& builder) {
  const ProjectIndex& index = builder.resolver.index();
  FileGraph& graph = builder.graph;
  for (const auto& node : graph.nodes) {
    if (node.file.empty()) continue;
    const auto importers = index.around(node.file);
    for (const auto& arc : node.arcs) {
      if (arc.way != &kImports) continue;
      // A package's group starts with a file of its own.
      const auto* target = &graph.nodes[arc.to];
      if (target->file.empty() && !target->arcs.empty()) target = &graph.nodes[target->arcs[0].to];
      if (target->file.empty()) continue;
      for (const size_t owner : index.around(target->file)) {
        for (const size_t importer : importers) graph.imports_between.emplace(importer, owner);
      }
    }
  }
}

}  // namespace

FileGraph file_graph(const Workspace& workspace, const std::vector<Package>& packages,
                     const FileTree& tree, const std::vector<RepoPath>& wanted, ScanCache& cache) {
  std::vector<RepoPath> missing = wanted;
  std::erase_if(missing, [&](const RepoPath& file) { return tree.has_file(file); });
  const FileTree whole = with_missing(tree, missing);
  GraphBuilder builder(workspace, packages, whole, cache);
  link_js_files(builder);
  link_python_files(builder);
  link_go_files(builder);
  link_rust_files(builder);
  for (const auto& file : whole.files()) {
    const auto family = builder.family(file);
    if (file.kind == FileKind::Symlink) link_symlink(builder, file);
    if (family != FileGraph::Family::Settings) link_paths(builder, file);
    if (family == FileGraph::Family::Other && is_test_of_other_language(file.path)) {
      builder.add_test(file);
      builder.leave_gap(file, 0, "is in a language whose imports are not followed");
    }
  }
  note_imports_between(builder);
  return std::move(builder.graph);
}

}  // namespace testwake::sources
