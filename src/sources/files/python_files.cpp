// Python's imports, the packages around a module, and what pytest loads for a test.
#include "builder.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::sources {
namespace {

class PythonLinker {
 public:
  explicit PythonLinker(GraphBuilder& builder)
      : builder_(builder), files_(builder.files_of(FileGraph::Family::Python)) {}

  void run() {
    if (files_.empty()) return;
    for (const FileEntry* file : files_) index_module(*file);
    for (const FileEntry* file : builder_.files_of(FileGraph::Family::Settings)) {
      read_settings(*file);
    }
    for (const auto& file : builder_.tree.files()) {
      if (builder_.family(file) != FileGraph::Family::Settings) link_imports(file);
    }
    const auto imported = builder_.imported();
    for (const FileEntry* file : files_) {
      link_package(*file);
      const bool is_unittest =
          builder_.has_detail(*file, Kind::DeclaresTests) && !imported[builder_.node_of(*file)];
      if (!is_unittest && !has_test_name(file->path)) continue;
      const size_t test = builder_.add_test(*file);
      for (const auto folder : path::ancestors(file->path)) {
        builder_.link(test, set_up(folder), kSetUpBy);
      }
    }
  }

 private:
  const FileEntry* init_of(std::string_view folder) const {
    return builder_.tree.find(path::join(folder, "__init__.py"));
  }

  size_t set_up(std::string_view folder) {
    return builder_.group("pytest " + std::string(folder), [&](size_t node) {
      builder_.link(node, builder_.tree.find(path::join(folder, "conftest.py")), kHolds);
    });
  }

  // Any folder that is no package may be on sys.path.
  void index_module(const FileEntry& file) {
    const auto module = python_module_at(file.path);
    if (module.empty()) return;
    for (const auto folder : path::ancestors(module)) {
      if (init_of(folder) != nullptr) continue;
      modules_[module.substr(folder.empty() ? 0 : folder.size() + 1)].push_back(&file);
    }
  }

  // One node for each name, so that namesakes cost no more than one arc for each import.
  void link_module(size_t from, const Mention& mention, const FileEntry& file, const Way& way) {
    const Targets targets = builder_.resolve(mention, file);
    for (const Target& target : targets) {
      builder_.link(from, builder_.tree.find(target.path), way, mention.line);
    }
    // `from package import *` loads the modules that `__all__` lists.
    if (!targets.empty() && path::name(mention.text) == "__init__" &&
        path::name(targets.front().path) == "__init__.py") {
      const auto modules = path::join(path::parent(targets.front().path), "*.py");
      builder_.link(from, builder_.matching(modules), way, mention.line);
    }
    if (!targets.empty() || is_relative(mention.text) || is_python_builtin(mention.text)) {
      return;
    }
    for (auto name = mention.text; !name.empty() && name != "/"; name = path::parent(name)) {
      const auto known = modules_.find(name);
      if (known == modules_.end()) continue;
      const size_t namesakes = builder_.group("python " + std::string(name), [&](size_t node) {
        for (const FileEntry* each : known->second) builder_.link(node, each, kHolds);
      });
      return builder_.link(from, namesakes, way, mention.line);
    }
  }

  void link_imports(const FileEntry& file) {
    const size_t from = builder_.node_of(file);
    for_each_mention(builder_.sources.mentions(file), [&](const Mention& mention) {
      if (mention.kind == Kind::PythonImport) link_module(from, mention, file, kImports);
      if (mention.kind != Kind::Program) return;
      if (const auto script = scripts_.find(mention.text); script != scripts_.end()) {
        builder_.link(from, script->second, kStarts, mention.line);
      }
    });
    if (builder_.family(file) != FileGraph::Family::Python) return;
    for_each_mention(builder_.details(file), [&](const Mention& mention) {
      if (mention.kind != Kind::PartlyComputed) return;
      const Targets targets =
          builder_.resolve({.kind = Kind::PythonImport, .text = mention.text}, file);
      if (targets.empty()) return builder_.leave_gap(file, mention.line, "computes an import");
      builder_.link(from, builder_.folder(path::parent(targets.front().path)), kPartlyComputed,
                    mention.line);
    });
  }

