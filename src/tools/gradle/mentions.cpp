#include "mentions.hpp"

#include <set>
#include <tuple>

#include "../common/discovery/braced_script.hpp"
#include "settings.hpp"

namespace testwake::tools::gradle {
namespace {

using Kind = Mention::Kind;

bool lies_in(std::string_view part, std::string_view whole) {
  return whole.data() <= part.data() && part.data() < whole.data() + whole.size();
}

// Fixtures are left out, since other projects build on them.
bool declares_for_tests(std::string_view line_start) {
  static const Pattern configuration(
      R"((?:^|[{;])\s*(?:add\s*\(\s*)?["']?(?:(?:test|[a-z]\w*Test)(?:[A-Z]\w*)?)"
      R"((?:Implementation|Api|CompileOnly|RuntimeOnly|Compile|Runtime|AnnotationProcessor)|)"
      R"((?:kapt|ksp)(?:Android)?Test)\b["',\s(]*(?:(?:testFixtures|platform|enforcedPlatform)\s*\(\s*)?$)");
  static const Pattern fixtures(R"(testFixtures[A-Z])");
  return configuration.found_in(line_start) && !fixtures.found_in(line_start);
}

class MentionReader {
 public:
  MentionReader(const FileTree& tree, const RepoPath& file) : script_(tree, file, facts_.problem) {}

  ScriptFacts run() && {
    static const Pattern plugin_development(
        R"(kotlin-dsl|(?:java|groovy)-gradle-plugin|\bgradlePlugin\s*\{)");
    static const Pattern own_code(R"(\b(?:(sourceSets|srcDirs?)|Test|test|check|testing)\b)");
    find_blocks();
    find_definitions();
    read_project_calls();
    read_project_lists();
    read_words();
    for (const auto content : script_.strings_in(script_.code())) read_string(content);
    facts_.makes_plugins = plugin_development.found_in(script_.code());
    for (const auto& match : script_.find(own_code)) {
      const auto kind = scope_of(match[0]).kind;
      const bool moves_sources = kind == Scope::Kind::Allprojects && !match[1].empty();
      facts_.has_own_code |= kind == Scope::Kind::Own || moves_sources;
    }
    static const Pattern quoted_task(
        R"(\b(?:register|create|named|getByName|task)\s*\([^(){}\n]*)");
    for (const auto& match : script_.find(quoted_task)) {
      const auto names = script_.strings_in(match[0]);
      facts_.has_own_code |= !names.empty() && text::is_one_of(names.front(), {"test", "check"}) &&
                             scope_of(match[0]).kind == Scope::Kind::Own;
    }
    drop_repeats();
    return std::move(facts_);
  }

 private:
  struct Block {
    std::string_view body;
    Scope scope;
    // The nearest block around it.
    std::optional<size_t> outer;
  };

  // What a block with this head configures. A list that is filtered or computed may be any.
  Scope scope_from(std::string_view head) const {
    static const Pattern plain(R"(^(sub|all)projects\s*\{$)");
    static const Pattern named(R"(^project\s*\(\s*["']([^"']+)["']\s*\))");
    if (const auto found = named.first(head)) {
      const bool is_plausible = (*found)[1].size() <= kLongestProjectPath;
      return {Scope::Kind::Named, is_plausible ? with_wildcards((*found)[1]) : "*"};
    }
    const auto found = plain.first(head);
    if (!found || script_.before(head).ends_with('.')) return {Scope::Kind::Named, "*"};
    return {(*found)[1] == "sub" ? Scope::Kind::Subprojects : Scope::Kind::Allprojects};
  }

  void find_blocks() {
    static const Pattern dependencies(R"(\bdependencies\s*\{)");
    static const Pattern head(
        R"(\b(?:(?:sub|all)projects\b(?:[^\n{]*\{[^\n{}]*\}\s*\.)*[^\n{]*|project\s*\([^()\n]*\)[.\w]*[ \t]*|)"
        R"(configure\s*\((?:[^\n]*|[^{}]*)\)\s*|(?:before|after)Project\s*)\{)");
    static const Pattern statement_start(R"((?:^|[{;])\s*$)");
    std::vector<std::string_view> bodies;
    for (const auto& match : script_.find(dependencies))
      bodies.push_back(script_.enclosed_after(match[0]));
    dependencies_ = Regions(std::move(bodies));
    std::vector<std::string_view> heads;
    for (const auto& match : script_.find(head)) {
      const bool is_call = match[0].starts_with("project") || match[0].starts_with("configure");
      if (dependencies_.hold(match[0]) ||
          (is_call && !statement_start.found_in(script_.before(match[0]))))
        continue;
      heads.push_back(match[0]);
      add_block(match[0]);
    }
    heads_ = Regions(std::move(heads));
  }

  void add_block(std::string_view head) {
    Block block{script_.enclosed_after(head), scope_from(head)};
    facts_.mentions.push_back({Kind::Block, "", script_.origin(head), block.scope});
    block.outer = block_around(block.body);
    // Inside another block, `subprojects` are those of whichever project that one configures.
    if (block.outer && block.scope.kind != Scope::Kind::Named)
      block.scope = {Scope::Kind::Named, "*"};
    blocks_.push_back(std::move(block));
  }

  // Extra properties and functions, which the projects below can use too.
  void find_definitions() {
    static const Pattern head(
        R"(\b(?:ext\s*\{|(?:ext\.\w+|extra\[[^\]\n]*\]|def\s+\w+)\s*=\s*(?:\w*[\[{(])?|(?:def|void|fun)\s[^\n={]*\)\s*\{))");
    std::vector<std::string_view> parts;
    for (const auto& match : script_.find(head)) {
      parts.insert(parts.end(), {match[0], script_.after(match[0])});
      if (text::has("[{(", match[0].substr(match[0].size() - 1)))
        parts.push_back(script_.enclosed_after(match[0]));
    }
    definitions_ = Regions(std::move(parts));
  }

  // Blocks are in order, so the innermost one is the last to start before the part, or around that.
  std::optional<size_t> block_around(std::string_view part) const {
    const auto next = std::partition_point(blocks_.begin(), blocks_.end(), [&](const Block& block) {
      return block.body.data() <= part.data();
    });
    if (next == blocks_.begin()) return std::nullopt;
    std::optional<size_t> at = next - blocks_.begin() - 1;
    while (at && !lies_in(part, blocks_[*at].body)) at = blocks_[*at].outer;
    return at;
  }

  Scope scope_of(std::string_view part) const {
    const auto at = block_around(part);
    return at ? blocks_[*at].scope : Scope();
  }

  // A repeat would only be applied to every module again.
  void drop_repeats() {
    std::set<std::tuple<Kind, std::string, Scope::Kind, std::string, bool, bool>> seen;
    std::erase_if(facts_.mentions, [&](const Mention& each) {
      return !seen.emplace(each.kind, each.text, each.scope.kind, each.scope.project,
                           each.test_only, each.uses_tests)
                  .second;
    });
  }

  Mention& add(Kind kind, std::string text, std::string_view where) {
    return facts_.mentions.emplace_back(
        Mention{kind, std::move(text), script_.origin(where), scope_of(where)});
  }

  // `rest` is what follows the project's name, such as a configuration or a source set.
  void add_dependency(Kind kind, std::string text, std::string_view where, std::string_view rest) {
    static const Pattern tests(R"(^[^;}\n]*(?:[tT]est|configuration|sourceSets))");
    const auto start = script_.before(where);
    Mention& mention = add(kind, std::move(text), where);
    if (mention.scope.kind == Scope::Kind::Own && definitions_.hold(where))
      mention.scope.kind = Scope::Kind::Allprojects;
    mention.test_only = declares_for_tests(start);
    mention.uses_tests = text::has(start, "testFixtures(") || tests.found_in(rest);
  }

  void read_project_calls() {
    static const Pattern call(
        R"(\b(?:project|findProject|createProjectDependency|evaluationDependsOn)\s*\()");
    static const Pattern literal(
        R"((?:^|\bpath["']?\s*(?:[:=]|to))\s*["']([^"']*)["']\s*(?:[,)\]]|$))");
    for (const auto& match : script_.find(call)) {
      const auto arguments = script_.enclosed_after(match[0]);
      if (heads_.hold(match[0]) || text::trim(arguments).empty()) continue;
      const auto found = literal.first(arguments);
      const auto name = found ? (*found)[1] : arguments;
      const std::string others = text::replace_all(arguments, name, "");
      add_dependency(Kind::Project, found ? with_wildcards(name) : "*", match[0],
                     text::has(others, ",") ? "configuration" : script_.after(name));
    }
  }

  // A list of projects that is used as a value, as a BOM's constraints do, may be depended on.
  void read_project_lists() {
    static const Pattern list(R"(\b(?:subprojects|allprojects|childProjects)\b(\s*\{)?)");
    static const Pattern root(R"(\b(?:rootProject|parent)\s*(?:\)|$|\.sourceSets))");
    for (const auto& match : script_.find(list)) {
      const bool only_configures =
          !match[1].empty() || text::has(script_.before(match[0]), "configure");
      if (dependencies_.hold(match[0]) || !only_configures) add(Kind::Project, "*", match[0]);
    }
    for (const auto body : dependencies_.all()) {
      for (const auto line : text::lines(body)) {
        if (root.found_in(line)) add(Kind::Project, ":", line).uses_tests = true;
      }
    }
  }

  void read_words() {
    static const Pattern accessor(R"(\bprojects((?:\s*\.\w+)+))");
    static const Pattern catalog(R"(\b\w*[lL]ibs\.(plugins\b)?)");
    static const Pattern plugins(R"(\bplugins\s*\{)");
    static const Pattern word(R"([\w.-]+)");
    for (const auto& match : script_.find(accessor)) {
      add_dependency(Kind::Accessor, std::string(match[1]), match[0], script_.after(match[0]));
      facts_.mentions.back().uses_tests |= text::has(match[1], ".dependencyProject");
    }
    for (const auto& match : script_.find(catalog))
      add(Kind::Catalog, std::string(match[1]), match[0]);
    for (const auto& block : script_.find(plugins)) {
      for (const auto& match : word.all(script_.enclosed_after(block[0]))) {
        add(Kind::Plugin, std::string(match[0]), match[0]);
      }
    }
  }

  void read_string(std::string_view content) {
    static const Pattern plugin(R"(\b(?:apply|plugin|id)\b[\s(:=]*["']$)");
    static const Pattern task(R"(\b(?:dependsOn|finalizedBy|getByPath|findByPath)\b)");
    static const Pattern coordinate(R"(^[\w.${}-]+:([\w.-]+)(?:[:@].*)?$)");
    static const Pattern name_argument(R"(\bname\s*[:=]\s*["']$)");
    const auto start = script_.before(content);
    if (plugin.found_in(start)) add(Kind::Plugin, std::string(content), content);
    if (task.found_in(start) && text::has(content, ":") && !text::has(start, "roject(")) {
      const auto project = content.substr(0, std::max<size_t>(content.rfind(':'), 1));
      add(Kind::Project, with_wildcards(project), content).uses_tests = true;
    } else if (const auto found = coordinate.first(content)) {
      add_dependency(Kind::Artifact, std::string((*found)[1]), content, "");
    } else if (name_argument.found_in(start)) {
      add(Kind::Artifact, std::string(content), content);
    } else {
      read_path(content, start);
    }
  }

  void read_path(std::string_view content, std::string_view start) {
    static const Pattern prefix(
        R"(^\$\{?(?:project\.)?(rootDir|rootProject\.(?:projectDir|rootDir)|projectDir)(?:\.\w*[pP]ath)?\}?/)");
    static const Pattern root_call(
        R"(\b(?:rootProject|rootDir|settingsDirectory)\b[\w.]*\s*[(,+]\s*["']$)");
    static const Pattern applied(R"(\bapply\b.*\bfrom\b)");
    static const Pattern file_call(R"(\b(?:files?|fileTree|srcDirs?|dir|from)\b)");
    const auto found = prefix.first(content);
    const bool from_root = found ? (*found)[1] != "projectDir" : root_call.found_in(start);
    const bool is_path = found || from_root || text::has(content, "../") ||
                         applied.found_in(start) ||
                         (text::has(content, "/") && file_call.found_in(start));
    if (!is_path) return;
    content.remove_prefix(found ? found->front().size()
                                : (from_root && content.starts_with('/') ? 1 : 0));
    add(from_root ? Kind::RootPath : Kind::Path, with_wildcards(content), content);
  }

  ScriptFacts facts_;
  BracedScript script_;
  Regions dependencies_;
  Regions definitions_;
  Regions heads_;
  std::vector<Block> blocks_;
};

}  // namespace

ScriptFacts facts_of_script(const FileTree& tree, const RepoPath& file) {
  return MentionReader(tree, file).run();
}

}  // namespace testwake::tools::gradle
