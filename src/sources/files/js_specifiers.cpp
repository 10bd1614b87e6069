#include "js_specifiers.hpp"

#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/formats/spellings.hpp"

namespace testwake::sources {
namespace {

bool is_output_folder(std::string_view name) {
  return text::is_one_of(name, {"dist", "build", "lib", "out", "esm", "cjs", "es", "umd"});
}

bool is_built_in(std::string_view specifier) {
  const auto name = js_package_name(specifier);
  if (const size_t colon = name.find(':'); colon != std::string_view::npos) {
    return text::is_one_of(name.substr(0, colon),
                           {"node", "bun", "data", "http", "https", "npm", "jsr", "cloudflare"});
  }
  return is_node_builtin(name) || name.starts_with("@jest/") ||
         text::is_one_of(name, {"vitest", "async_hooks", "dgram", "diagnostics_channel",
                                "inspector", "perf_hooks", "punycode", "repl", "string_decoder",
                                "sys", "trace_events", "wasi"});
}

// Without webpack's loaders and Vite's query.
std::string_view bare_specifier(std::string_view specifier) {
  specifier = specifier.substr(0, specifier.find('?'));
  return specifier.substr(specifier.rfind('!') + 1);
}

size_t build_of(GraphBuilder& builder, const RepoPath& package) {
  static const Pattern of_tests(R"((?:^|/)(?:__\w+__|tests?)/|\.(?:test|spec)\.)");
  return builder.group("build " + package, [&](size_t node) {
    const RepoPath sources = path::join(package, "src");
    const RepoPath& folder = builder.tree.has_folder(sources) ? sources : package;
    for (const auto& file : builder.sources.at_or_below(folder)) {
      if (builder.family(file) != FileGraph::Family::Settings &&
          !of_tests.found_in(file.path.substr(folder.size()))) {
        builder.link(node, &file, kHolds);
      }
    }
  });
}

}  // namespace

void link_js_modules(GraphBuilder& builder, size_t from, const JsModules& modules, const Way& way,
                     int line) {
  static constexpr Way kBuilt{"may import", "imports built output whose source is not known"};
  for (const FileEntry* file : modules.files) builder.link(from, file, way, line);
  for (const auto& package : modules.built)
    builder.link(from, build_of(builder, package), kBuilt, line);
}

JsSpecifiers::JsSpecifiers(const GraphBuilder& builder) : builder_(builder), tree_(builder.tree) {
  for (const FileEntry* file : tree_.named("package.json")) read_manifest(*file);
}

void JsSpecifiers::read_manifest(const FileEntry& file) {
  const auto folder = path::parent(file.path);
  formats::Node& root = manifests_[folder];
  try {
    root = formats::read_json(text::without_bom(tree_.bytes_to_scan(file)), file.path);
  } catch (const Error&) {
    // Discovery reports it. Its name then leads nowhere, which widens.
    return;
  }
  const std::string& name = root["name"].text();
  const bool is_member = !builder_.resolver.index().at(folder).empty();
  (is_member ? members_ : other_packages_)[name].emplace(folder);
  if (root["bin"].is_string()) {
    programs_.emplace(path::name(name), path::join(folder, root["bin"].text()));
  }
  for (const auto& program : root["bin"].items()) {
    programs_.emplace(program.key(), path::join(folder, program.text()));
  }
  for (const auto table : formats::kNpmDependencyTables) {
    for (const auto& dependency : root[table].items()) note_dependency(folder, dependency);
  }
}

void JsSpecifiers::note_dependency(std::string_view folder, const formats::Node& dependency) {
  const std::string& name = dependency.key();
  const std::string_view version = dependency.text();
  const auto protocol = version.substr(0, version.find(':') + 1);
  const auto rest = version.substr(protocol.size());
  if (name.starts_with("@types/")) {
    const auto typed = path::name(name);
    required_.insert((text::has(typed, "__") ? "@" : "") + text::replace_all(typed, "__", "/"));
  }
  if (is_relative(rest) || text::is_one_of(protocol, {"file:", "link:", "portal:"})) {
    const auto place = tree_.resolve(folder, rest);
    if (place && tree_.has_folder(*place)) members_[name].insert(*place);
  } else if (const size_t at = rest.rfind('@');
             protocol == "workspace:" && at != std::string_view::npos) {
    renamed_.emplace(name, rest.substr(0, at));
  }
  if (protocol != "workspace:") required_.insert(name);
}

const formats::Node& JsSpecifiers::manifest(std::string_view folder) const {
  static const formats::Node none;
  const auto found = manifests_.find(folder);
  return found == manifests_.end() ? none : found->second;
}

std::optional<std::string_view> JsSpecifiers::package_around(std::string_view place) const {
  for (const auto folder : path::ancestors(place)) {
    if (const auto found = manifests_.find(folder); found != manifests_.end()) return found->first;
  }
  return std::nullopt;
}

JsModules JsSpecifiers::resolve(std::string_view specifier, std::string_view folder) const {
  specifier = bare_specifier(specifier);
  JsModules found;
  add_aliased(specifier, folder, found);
  if (const auto installed = below_node_modules(specifier); !installed.empty()) {
    add_named(installed, folder, found);
    found.is_elsewhere = true;
  } else if (is_relative(specifier) || specifier.starts_with('/')) {
    for (const auto& place : places_of(specifier, folder)) add_place(place, found);
    found.is_elsewhere = true;
  } else {
    add_named(specifier, folder, found);
  }
  return found;
}

Strings JsSpecifiers::places_of(std::string_view pattern, std::string_view folder) const {
  Strings places;
  const auto add = [&](std::string_view base, std::string_view written) {
    while (written.starts_with('/')) written.remove_prefix(1);
    if (auto place = tree_.resolve(base, written)) places.push_back(std::move(*place));
  };
  if (is_relative(pattern)) {
    add(folder, pattern);
  } else if (pattern.starts_with('/') || pattern.starts_with("**")) {
    // From Vite's root, which is some package around the file.
    const RepoPath inside = path::join(folder, "file");
    for (const auto root : path::ancestors(inside)) {
      if (root.empty() || manifests_.contains(root)) add(root, pattern);
    }
  } else {
    const JsScope* scope = builder_.resolver.js_scopes().around(folder);
    for (; scope != nullptr; scope = scope->outer) {
      for (const auto& alias : scope->expand(pattern)) add(alias.base, alias.target);
    }
  }
  return places;
}

void JsSpecifiers::add_aliased(std::string_view specifier, std::string_view folder,
                               JsModules& found) const {
  const JsScope* scope = builder_.resolver.js_scopes().around(folder);
  for (; scope != nullptr; scope = scope->outer) {
    for (const auto& alias : scope->expand(specifier)) {
      const size_t before = found.size();
      const std::string target = (alias.target.starts_with('/') ? "." : "") + alias.target;
      if (const auto place = tree_.resolve(alias.base, target)) add_place(*place, found);
      if (found.size() == before && !is_relative(target)) add_named(target, folder, found);
    }
    if (is_relative(specifier)) continue;
    for (const auto& base : scope->base_urls) {
      const auto place = tree_.resolve(base, specifier);
      if (place && !add_file(*place, found)) add_file(path::join(*place, "index"), found);
    }
  }
}

void JsSpecifiers::add_named(std::string_view specifier, std::string_view folder,
                             JsModules& found) const {
  auto name = js_package_name(specifier);
  const auto subpath = specifier.substr(std::min(specifier.size(), name.size() + 1));
  if (is_built_in(specifier) || is_installed(name)) found.is_elsewhere = true;
  if (is_node_builtin(name)) return;
  if (const auto real = renamed_.find(name); real != renamed_.end()) name = real->second;
  const auto own = package_around(path::join(folder, "file"));
  if (own && manifest(*own)["name"].text() == name) return add_entry(*own, subpath, found);
  const auto& known = members_.contains(name) || found.is_elsewhere ? members_ : other_packages_;
  if (const auto named = known.find(name); named != known.end() && !name.empty()) {
    for (const auto& package : named->second) add_entry(package, subpath, found);
  }
}

void JsSpecifiers::add_entry(std::string_view package, std::string_view subpath,
                             JsModules& found) const {
  const size_t before = found.size();
  const formats::Node& root = manifest(package);
  const formats::Node& exports = root["exports"];
  const std::string wanted = subpath.empty() ? "." : "./" + std::string(subpath);
  if (exports.is_map() && !exports.items().empty() && exports.items()[0].key().starts_with('.')) {
    add_target(package, exports[wanted], "", found);
    for (const auto& entry : exports.items()) {
      const std::string_view key = entry.key();
      const size_t star = key.find('*');
      if (star == std::string_view::npos || exports.has(wanted) || wanted.size() < key.size() ||
          !wanted.starts_with(key.substr(0, star)) || !wanted.ends_with(key.substr(star + 1))) {
        continue;
      }
      add_target(package, entry, wanted.substr(star, wanted.size() - key.size() + 1), found);
    }
  } else if (subpath.empty()) {
    add_target(package, exports, "", found);
  }
  if (subpath.empty()) {
    for (const auto* field : {"main", "module", "browser", "source", "svelte", "react-native"}) {
      add_target(package, root[field], "", found);
    }
  }
  // A runner's alias, which may be computed, most often leads to one of these.
  for (const auto& base : {RepoPath(package), path::join(package, "src")}) {
    const RepoPath place = path::join(base, subpath);
    if (subpath.empty() || !add_file(place, found)) add_file(path::join(place, "index"), found);
  }
  if (found.size() == before) found.built.emplace_back(package);
}

void JsSpecifiers::add_target(std::string_view package, const formats::Node& target,
                              std::string_view star, JsModules& found) const {
  for (const auto& choice : target.items()) {
    if (choice.key() != "types") add_target(package, choice, star, found);
  }
  if (!target.is_string()) return;
  const RepoPath place = path::join(package, text::replace_all(target.text(), "*", star));
  const bool exists = add_file(place, found) || add_file(path::join(place, "index"), found);
  if (!add_source(package, place, found) && !exists) found.built.emplace_back(package);
}

void JsSpecifiers::add_program(std::string_view name, JsModules& found) const {
  const auto [first, last] = programs_.equal_range(name);
  for (auto each = first; each != last; ++each) add_place(each->second, found);
}

void JsSpecifiers::add_place(const RepoPath& place, JsModules& found) const {
  const size_t before = found.size();
  add_file(place, found);
  if (manifests_.contains(place)) return add_entry(place, "", found);
  add_file(path::join(place, "index"), found);
  const auto package = package_around(place);
  if (!package) return;
  const std::string inside = path::relative(place, *package);
  const auto top = inside.substr(0, inside.find('/'));
  if (!is_output_folder(top)) return;
  const bool is_missing = found.size() == before;
  if (!add_source(*package, place, found) && is_missing &&
      !tree_.has_folder(path::join(*package, top))) {
    found.built.emplace_back(*package);
  }
}

bool JsSpecifiers::add_file(const RepoPath& written, JsModules& found) const {
  const size_t before = found.size();
  if (const FileEntry* file = tree_.find(written)) found.files.push_back(file);
  const RepoPath place = tree_.follow_links(written).value_or(written);
  const auto extension = path::extension(place);
  // TypeScript names a source by what it compiles to.
  const std::string stem =
      place.substr(0, place.size() - (formats::is_js_extension(extension) ? extension.size() : 0)) +
      '.';
  const auto files = tree_.files();
  auto next = std::partition_point(files.begin(), files.end(),
                                   [&](const FileEntry& file) { return file.path < stem; });
  std::vector<const FileEntry*> unusual;
  for (; next != files.end() && next->path.starts_with(stem); ++next) {
    auto ending = next->path.substr(stem.size() - 1);
    for (const std::string_view variant : {".d.", ".native.", ".ios.", ".android.", ".web."}) {
      if (ending.starts_with(variant)) ending.remove_prefix(variant.size() - 1);
    }
    if (formats::is_js_extension(ending) ||
        (ending == ".json" && !formats::is_js_extension(extension))) {
      found.files.push_back(&*next);
    } else if (ending.find_first_of("./", 1) == std::string_view::npos) {
      unusual.push_back(&*next);
    }
  }
  // A loader's settings may add any extension.
  if (found.size() == before && !formats::is_js_extension(extension)) {
    found.files.insert(found.files.end(), unusual.begin(), unusual.end());
  }
  return found.size() > before;
}

// dist/esm/a/b.js comes from src/esm/a/b.ts or src/a/b.ts.
bool JsSpecifiers::add_source(std::string_view package, const RepoPath& place,
                              JsModules& found) const {
  std::string inside = path::relative(place, package);
  while (is_output_folder(inside.substr(0, inside.find('/')))) {
    inside.erase(0, text::has(inside, "/") ? inside.find('/') + 1 : inside.size());
    for (const auto* sources : {"src", "source", ""}) {
      const RepoPath source = path::join(path::join(package, sources), inside);
      if (*sources == '\0' && !inside.starts_with("src/")) continue;
      if (add_file(source, found) || add_file(path::join(source, "index"), found)) return true;
    }
  }
  return false;
}

}  // namespace testwake::sources
