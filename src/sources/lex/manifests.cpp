// What manifests say about sources: aliases, scripts, and the files that a package ships.
#include <set>
#include <unordered_map>

#include "lex.hpp"
#include "lexers.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/formats/spellings.hpp"

namespace testwake::sources {
namespace {

using formats::Node;

template <typename Visit>
void for_each_string(const Node& node, const Visit& visit) {
  if (node.is_string()) visit(node);
  for (const auto& item : node.items()) for_each_string(item, visit);
}

std::string as_relative(const std::string& file) { return is_relative(file) ? file : "./" + file; }

// Scripts that make what dependents use, and the scripts that those start.
std::set<std::string> build_scripts(const Node& scripts) {
  static const Pattern builds(R"(^(?:pre|post)?(?:build|compile|bundle|gen|codegen|install))"
                              R"(|^prepare$|^prepack$)");
  Strings pending;
  for (const auto& script : scripts.items()) {
    if (builds.found_in(script.key())) pending.push_back(script.key());
  }
  std::set<std::string> found;
  while (!pending.empty()) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    if (!scripts.has(name) || !found.insert(name).second) continue;
    for (const auto word : text::words(scripts[name].text())) pending.emplace_back(word);
    pending.insert(pending.end(), {"pre" + name, "post" + name});
  }
  return found;
}

class ManifestReader {
 public:
  ManifestReader(std::string_view content, MentionWriter& out) : content_(content), out_(out) {}

  void package_json() {
    const Node root = formats::read_json(content_, "");
    for (const auto table : formats::kNpmDependencyTables) {
      add_requirements(root[table]);
    }
    for (const auto* field : {"main", "module", "types", "typings", "browser", "bin", "exports"}) {
      for_each_string(root[field], [&](const Node& entry) { add_entry_point(entry.text()); });
    }
    add_aliases(root["imports"]);
    add_scripts(root["scripts"]);
    if (!root["jest"].is_map()) return;
    for_each_mention(lex(Language::JsConfig, formats::write_json(root["jest"])), [&](Mention each) {
      each.line = line_of("jest");
      if (each.use == Use::Setup || each.kind == Kind::Alias) out_.add(each);
    });
  }

  void tsconfig() {
    const Node root = formats::read_json(content_, "");
    for (const auto& base : root["extends"].strings()) add(Kind::Extends, base);
    for (const auto& reference : root["references"].items()) {
      add(Kind::CodeFile, reference["path"].text());
    }
    const Node& options = root["compilerOptions"];
    add(Kind::BaseUrl, options["baseUrl"].text());
    add_aliases(options["paths"]);
    for (const auto& name : options["types"].strings()) add(Kind::JsImport, name);
    for (const Node* list :
         {&root["include"], &root["files"], &options["typeRoots"], &options["rootDirs"]}) {
      for (const auto& entry : list->strings()) {
        if (!entry.starts_with("../")) continue;
        add_path({Kind::FilePath, entry}, Use::Settings, line_of(entry), out_);
      }
    }
  }

  void cargo_toml() {
    const Node root = formats::read_toml(content_, "");
    add_target(root["lib"]["path"], Use::Code);
    add_target(root["package"]["build"], Use::Code);
    for (const auto& target : root["bin"].items()) add_target(target["path"], Use::Code);
  }

  void pyproject() {
    const Node root = formats::read_toml(content_, "");
    const Node& tool = root["tool"];
    const Node& pytest =
        tool["pytest"].has("ini_options") ? tool["pytest"]["ini_options"] : tool["pytest"];
    for (const auto* key : {"pythonpath", "testpaths"}) add_folders(pytest[key], Use::Tests);
    const std::string options = "pytest " + text::join(pytest["addopts"].strings(), " ");
    for (const auto& words : shell::commands(options)) {
      lex_started(words, Use::Tests, pytest["addopts"].line(), out_);
    }
    const Node& hatch = tool["hatch"]["build"];
    const Node& wheel = hatch["targets"]["wheel"];
    const Node& setuptools = tool["setuptools"]["packages"];
    for (const Node* shipped :
         {&hatch["packages"], &hatch["include"], &wheel["packages"], &wheel["include"],
          &wheel["only-include"], &tool["poetry"]["packages"], &tool["pdm"]["build"]["includes"],
          setuptools.is_map() ? &setuptools["find"]["include"] : &setuptools}) {
      add_folders(*shipped, Use::Code);
    }
    for (const Node* table : {&root["project"]["scripts"], &root["project"]["entry-points"],
                              &tool["poetry"]["scripts"], &tool["poetry"]["plugins"]}) {
      for_each_string(*table, [&](const Node& entry) {
        const auto module = entry.text().substr(0, entry.text().find(':'));
        out_.add(
            {Kind::PythonImport, Use::Code, entry.line(), text::replace_all(module, ".", "/")});
      });
    }
  }