  void link_package(const FileEntry& file) {
    static constexpr Way kInPackage{"is loaded after"};
    for (const auto folder : path::ancestors(file.path)) {
      const FileEntry* init = init_of(folder);
      if (init == nullptr || init == &file) continue;
      return builder_.link(builder_.node_of(file), init, kInPackage);
    }
  }

  void read_settings(const FileEntry& file) {
    static const Pattern test_names(R"((?m)^python_files\s*[=:](.*(?:\n[ \t]+\S.*)*))");
    const auto name = path::name(file.path);
    try {
      if (name == "pyproject.toml") return read_pyproject(file);
      if (text::is_one_of(name, {"pytest.toml", ".pytest.toml"})) {
        const auto root = formats::read_toml(builder_.tree.bytes_to_scan(file), file.path);
        return add_test_names(file, text::join(root["pytest"]["python_files"].strings(), " "));
      }
      if (!text::is_one_of(name, {"pytest.ini", ".pytest.ini", "tox.ini", "setup.cfg"})) return;
      const std::string content = builder_.tree.bytes_to_scan(file);
      if (const auto match = test_names.first(content)) add_test_names(file, (*match)[1]);
    } catch (const Error&) {
      // Discovery reports it, and makes the project depend on everything.
    }
  }

  void read_pyproject(const FileEntry& file) {
    const size_t plugins = set_up(path::parent(file.path));
    for_each_mention(builder_.sources.mentions(file), [&](const Mention& mention) {
      if (mention.kind == Kind::PythonImport && mention.use == Use::Tests) {
        link_module(plugins, mention, file, kHolds);
      }
    });
    const auto root = formats::read_toml(builder_.tree.bytes_to_scan(file), file.path);
    const auto link_entry = [&](size_t from, const formats::Node& entry) {
      const auto module =
          text::replace_all(entry.text().substr(0, entry.text().find(':')), ".", "/");
      link_module(from, {.kind = Kind::PythonImport, .text = module}, file, kHolds);
    };
    const auto& tool = root["tool"];
    for (const auto* kinds : {&root["project"]["entry-points"], &tool["poetry"]["plugins"]}) {
      for (const auto& entry : (*kinds)["pytest11"].items()) link_entry(plugins, entry);
    }
    for (const auto* table : {&root["project"]["scripts"], &tool["poetry"]["scripts"]}) {
      for (const auto& entry : table->items()) {
        const size_t script = builder_.group("python script " + entry.key());
        scripts_.emplace(entry.key(), script);
        link_entry(script, entry);
      }
    }
    for (const auto* options : {&tool["pytest"], &tool["pytest"]["ini_options"]}) {
      add_test_names(file, text::join((*options)["python_files"].strings(), " "));
    }
  }

  void add_test_names(const FileEntry& settings, std::string_view patterns) {
    for (const auto pattern : text::words(patterns)) {
      test_names_[path::parent(settings.path)].emplace_back("**/" + std::string(pattern),
                                                            Glob::Braces::Literal);
    }
  }

  bool has_test_name(std::string_view file) const {
    const auto name = path::name(file);
    if (!name.ends_with(".py") || name == "conftest.py" || name == "__init__.py") return false;
    if (name.starts_with("test_") || name.ends_with("_test.py") || name == "tests.py") return true;
    for (const auto folder : path::ancestors(file)) {
      const auto globs = test_names_.find(folder);
      if (globs == test_names_.end()) continue;
      return std::any_of(globs->second.begin(), globs->second.end(),
                         [&](const Glob& glob) { return glob.matches(file); });
    }
    return false;
  }

  GraphBuilder& builder_;
  std::vector<const FileEntry*> files_;
  FilesByName modules_;
  std::map<std::string, size_t, std::less<>> scripts_;
  std::unordered_map<std::string_view, std::vector<Glob>> test_names_;
};

}  // namespace

void link_python_files(GraphBuilder& builder) { PythonLinker(builder).run(); }

}  // namespace testwake::sources
