#include "dependencies.hpp"

#include "../common/discovery/links.hpp"
#include "testwake/formats/spellings.hpp"

namespace testwake::tools::node {
namespace {

struct Dependency {
  std::string name;
  std::string specifier;
  // The file that a path in the specifier is relative to.
  const Manifest* written_in = nullptr;
  Origin origin;
  bool test_only = false;
};

bool strip(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

void look_up_catalog(Dependency& dependency, const Resolver& resolver) {
  std::string_view catalog = dependency.specifier;
  if (!strip(catalog, "catalog:")) return;
  if (catalog.empty()) catalog = "default";
  for (const auto& [manifest, holder] : {std::pair{&resolver.pnpm, &resolver.pnpm.root},
                                         {&resolver.root, &resolver.root["workspaces"]},
                                         {&resolver.root, &resolver.root.root}}) {
    const bool is_plain = catalog == "default" && holder->has("catalog");
    const Node& entries = is_plain ? (*holder)["catalog"] : (*holder)["catalogs"][catalog];
    if (!entries.has(dependency.name)) continue;
    dependency.specifier = entries[dependency.name].text();
    dependency.written_in = manifest;
    return;
  }
}

void link(Package& package, Dependency dependency, const Resolver& resolver) {
  look_up_catalog(dependency, resolver);
  const auto& [name, specifier, written_in, origin, test_only] = dependency;
  std::string_view rest = specifier;
  const bool is_local = strip(rest, "workspace:");
  if (strip(rest, "file:") || strip(rest, "link:") || strip(rest, "portal:") ||
      rest.starts_with('.')) {
    link_path(package, resolver.tree, written_in->folder(), rest, origin, test_only);
    return;
  }
  const bool is_alias = strip(rest, "npm:") || is_local;
  const std::string aliased(formats::npm_name_in(rest));
  if (is_alias && resolver.siblings.link(package, aliased, origin, test_only)) return;
  if (is_local && text::has(rest, "/") && !text::has(rest, "@")) {
    // Yarn writes a member's path from the workspace's root.
    link_path(package, resolver.tree, resolver.root.folder(), rest, origin, test_only);
    return;
  }
  if (resolver.siblings.link(package, name, origin, test_only)) return;
  if (is_local && resolver.everywhere.link(package, aliased, origin, test_only)) return;
  if (is_local || rest == "*") resolver.everywhere.link(package, name, origin, test_only);
}

// The package that a key such as "a>b", "**/@s/b" or "b@1" overrides.
std::string overridden_name(std::string_view key) {
  const auto steps = text::split(key.substr(key.rfind('>') + 1), '/');
  if (steps.empty()) return "";
  const bool is_scoped = steps.size() > 1 && steps[steps.size() - 2].starts_with('@');
  const std::string scope = is_scoped ? std::string(steps[steps.size() - 2]) + "/" : "";
  return std::string(formats::npm_name_in(scope + std::string(steps.back())));
}

void link_override_table(Package& package, const Manifest& manifest, const Node& table,
                         const Resolver& resolver) {
  for (const auto& entry : table.items()) {
    link_override_table(package, manifest, entry, resolver);
    if (!text::has(entry.text(), ":") && !entry.text().starts_with('.')) continue;
    link(package, {overridden_name(entry.key()), entry.text(), &manifest, manifest.origin(entry)},
         resolver);
  }
}

bool has_build_step(const Node& scripts) {
  return std::any_of(scripts.items().begin(), scripts.items().end(), [](const Node& script) {
    return text::has(script.key(), "build") ||
           text::is_one_of(script.key(), {"compile", "bundle", "prepare", "prepack", "generate",
                                          "codegen", "install", "postinstall"});
  });
}

}  // namespace

void check_dependencies(Manifest& manifest) {
  for (const auto table : formats::kNpmDependencyTables) {
    // Old manifests write an empty table as `[]`.
    if (manifest[table].is_list() && manifest[table].items().empty()) continue;
    manifest.expect_map(manifest[table]);
  }
}

void link_dependencies(Package& package, const Manifest& manifest, const Resolver& resolver) {
  const bool builds = has_build_step(manifest["scripts"]);
  package.has_build_step |= builds;
  for (const std::string_view table : formats::kNpmDependencyTables) {
    const bool test_only = table == "devDependencies" && !builds;
    for (const auto& entry : manifest[table].items()) {
      link(package, {entry.key(), entry.text(), &manifest, manifest.origin(entry), test_only},
           resolver);
    }
  }
}

void link_overrides(Package& package, const Manifest& manifest, const Resolver& resolver) {
  for (const Node* holder : {&manifest.root, &manifest["pnpm"]}) {
    link_override_table(package, manifest, (*holder)["overrides"], resolver);
    link_override_table(package, manifest, (*holder)["resolutions"], resolver);
    for (const auto& patch : (*holder)["patchedDependencies"].items()) {
      const auto file = resolver.tree.resolve(manifest.folder(), patch.text());
      if (!file || !resolver.tree.has_file(*file)) continue;
      package.references.push_back({*file, manifest.origin(patch)});
    }
  }
}

}  // namespace testwake::tools::node