  void go_mod() {
    for (const auto line : text::lines(content_)) {
      const auto words = text::words(line);
      const size_t at = !words.empty() && words.front() == "require" ? 1 : 0;
      if (words.size() > at + 1 && words[at + 1].starts_with('v') && !text::has(line, "=>")) {
        out_.add({Kind::Requires, Use::Settings, 0, words[at]});
      }
    }
  }

  void pubspec() {
    const Node root = formats::read_yaml(content_, "");
    for (const auto* table : {"dependencies", "dev_dependencies"}) add_requirements(root[table]);
  }

 private:
  // JSON keeps no lines, so this finds where the string is first written.
  int line_of(const std::string& written) {
    if (lines_.empty()) index_strings();
    const auto found = lines_.find(written);
    return found == lines_.end() ? 0 : found->second;
  }

  // All that lies between two quotes, since one in a comment would spoil their pairing.
  void index_strings() {
    constexpr size_t kNone = std::string_view::npos;
    for (size_t open = content_.find('"'), close = 0;
         open != kNone && (close = content_.find('"', open + 1)) != kNone; open = close) {
      lines_.try_emplace(content_.substr(open + 1, close - open - 1),
                         out_.line_at(content_.data() + open));
    }
  }

  void add(Kind kind, const std::string& written) {
    if (!written.empty()) out_.add({kind, Use::Settings, line_of(written), written});
  }

  void add_requirements(const Node& table) {
    for (const auto& entry : table.items())
      out_.add({Kind::Requires, Use::Settings, 0, entry.key()});
  }

  void add_entry_point(const std::string& file) {
    if (!text::has(file, "*")) return out_.add({Kind::JsImport, Use::Code, 0, as_relative(file)});
    // A test file behind a wider pattern shows in the name that an importer gives.
    if (text::has(file, "test") || text::has(file, "spec") || text::has(file, "__")) {
      add_path({Kind::FilePath, file.substr(0, file.find('*')) + '*'}, Use::Code, 0, out_);
    }
  }

  void add_aliases(const Node& table) {
    for (const auto& alias : table.items()) {
      if (alias.key().size() > kLongestMention) continue;
      for_each_string(alias, [&](const Node& target) {
        out_.add({Kind::Alias, Use::Settings, 0, alias.key() + '\n' + target.text()});
      });
    }
  }

  void add_scripts(const Node& scripts) {
    const auto builds = build_scripts(scripts);
    for (const auto& script : scripts.items()) {
      const Use other = text::has(script.key(), "test") ? Use::Tests : Use::Chore;
      lex_command(script.text(), builds.contains(script.key()) ? Use::Settings : other,
                  line_of(script.key()), out_);
    }
  }

  void add_target(const Node& file, Use use) {
    if (file.is_string()) out_.add({Kind::CodeFile, use, file.line(), file.text()});
  }

  void add_folders(const Node& list, Use use) {
    for_each_string(list, [&](const Node& entry) {
      const auto& folder = entry.text();
      add_path({Kind::FilePath, folder.starts_with('/') ? '.' + folder : folder, true}, use,
               entry.line(), out_);
    });
  }

  std::string_view content_;
  MentionWriter& out_;
  std::unordered_map<std::string_view, int> lines_;
};

}  // namespace

void lex_manifest(Language language, std::string_view content, MentionWriter& out) {
  ManifestReader reader(content, out);
  if (language == Language::PackageJson) reader.package_json();
  if (language == Language::TsConfig) reader.tsconfig();
  if (language == Language::CargoToml) reader.cargo_toml();
  if (language == Language::PyProject) reader.pyproject();
  if (language == Language::GoMod) reader.go_mod();
  if (language == Language::Pubspec) reader.pubspec();
}

}  // namespace testwake::sources
