#include "testwake/sources/release_tools.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "lex/language.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::sources {
namespace release {
namespace {

using formats::Node;

bool is_for_releases(std::string_view name) {
  static const Pattern release(R"(release|publish|version)");
  static const Pattern other(R"(test|build|gen|check|sync)");
  return release.found_in(name) && !other.found_in(name);
}

std::string any_of_these(const Strings& names) {
  static const Pattern special(R"([^\w@/\x80-\xff-])");
  Strings escaped;
  for (const auto& name : names) escaped.push_back(special.replace(name, R"(\\\0)"));
  return "(?:" + text::join(escaped, "|") + ")";
}

std::string as_word(const Strings& names) {
  return fmt::format(R"((?:^|[^\w@.-]){}(?:[^\w-]|$))", any_of_these(names));
}

// Scripts that start such a script count as starting the tool.
bool only_releases_start(const Node& scripts, Strings names) {
  // Past these the tool stays a dependency of every member.
  constexpr size_t kMostRounds = 16;
  constexpr size_t kLongestNames = 4096;
  size_t rounds = 0;
  std::set<std::string> users;
  for (size_t known = SIZE_MAX; known != users.size();) {
    known = users.size();
    const std::string any_name = as_word(names);
    if (++rounds > kMostRounds || any_name.size() > kLongestNames) return false;
    const Pattern starts(any_name);
    for (const auto& script : scripts.items()) {
      if (!starts.found_in(script.text()) || !users.insert(script.key()).second) continue;
      if (!is_for_releases(script.key())) return false;
      names.push_back(script.key());
    }
  }
  return !users.empty();
}

// Wider than the lexers: any string counts, since a tool's modules may be loaded by name.
class NameSearch {
 public:
  NameSearch(const std::string& package, const Strings& programs, const FileTree& tree,
             ScanCache& cache)
      : tree_(tree),
        cache_(cache),
        in_text_(as_word({package}) + '|' + as_word(programs)),
        in_code_(as_word({package}) +
                 fmt::format(R"(|(?:["'`]|bin/|(?:["'`][^"'`\n]*(?:[&;|]|=\S*))"
                             R"(|\b(?:npx|bunx|bun|npm|pnpm|yarn)\b[^"'`\n]*) +){}["'`\s])",
                             any_of_these(programs))) {}

  bool found_in_code(std::string_view code) const { return in_code_.pattern.found_in(code); }

  bool found_in(const FileEntry& file) const {
    constexpr std::uint8_t kNoLanguage = 255;
    const Language language = language_of(file);
    // In these, a program's name outside a command is a variable or prose.
    const bool is_code = language == Language::JavaScript || language == Language::JsConfig ||
                         file.path.ends_with(".json");
    const Expression& wanted = is_code ? in_code_ : in_text_;
    const Digest key = Hasher().field(file.id.raw()).field(wanted.text).finish();
    tree_.rely_on(file, FileTree::Reliance::Read);
    if (const auto known = cache_.find(key, kNoLanguage)) return !known->empty();
    try {
      const std::string bytes = tree_.bytes(file);
      const bool found = wanted.pattern.found_in(bytes);
      if (has_bytes(file, bytes)) {
        cache_.add(key, kNoLanguage, found ? "found" : "");
      }
      return found;
    } catch (const Error&) {
      return true;
    }
  }

 private:
  struct Expression {
    explicit Expression(std::string written) : text(std::move(written)), pattern(text) {}
    std::string text;
    Pattern pattern;
  };

  const FileTree& tree_;
  ScanCache& cache_;
  Expression in_text_;
  Expression in_code_;
};

bool cannot_start_it(std::string_view file) {
  const auto name = path::name(file);
  if (path::within(file, ".github") && !path::within(file, ".github/actions")) {
    return !path::within(file, ".github/workflows") || is_for_releases(name);
  }
  return name.ends_with(".md") || path::within(file, ".changeset") ||
         text::is_one_of(
             name, {"pnpm-lock.yaml", "package-lock.json", "yarn.lock", "bun.lock", "bun.lockb"});
}

bool has_other_use(const Node& root, const NameSearch& search) {
  return std::any_of(root.items().begin(), root.items().end(), [&](const Node& field) {
    return !text::is_one_of(field.key(), {"scripts", "devDependencies"}) &&
           search.found_in_code(formats::write_json(field));
  });
}

Node read_package_json(const FileTree& tree, const RepoPath& file) {
  try {
    return formats::read_json(tree.text(file).value_or(""), file);
  } catch (const Error&) {
    return {};
  }
}

using Heirs = std::map<std::string_view, Package*>;

void drop_tool(const Package& root, const Node& manifest, const Package& tool, const Heirs& heirs,
               const FileTree& tree, ScanCache& cache) {
  if (!manifest["devDependencies"].has(tool.name)) return;
  const Strings& programs = tool.programs;
  if (programs.empty()) return;
  Strings names = programs;
  names.push_back(tool.name);
  if (!only_releases_start(manifest["scripts"], names)) return;
  const NameSearch search(tool.name, programs, tree, cache);
  if (has_other_use(manifest, search)) return;

  std::set<std::string_view> users;
  for (const FileEntry& file : tree.files()) {
    if (file.path == root.manifest || path::within(file.path, tool.path)) continue;
    if (cannot_start_it(file.path) || !search.found_in(file)) continue;
    bool is_held = false;
    for (const auto folder : path::ancestors(file.path)) {
      if (!heirs.contains(folder)) continue;
      users.insert(folder);
      is_held = true;
    }
    // A file outside the members may configure them all.
    if (!is_held) return;
  }
  for (const auto& [folder, heir] : heirs) {
    if (users.contains(folder)) continue;
    std::erase_if(heir->links, [&](const Link& link) {
      return link.target == tool.path && link.origin.file == root.manifest;
    });
  }
}

}  // namespace
}  // namespace release

void drop_release_tools(std::vector<Package>& packages, const FileTree& tree, ScanCache& cache) {
  std::map<std::string_view, const Package*> by_manifest;
  std::map<RepoPath, release::Heirs> heirs_by_root;
  for (auto& package : packages) {
    if (package.type != "node") continue;
    by_manifest.emplace(package.manifest, &package);
    for (const auto& link : package.links) {
      if (link.origin.file == package.manifest || path::name(link.origin.file) != "package.json") {
        continue;
      }
      heirs_by_root[link.origin.file].emplace(package.path, &package);
    }
  }
  for (const auto& [file, heirs] : heirs_by_root) {
    const auto root = by_manifest.find(file);
    if (root == by_manifest.end()) continue;
    const formats::Node manifest = release::read_package_json(tree, file);
    for (const auto& link : root->second->links) {
      const auto tool = by_manifest.find(path::join(link.target, "package.json"));
      if (tool == by_manifest.end()) continue;
      release::drop_tool(*root->second, manifest, *tool->second, heirs, tree, cache);
    }
  }
}

}  // namespace testwake::sources
