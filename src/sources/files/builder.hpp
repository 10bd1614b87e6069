// What each language's rules add their nodes and arcs to.
#pragma once

#include "../resolver.hpp"
#include "details.hpp"
#include "testwake/sources/file_graph.hpp"

namespace testwake::sources {

inline constexpr Way kImports{"imports"};
inline constexpr Way kNames{"names"};
inline constexpr Way kStarts{"starts"};
inline constexpr Way kHolds{"holds"};
inline constexpr Way kSetUpBy{"is set up by"};
inline constexpr Way kCompiledWith{"is compiled with"};
inline constexpr Way kPartlyComputed{"may import", "computes part of an import"};

class GraphBuilder {
 public:
  using Family = FileGraph::Family;

  GraphBuilder(const Workspace& workspace, const std::vector<Package>& all_packages,
               const FileTree& files, ScanCache& cache);

  size_t node_of(const FileEntry& file) const {
    return static_cast<size_t>(&file - tree.files().data());
  }
  Family family(const FileEntry& file) const { return graph.nodes[node_of(file)].family; }
  std::vector<const FileEntry*> files_of(Family wanted) const;
  std::string_view details(const FileEntry& file) const { return details_[node_of(file)]; }
  bool has_detail(const FileEntry& file, Kind kind) const;
  // Through symlinks.
  const FileEntry* find(std::string_view place) const;
  Targets resolve(const Mention& mention, const FileEntry& file) const;

  void link(size_t from, size_t to, const Way& way, int line = 0);
  void link(size_t from, const FileEntry* to, const Way& way, int line = 0);
  // The node for a key. The first time, `fill` is given it to add its arcs.
  template <typename Fill>
  size_t group(std::string key, const Fill& fill) {
    const auto [entry, is_new] = groups_.try_emplace(std::move(key), graph.nodes.size());
    const size_t node = entry->second;
    if (is_new) {
      graph.nodes.emplace_back();
      fill(node);
    }
    return node;
  }
  // The same for a group that gets its arcs bit by bit.
  size_t group(std::string key) {
    return group(std::move(key), [](size_t) {});
  }
  // All the files below a folder, and those that a glob covers.
  size_t folder(std::string_view place);
  size_t matching(const std::string& glob);
  void link_path(size_t from, const Target& target, const FileEntry& file, int line);
  void leave_gap(const FileEntry& file, int line, std::string what, bool may_leave_project = false);

  // Makes a file a test. What only running it loads hangs on this node, out of its importers'
  // reach.
  size_t add_test(const FileEntry& file);
  bool is_test(const FileEntry& file) const { return tests_.contains(&file); }
  // By file: whether an import of another file leads straight to it.
  std::vector<bool> imported() const;

  const std::vector<Package>& packages;
  const FileTree& tree;
  const ScannedTree sources;
  const Resolver resolver;
  FileGraph graph;

 private:
  const Workspace& workspace_;
  Strings details_;
  std::unordered_set<const FileEntry*> tests_;
  std::unordered_map<std::string, size_t> groups_;
};

// Takes extended globs such as `*.@(js|ts)` too, and may then match more than they do.
Glob loose_glob(std::string_view pattern);

// Each adds one language's imports, and marks its test files.
void link_js_files(GraphBuilder& builder);
void link_python_files(GraphBuilder& builder);
void link_go_files(GraphBuilder& builder);
void link_rust_files(GraphBuilder& builder);

}  // namespace testwake::sources
