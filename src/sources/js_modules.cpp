#include "js_modules.hpp"

#include "test_files.hpp"

namespace testwake::sources {
namespace {

std::optional<RepoPath> with_extension(const FileTree& tree, const std::string& stem) {
  for (const auto* extension : {".ts", ".js", ".tsx", ".jsx", ".mjs", ".cjs", ".mts", ".cts",
                                ".d.ts", ".json", ".vue", ".svelte"}) {
    if (std::string file = stem + extension; tree.has_file(file)) return file;
  }
  return std::nullopt;
}

void add_aliases(std::string_view mentions, std::string_view base, JsScope& scope) {
  for_each_mention(mentions, [&](const Mention& mention) {
    if (mention.kind != Kind::Alias) return;
    const auto pattern = mention.text.substr(0, mention.text.find('\n'));
    const auto prefix = pattern.substr(0, pattern.find('*'));
    JsScope::Alias alias{.base = RepoPath(base),
                         .target = std::string(mention.text.substr(pattern.size() + 1))};
    if (prefix.size() < pattern.size()) alias.suffix = pattern.substr(prefix.size() + 1);
    scope.aliases[std::string(prefix)].push_back(std::move(alias));
    scope.prefix_sizes.insert(prefix.size());
  });
}

}  // namespace

std::optional<RepoPath> find_js_module(const FileTree& tree, const RepoPath& place) {
  if (tree.has_file(place)) return place;
  if (auto file = with_extension(tree, place)) return file;
  // TypeScript names a source by what it compiles to.
  const auto extension = path::extension(place);
  if (text::is_one_of(extension, {".js", ".jsx", ".mjs", ".cjs"})) {
    if (auto file = with_extension(tree, place.substr(0, place.size() - extension.size()))) {
      return file;
    }
  }
  if (!tree.has_folder(place)) return std::nullopt;
  if (tree.has_file(path::join(place, "package.json"))) return place;
  return with_extension(tree, path::join(place, "index")).value_or(place);
}

std::string_view js_package_name(std::string_view specifier) {
  const size_t slash = specifier.find('/');
  const bool is_scoped = specifier.starts_with('@') && slash != std::string_view::npos;
  return specifier.substr(0, is_scoped ? specifier.find('/', slash + 1) : slash);
}

std::vector<JsScope::Alias> JsScope::expand(std::string_view specifier) const {
  std::vector<Alias> found;
  for (const size_t size : prefix_sizes) {
    if (size > specifier.size()) break;
    const auto candidates = aliases.find(specifier.substr(0, size));
    if (candidates == aliases.end()) continue;
    const auto rest = specifier.substr(size);
    for (const Alias& alias : candidates->second) {
      if (alias.suffix ? !rest.ends_with(*alias.suffix) : !rest.empty()) continue;
      const auto middle = rest.substr(0, rest.size() - alias.suffix.value_or("").size());
      found.push_back({alias.suffix, alias.base, text::replace_all(alias.target, "*", middle)});
    }
  }
  return found;
}

JsScopes::JsScopes(const ScannedTree& sources, const std::vector<Package>& packages)
    : sources_(sources) {
  for (const auto& package : packages) {
    if (package.type == "node") package_folders_.emplace(package.name, package.path);
  }
  for (const auto& file : sources.tree().files()) {
    const Language language = sources.language(file);
    if ((language != Language::TsConfig && language != Language::JsConfig &&
         language != Language::PackageJson) ||
        path::leaves_root(file.path)) {
      continue;
    }
    const auto folder = path::parent(file.path);
    JsScope& scope = by_folder_[folder];
    if (language == Language::TsConfig) {
      read_tsconfig(file, scope);
      continue;
    }
    add_aliases(sources.mentions(file), folder, scope);
    const auto name = path::name(file.path);
    if (configures_js_runner(name) || name.starts_with("vite."))
      scope.runner_files.push_back(&file);
  }
  for (auto& [folder, scope] : by_folder_) {
    if (!folder.empty()) scope.outer = around(path::parent(folder));
  }
}

const JsScope* JsScopes::at(std::string_view folder) const {
  const auto found = by_folder_.find(folder);
  return found == by_folder_.end() ? nullptr : &found->second;
}

const JsScope* JsScopes::around(std::string_view folder) const {
  for (;; folder = path::parent(folder)) {
    const JsScope* scope = at(folder);
    if (scope != nullptr &&
        !(scope->aliases.empty() && scope->base_urls.empty() && scope->extended.empty())) {
      return scope;
    }
    if (folder.empty()) return nullptr;
  }
}

void JsScopes::read_tsconfig(const FileEntry& file, JsScope& scope) const {
  Inherited settings;
  inherit(file, scope, settings);
  if (settings.base_url) scope.base_urls.push_back(*settings.base_url);
  if (settings.paths_from == nullptr) return;
  add_aliases(sources_.mentions_as(*settings.paths_from, Language::TsConfig),
              settings.base_url.value_or(RepoPath(path::parent(settings.paths_from->path))), scope);
}

void JsScopes::inherit(const FileEntry& first, JsScope& scope, Inherited& settings) const {
  std::set<const FileEntry*> seen;
  // The next comes last. A chain may be too long for the call stack.
  std::vector<std::pair<const FileEntry*, Mention>> ahead;
  const auto enter = [&](const FileEntry& file) {
    const auto start = std::ssize(ahead);
    seen.insert(&file);
    for_each_mention(sources_.mentions_as(file, Language::TsConfig),
                     [&](const Mention& mention) { ahead.emplace_back(&file, mention); });
    std::reverse(ahead.begin() + start, ahead.end());
  };
  // The lexer puts `extends` first, so a file's own settings replace its bases'.
  for (enter(first); !ahead.empty();) {
    const auto [file, mention] = ahead.back();
    ahead.pop_back();
    if (mention.kind == Kind::Alias) settings.paths_from = file;
    if (mention.kind == Kind::BaseUrl) {
      settings.base_url = sources_.tree().resolve(path::parent(file->path), mention.text);
    }
    const FileEntry* base =
        mention.kind == Kind::Extends ? find_base(*file, mention.text) : nullptr;
    if (base == nullptr || seen.contains(base)) continue;
    scope.extended.push_back({RepoPath(base->path), {RepoPath(file->path), mention.line}});
    enter(*base);
  }
}

const FileEntry* JsScopes::find_base(const FileEntry& file, std::string_view written) const {
  const FileTree& tree = sources_.tree();
  std::optional<RepoPath> place;
  if (is_relative(written)) {
    place = tree.resolve(path::parent(file.path), written);
  } else if (const auto package = package_folders_.find(js_package_name(written));
             package != package_folders_.end()) {
    place = tree.resolve(package->second, '.' + std::string(written.substr(package->first.size())));
  }
  if (!place) return nullptr;
  for (const auto& name : {*place, *place + ".json", path::join(*place, "tsconfig.json")}) {
    if (const FileEntry* base = tree.find(tree.follow_links(name).value_or(name))) return base;
  }
  return nullptr;
}

}  // namespace testwake::sources
