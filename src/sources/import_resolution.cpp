// How each language finds what it imports.
#include "resolver.hpp"

namespace testwake::sources {
namespace {

const FileEntry* python_file(const FileTree& tree, const RepoPath& module) {
  const FileEntry* file = tree.find(module + ".py");
  return file != nullptr ? file : tree.find(path::join(module, "__init__.py"));
}

std::string_view after(std::string_view whole, std::string_view prefix) {
  return whole.substr(std::min(whole.size(), prefix.size() + 1));
}

}  // namespace

void Resolver::js_import(std::string_view specifier, const Asker& asker, Targets& found) const {
  specifier = specifier.substr(0, specifier.find('?'));
  if (const auto installed = below_node_modules(specifier); !installed.empty()) {
    js_package(installed, asker, found);
  }
  if (is_relative(specifier)) {
    if (const auto place = tree_.resolve(asker.folder, specifier)) {
      found.push_back({find_js_module(tree_, *place).value_or(*place), Target::Type::Code});
    }
    return;
  }
  for (const JsScope* scope = asker.scope; scope != nullptr; scope = scope->outer) {
    if (js_alias(specifier, *scope, asker, found)) break;
  }
  // Node itself reads no tsconfig, so the package counts beside an alias.
  js_package(specifier, asker, found);
}

bool Resolver::js_alias(std::string_view specifier, const JsScope& scope, const Asker& asker,
                        Targets& found) const {
  const size_t before = found.size();
  for (const auto& alias : scope.expand(specifier)) {
    const auto place = tree_.resolve(alias.base, alias.target);
    const auto module = place ? find_js_module(tree_, *place) : std::nullopt;
    if (module) {
      found.push_back({*module, Target::Type::Code});
    } else if (place && !owners_of(*place).empty() && tree_.is_git_ignored(*place + "/index.js")) {
      found.push_back({*place, Target::Type::Code});
    } else if (place && text::has(*place, "*")) {
      found.push_back({*place, Target::Type::Pattern});
    } else {
      js_package(alias.target, asker, found);
    }
  }
  if (found.size() > before || is_node_builtin(js_package_name(specifier))) {
    return found.size() > before;
  }
  for (const auto& base : scope.base_urls) {
    const auto place = tree_.resolve(base, specifier);
    const auto module = place ? find_js_module(tree_, *place) : std::nullopt;
    if (module && (tree_.has_file(*module) || !index_.at(*module).empty())) {
      found.push_back({*module, Target::Type::Code});
    }
  }
  return found.size() > before;
}

void Resolver::js_package(std::string_view specifier, const Asker& asker, Targets& found) const {
  const auto name = js_package_name(specifier);
  if (name.ends_with('*')) return member(name, found);
  if (!name.starts_with('@') && is_node_builtin(name)) return;
  package_named("node", name, after(specifier, name), asker, found);
}

// The longest start of the name that is a module decides, since namespace packages share the rest.
void Resolver::python_import(std::string_view module, const Asker& asker, Targets& found) const {
  const bool relative = is_relative(module);
  if (!relative && is_python_builtin(module)) return;
  const bool beside_script =
      !relative && python_file(tree_, path::join(asker.folder, "__init__")) == nullptr;
  for (auto name = module; !name.empty() && name != "/"; name = path::parent(name)) {
    const auto place = relative || beside_script ? tree_.resolve(asker.folder, name) : std::nullopt;
    if (const FileEntry* file = place ? python_file(tree_, *place) : nullptr) {
      found.push_back({RepoPath(file->path), Target::Type::Code});
      break;
    }
    if (relative && text::is_one_of(path::name(name), {".", ".."})) return;
    const auto known = relative ? python_modules_.end() : python_modules_.find(name);
    if (known == python_modules_.end()) continue;
    choose_among(known->second, asker, found);
    break;
  }
  // Importing a module runs its package's __init__.py first.
  if (found.size() != 1) return;
  auto package = path::parent(found.front().path);
  if (path::name(found.front().path) == "__init__.py") package = path::parent(package);
  for (auto name = path::parent(module); !name.empty() && !package.empty() && !relative;
       name = path::parent(name)) {
    RepoPath file = path::join(package, "__init__.py");
    if (path::name(package) != path::name(name)) continue;
    package = path::parent(package);
    if (tree_.has_file(file)) return found.push_back({std::move(file), Target::Type::Code});
  }
}

void Resolver::go_import(std::string_view import, const Asker& asker, Targets& found) const {
  if (is_relative(import)) return code_at(asker.folder, import, found);
  for (auto module = import; !module.empty() && module != "/"; module = path::parent(module)) {
    if (package_named("go", module, after(import, module), asker, found)) return;
  }
}

void Resolver::dart_import(std::string_view uri, const Asker& asker, Targets& found) const {
  constexpr std::string_view kScheme = "package:";
  if (!text::has(uri, ":")) return code_at(asker.folder, uri, found);
  if (!uri.starts_with(kScheme)) return;
  uri.remove_prefix(kScheme.size());
  const auto name = uri.substr(0, uri.find('/'));
  package_named("dart", name, "lib/" + std::string(after(uri, name)), asker, found);
}

void Resolver::include(const Mention& mention, const Asker& asker, Targets& found) const {
  const auto written = mention.text;
  const auto beside = tree_.resolve(asker.folder, written);
  const bool is_beside = beside && tree_.has_file(*beside);
  if (is_beside || written.starts_with("../")) code_at(asker.folder, written, found);
  if (is_beside) return;
  // Through an include path, the steps up lead from a folder that is not known.
  auto ending = written;
  while (is_relative(ending) && text::has(ending, "/")) ending.remove_prefix(ending.find('/') + 1);
  const auto known = headers_.find(ending);
  if (known == headers_.end()) return;
  if (mention.kind == Kind::Include || text::has(ending, "/")) {
    return choose_among(known->second, asker, found);
  }
  // <string.h> is not a sibling's compat/string.h.
  std::vector<const FileEntry*> offered = known->second;
  std::erase_if(offered, [&](const FileEntry* file) {
    const auto folder = path::parent(file->path);
    return index_.at(folder).empty() &&
           !text::is_one_of(path::name(folder), {"include", "inc", "src", "public"});
  });
  choose_among(offered, asker, found);
}

}  // namespace testwake::sources
