// An `impl` counts wherever in a crate it stands, so a package's library and programs go as one.
// Each file under tests/ is a crate of its own, with the modules that it declares.
#include "builder.hpp"

namespace testwake::sources {
namespace {

class RustLinker {
 public:
  explicit RustLinker(GraphBuilder& builder) : builder_(builder) {
    for (const auto& package : builder.packages) {
      if (package.type == "rust") crates_.insert(package.path);
    }
  }

  void run() {
    for (const auto& package : builder_.packages) {
      if (package.type == "rust") builder_.link(library(package.path), manifest(package), kHolds);
    }
    for (const auto& package : builder_.packages) {
      if (package.type == "rust") link_dependencies(package);
    }
    const auto files = builder_.files_of(FileGraph::Family::Rust);
    for (const FileEntry* file : files) link_modules(*file);
    for (const FileEntry* file : files) place_in_crate(*file);
  }

 private:
  const FileEntry* manifest(const Package& package) const {
    return builder_.tree.find(path::join(package.path, "Cargo.toml"));
  }
  size_t library(std::string_view folder) { return builder_.group("crate " + std::string(folder)); }
  // With its dev dependencies.
  size_t under_test(std::string_view folder) {
    return builder_.group("tested crate " + std::string(folder),
                          [&](size_t node) { builder_.link(node, library(folder), kHolds); });
  }

  void link_dependencies(const Package& package) {
    for (const Link& link : package.links) {
      const size_t from = link.test_only ? under_test(package.path) : library(package.path);
      const bool is_crate = crates_.contains(link.target);
      builder_.link(from, is_crate ? library(link.target) : builder_.folder(link.target), kHolds);
      const ProjectIndex& index = builder_.resolver.index();
      for (const size_t user : index.around(package.path)) {
        for (const size_t used : index.around(link.target)) {
          builder_.graph.imports_between.emplace(user, used);
        }
      }
    }
  }

  // Whether a file is a crate's root is not known here, so both places of a module count.
  void link_modules(const FileEntry& file) {
    const auto stem = file.path.substr(0, file.path.rfind('.'));
    for_each_mention(builder_.details(file), [&](const Mention& mention) {
      if (mention.kind != Kind::RustModule) return;
      for (const auto folder : {path::parent(file.path), stem}) {
        for (const char* ending : {".rs", "/mod.rs"}) {
          const FileEntry* module = builder_.find(path::join(folder, mention.text) + ending);
          if (module == nullptr || module == &file) continue;
          builder_.link(builder_.node_of(file), module, kImports, mention.line);
          modules_.insert(module);
        }
      }
    });
  }

  void place_in_crate(const FileEntry& file) {
    const auto folders = path::ancestors(file.path);
    const auto home = std::find_if(folders.begin(), folders.end(),
                                   [&](std::string_view each) { return crates_.contains(each); });
    if (home == folders.end()) return;
    const std::string inside = path::relative(file.path, *home);
    const auto segments = text::split(inside, '/');
    const bool declares_tests = builder_.has_detail(file, Kind::DeclaresTests);
    bool is_test = declares_tests;
    if (text::is_one_of(segments.front(), {"tests", "benches", "examples"})) {
      const bool may_be_root =
          segments.size() == 2 || (segments.size() == 3 && segments.back() == "main.rs");
      const bool is_module = modules_.contains(&file);
      is_test = declares_tests ? may_be_root || !is_module
                               : may_be_root && !is_module && segments.front() == "tests";
    } else {
      builder_.link(library(*home), &file, kHolds);
      // The library's root stands for its doctests.
      is_test = is_test || inside == "src/lib.rs";
    }
    if (is_test) builder_.link(builder_.add_test(file), under_test(*home), kCompiledWith);
  }

  GraphBuilder& builder_;
  std::unordered_set<std::string_view> crates_;
  std::unordered_set<const FileEntry*> modules_;
};

}  // namespace

void link_rust_files(GraphBuilder& builder) { RustLinker(builder).run(); }

}  // namespace testwake::sources
