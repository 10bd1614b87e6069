// Gradle's version catalogs, by the accessors that build scripts write.
#include <fmt/format.h>

#include <set>

#include "../common/lockfiles/readers.hpp"
#include "parts.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/formats/encoding.hpp"
#include "testwake/formats/spellings.hpp"
#include "testwake/model/limits.hpp"

namespace testwake::tools::gradle {
namespace {

// Gradle reads `-`, `_` and `.` in an alias alike.
std::string accessor(std::string_view table, std::string_view alias) {
  const std::string dotted = text::replace_all(text::replace_all(alias, "-", "."), "_", ".");
  return table == "libraries" ? dotted : fmt::format("{}.{}", table, dotted);
}

bool is_named(std::string_view file, std::string_view stem) {
  return formats::is_gradle_script(file) &&
         path::name(file).starts_with(fmt::format("{}.gradle", stem));
}

// Without its comments.
std::string read_code(const FileTree& tree, std::string_view file) {
  // Strings match first, and are kept. So is all that follows a comment that never ends.
  static const Pattern token(
      R"re(("""(?s:.*?)"""|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|//[^\n]*|/\*(?s:.*?)\*/|(/\*(?s:.*)))re");
  // Each string and each use may cost a search through its line.
  constexpr size_t kLongestLine = 16U << 10U;
  std::string buffer;
  const std::string content = tree.text(file).value_or("");
  check_size(file, content.size(), kLargestScriptFile);
  const auto script = formats::as_utf8(content, buffer);
  for (const auto line : text::lines(script)) {
    if (line.size() <= kLongestLine) continue;
    throw Error(fmt::format("{} has a line that is longer than the limit of {} KiB", file,
                            kLongestLine >> 10U));
  }
  return token.replace(std::string(script), R"(\1\2)");
}

class CatalogReader {
 public:
  explicit CatalogReader(const Source& source) : source_(source) {}

  Lock read(const Node& document) && {
    lock_.add_common(canonical(document["metadata"]));
    for (const auto* table : {"versions", "libraries", "plugins", "bundles"}) {
      for (const auto& entry : map_items(document[table])) add_alias(table, entry);
    }
    const auto files = source_.tree.under(source_.folder);
    const Pattern uses = find_builds(files);
    for (const FileEntry* file : files) {
      const bool is_code =
          text::is_one_of(path::extension(file->path), {".kt", ".java", ".groovy"});
      if (formats::is_gradle_script(file->path) || (is_code && is_build_logic(file->path)))
        scan(file->path, uses);
    }
    link_to_parents();
    return std::move(lock_);
  }

 private:
  void add_alias(std::string_view table, const Node& entry) {
    const std::string key = accessor(table, entry.key());
    expect_plausible(key);
    const EntryId added = lock_.add(key + canonical(entry));
    lock_.index(key, added);
    for (size_t dot = key.find('.'); dot != std::string::npos; dot = key.find('.', dot + 1)) {
      lock_.index(key.substr(0, dot + 1), added);
    }
    if (const Node& version = entry["version"]["ref"]; version.is_string()) {
      lock_.link(added, lock_.at(accessor("versions", version.text())));
    }
    if (table != "bundles") return;
    for (const auto& alias : entry.strings())
      lock_.link(added, lock_.at(accessor("libraries", alias)));
  }

  // Returns a pattern for the catalog's uses, under every name that a settings file may give it.
  Pattern find_builds(const std::vector<const FileEntry*>& files) {
    static const Pattern naming(R"((\w+)["']?\s*\)?\s*(?:\{|\.)\s*from\b)");
    static const Pattern stem(R"(^\w+)");
    static const Pattern included(R"(includeBuild\s*\(?\s*["']([^"']+))");
    Strings names;
    for (const auto& match : stem.all(path::name(source_.file))) names.emplace_back(match[0]);
    build_logic_.insert(path::join(source_.folder, "buildSrc"));
    for (const FileEntry* file : files) {
      if (!is_named(file->path, "settings")) continue;
      const auto folder = path::parent(file->path);
      if (folder != source_.folder) build_logic_.emplace(folder);
      const std::string script = read_code(source_.tree, file->path);
      if (text::has(script, "defaultLibrariesExtensionName")) throw Error("it may be renamed");
      for (const auto& match : naming.all(script)) names.emplace_back(match[1]);
      for (const auto& match : included.all(script)) {
        build_logic_.insert(path::join(folder, match[1]));
      }
    }
    sort_unique(names);
    const std::string any_name = text::join(names, "|");
    expect_plausible(any_name);
    return Pattern(fmt::format(R"(\b(?:{})\b((?:\s*\??\.\s*`?\w+`?)*))", any_name));
  }

  bool is_build_logic(std::string_view file) const {
    const auto folders = path::ancestors(file);
    return std::any_of(folders.begin(), folders.end(),
                       [&](std::string_view folder) { return build_logic_.contains(folder); });
  }

  // Who the script's uses count for: its module, unless it can configure others.
  Member user_of(std::string_view file, std::string_view script) {
    static const Pattern reaches_out(
        R"(\b(subprojects|allprojects|childProjects|rootProject\s*\{|configure\s*\()|(?m:^)\s*project\s*\([^)]*\)\s*[{.])");
    Member everyone{Lock::kCommon, Lock::kCommon};
    if (!is_named(file, "build") || is_build_logic(file)) return everyone;
    const RepoPath folder(path::parent(file));
    if (!lock_.members.contains(folder)) lock_.add_member(folder, lock_.add(folder));
    const bool is_shared = folder == source_.folder || reaches_out.found_in(script);
    return is_shared ? everyone : lock_.members.at(folder);
  }

  void scan(std::string_view file, const Pattern& uses) {
    static const Pattern for_tests(
        R"(^\s*(test|androidTest)(Implementation|RuntimeOnly|CompileOnly)\b[^;]*$)");
    const std::string script = read_code(source_.tree, file);
    const Member user = user_of(file, script);
    if (!is_named(file, "settings") && text::has(script, ".versions.toml")) {
      throw Error(fmt::format("{} reads a catalog itself", file));
    }
    expect_no_other_name(file, script, uses);
    link_lookups(file, script, user.exported);
    size_t line = 0;
    size_t line_end = 0;
    for (const auto& match : uses.all(script)) {
      const auto start = static_cast<size_t>(match[0].data() - script.data());
      if (start >= line_end) {
        line = script.rfind('\n', start) + 1;
        line_end = script.find('\n', start);
      }
      const auto before = std::string_view(script).substr(line, start - line);
      if (!is_use(file, before, match[1])) continue;
      link_accessor(file, for_tests.found_in(before) ? user.development : user.exported, before,
                    match[1]);
    }
  }

  // Build logic fetches the accessors by their type, and may keep them under any name.
  static void expect_no_other_name(std::string_view file, std::string_view script,
                                   const Pattern& uses) {
    static const Pattern by_type(R"((?m)^.*\bLibrariesFor[A-Z].*)");
    static const Pattern harmless(R"(^\s*(import\s|get\(\)))");
    static const Pattern declaration(R"(\b(?:va[lr]|def)\s+(?:\w+\.)?(\w+))");
    for (const auto& line : by_type.all(script)) {
      const auto declared = declaration.first(line[0]);
      if (declared ? uses.found_in((*declared)[1]) : harmless.found_in(line[0])) continue;
      throw Error(fmt::format("{} has it under another name", file));
    }
  }

  // A folder's name, a declaration or a lookup is no accessor.
  static bool is_use(std::string_view file, std::string_view before, std::string_view chain) {
    static const Pattern other(R"((["'/]|\b(va[lr]|def)\s+(\w+\.)?|^\s*(import|package)\s.*)$)");
    static const Pattern lookup(R"(^\s*\??\.\s*find[A-Z])");
    if (chain.empty() && is_named(file, "settings")) return false;
    return !other.found_in(before) && !lookup.found_in(chain);
  }

  void link_accessor(std::string_view file, EntryId from, std::string_view before,
                     std::string_view chain) {
    static const Pattern word(R"(\w+)");
    static const Pattern kept(R"((=|\bwith\s*\()\s*$)");
    static const Pattern scoped(R"(\.(run|apply|let|also|with)$)");
    std::string key;
    std::optional<EntryId> longest;
    std::optional<EntryId> group;
    for (const auto& step : word.all(chain)) {
      key += step[0];
      expect_plausible(key);
      if (const auto alias = lock_.find(key)) longest = alias;
      key += '.';
      if (const auto below = lock_.find(key)) group = below;
    }
    // An accessor that is kept for later may be used for any alias below it.
    const bool is_kept = (kept.found_in(before) && lock_.find(key)) || scoped.found_in(chain);
    if (!longest && !group) throw Error(fmt::format("{} may use any of its aliases", file));
    if (longest) lock_.link(from, *longest);
    if (group && (!longest || is_kept)) lock_.link(from, *group);
  }

  void link_lookups(std::string_view file, std::string_view script, EntryId from) {
    static const Pattern lookup(
        R"(\bfind(Library|Bundle|Version|Plugin)\b(?:\s*\(\s*["']([\w.-]+)["']\s*\))?)");
    static const Pattern listing(R"((?i)(library|bundle|version|plugin)Aliases\b)");
    if (listing.found_in(script)) throw Error(fmt::format("{} lists its aliases", file));
    for (const auto& match : lookup.all(script)) {
      const auto before = script.substr(0, static_cast<size_t>(match[0].data() - script.data()));
      // Gradle's plug-in containers have a method of the same name.
      if (before.ends_with("plugins.") || before.ends_with("pluginManager.")) continue;
      if (match[2].empty()) throw Error(fmt::format("{} computes the name of an alias", file));
      const std::string table = match[1] == "Library" ? "libraries" : text::lower(match[1]) + 's';
      if (const auto alias = lock_.find(accessor(table, match[2]))) lock_.link(from, *alias);
    }
  }

  // A module inherits its parents' plug-ins and properties.
  void link_to_parents() {
    for (const auto& [folder, member] : lock_.members) {
      for (const auto above : path::ancestors(folder)) {
        const auto parent = lock_.members.find(above);
        if (parent != lock_.members.end()) lock_.link(member.exported, parent->second.exported);
      }
    }
  }

  const Source& source_;
  std::set<RepoPath, std::less<>> build_logic_;
  Lock lock_;
};

}  // namespace

Lock read_gradle_catalog(const Source& source) {
  const Node document = formats::read_toml(source.content, source.file);
  expect_keys(document, {"versions", "libraries", "plugins", "bundles", "metadata"});
  return CatalogReader(source).read(document);
}

}  // namespace testwake::tools::gradle
