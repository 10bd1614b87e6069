// Go compiles a folder as one package, and its tests as one program.
#include "builder.hpp"

namespace testwake::sources {
namespace {

size_t go_package(GraphBuilder& builder, std::string_view folder) {
  return builder.group("go " + std::string(folder));
}

bool is_built_by_go(std::string_view file) {
  return text::is_one_of(path::extension(file),
                         {".go", ".s", ".S", ".c", ".h", ".cc", ".cpp", ".m", ".syso"});
}

bool is_skipped_by_go(std::string_view file) {
  const auto segments = text::split(file, '/');
  return contains(segments, "testdata") || contains(segments, "vendor");
}

void link_go_test(GraphBuilder& builder, const FileEntry& file) {
  static constexpr Way kTestData{"has the test data"};
  const auto folder = path::parent(file.path);
  const size_t node = builder.node_of(file);
  const size_t program = builder.group("go tests " + std::string(folder));
  builder.link(program, node, kHolds);
  builder.link(node, go_package(builder, folder), kCompiledWith);
  builder.link(node, program, kCompiledWith);
  builder.link(node, builder.folder(path::join(folder, "testdata")), kTestData);
  if (!is_skipped_by_go(file.path)) builder.add_test(file);
}

}  // namespace

void link_go_files(GraphBuilder& builder) {
  const auto sources = builder.files_of(FileGraph::Family::Go);
  if (sources.empty()) return;
  for (const auto& file : builder.tree.files()) {
    if (file.path.ends_with("_test.go")) {
      link_go_test(builder, file);
    } else if (is_built_by_go(file.path)) {
      const size_t package = go_package(builder, path::parent(file.path));
      builder.link(package, &file, kHolds);
      builder.link(builder.node_of(file), package, kCompiledWith);
    }
  }
  for (const FileEntry* file : sources) {
    for_each_mention(builder.sources.mentions(*file), [&](const Mention& mention) {
      if (mention.kind != Kind::GoImport) return;
      for (const Target& target : builder.resolve(mention, *file)) {
        builder.link(builder.node_of(*file), go_package(builder, target.path), kImports,
                     mention.line);
      }
    });
  }
}

}  // namespace testwake::sources
