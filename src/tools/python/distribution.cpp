#include "distribution.hpp"

#include <map>

#include "ini.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/formats/spellings.hpp"

namespace testwake::tools::python {
namespace {

Strings words_of(const Strings& values) {
  Strings found;
  for (const auto& value : values) {
    for (const auto word : text::words(value)) found.emplace_back(word);
  }
  return found;
}

// pytest splits a setting as a shell would.
Strings shell_words(std::string_view value) {
  Strings found;
  for (const auto& line : shell::commands(value))
    found.insert(found.end(), line.begin(), line.end());
  return found;
}

// An entry is one source, or a list with one for each platform.
Strings source_paths(const Node& entry) {
  Strings paths = entry["path"].strings();
  for (const auto& source : entry.items()) {
    if (source["path"].is_string()) paths.push_back(source["path"].text());
  }
  return paths;
}

class Reader {
 public:
  Reader(const FileTree& tree, const RepoPath& folder)
      : tree_(tree),
        made_{folder, Manifest::read(tree, folder, "pyproject.toml"), Requirements(tree, folder)} {}

  Distribution run() && {
    if (made_.pyproject.exists) read_pyproject();
    read_setup_script();
    read_setup_settings();
    read_pipfile();
    read_pytest();
    for (const auto* name : {"tox.ini", "tox.toml"}) is_marked_by(name);
    return std::move(made_);
  }

 private:
  void read_pyproject() {
    Manifest& manifest = made_.pyproject;
    const Node& project = manifest["project"];
    const Node& uv = made_.tool("uv");
    manifest.expect_map(project);
    manifest.expect_strings(project["dependencies"]);
    manifest.expect_map(project["optional-dependencies"]);
    manifest.expect_map(manifest["dependency-groups"]);
    made_.members.include(tree_, manifest, uv["workspace"]["members"]);
    made_.members.exclude(manifest, uv["workspace"]["exclude"]);
    made_.marker = manifest.file;
    made_.name = (project.has("name") ? project : made_.tool("poetry"))["name"].text();

    add_metadata(project);
    add_list(manifest["build-system"]["requires"]);
    for (const auto& group : manifest["dependency-groups"].items()) {
      add_list(group, true, group.key() == "dev" ? "" : "--group " + shell::quote(group.key()));
    }
    add_list(uv["dev-dependencies"], true);
    add_list(uv["override-dependencies"]);
    for (const auto& group : made_.tool("pdm")["dev-dependencies"].items()) add_list(group, true);
    read_uv_sources(uv["sources"]);
    read_poetry(made_.tool("poetry"));
    read_hatch(made_.tool("hatch"));
    const Node& dynamic = made_.tool("setuptools")["dynamic"];
    add_files(dynamic["dependencies"]["file"].strings());
    for (const auto& extra : dynamic["optional-dependencies"].items()) {
      add_files(extra["file"].strings());
    }

    keep_first(made_.problem, manifest.problem);
    made_.is_declared = !manifest.problem.empty() || project.is_map() || uv.has("workspace") ||
                        manifest.root.has("build-system") || made_.tool("poetry").is_map();
  }

  void add_metadata(const Node& table) {
    add_list(table["dependencies"]);
    for (const auto& extra : table["optional-dependencies"].items()) {
      add_list(extra, false, "--extra " + shell::quote(extra.key()));
    }
  }

  void add_list(const Node& list, bool test_only = false, const std::string& option = "") {
    for (const auto& item : list.items()) {
      made_.requirements.add(item.text(), {made_.pyproject.origin(item), test_only, option});
    }
  }

  void add_files(const Strings& names) {
    for (const auto& name : names) {
      const auto file = tree_.resolve(made_.path, text::trim(name));
      if (file) made_.requirements.add_file(*file, made_.problem);
    }
  }

  void read_uv_sources(const Node& sources) {
    for (const auto& entry : sources.items()) {
      for (const auto& written : source_paths(entry)) {
        made_.path_sources.emplace(formats::normalized_python_name(entry.key()), written);
      }
    }
  }

  void read_poetry(const Node& poetry) {
    add_poetry_table(poetry["dependencies"], false);
    add_poetry_table(poetry["dev-dependencies"], true);
    for (const auto& group : poetry["group"].items()) {
      add_poetry_table(group["dependencies"], group.key() != "main");
    }
  }

  void add_poetry_table(const Node& table, bool test_only) {
    made_.pyproject.expect_map(table);
    for (const auto& entry : table.items()) {
      const Requirements::Context context{made_.pyproject.origin(entry), test_only};
      const Strings paths = source_paths(entry);
      if (paths.empty()) made_.requirements.add(entry.key(), context);
      for (const auto& written : paths) made_.requirements.add_path(entry.key(), written, context);
    }
  }

  void read_hatch(const Node& hatch) {
    for (const auto& hook : hatch["metadata"]["hooks"].items()) {
      add_metadata(hook);
      add_files(hook["files"].strings());
    }
    for (const auto& environment : hatch["envs"].items()) {
      add_list(environment["dependencies"], true);
      add_list(environment["extra-dependencies"], true);
    }
  }

  // Every table but these holds packages.
  void read_pipfile() {
    if (!is_marked_by("Pipfile")) return;
    const Manifest pipfile = Manifest::read(tree_, made_.path, "Pipfile");
    keep_first(made_.problem, pipfile.problem);
    made_.has_pipenv_test = pipfile["scripts"].has("test");
    for (const auto& table : pipfile.root.items()) {
      if (text::is_one_of(table.key(), {"source", "requires", "scripts", "pipenv"})) continue;
      for (const auto& entry : table.items()) {
        const Requirements::Context context{pipfile.origin(entry), table.key() != "packages"};
        const std::string& written = entry[entry.has("path") ? "path" : "file"].text();
        if (written.empty()) {
          made_.requirements.add(entry.key(), context);
        } else {
          made_.requirements.add_path(entry.key(), written, context);
        }
      }
    }
  }

  // pytest reads only the first file that has settings for it.
  void read_pytest() {
    for (const auto name : kPytestFiles) {
      if (!is_marked_by(name)) continue;
      made_.configures_pytest = true;
      if (name.ends_with(".ini")) return read_pytest_section(name, "pytest/");
      const Manifest settings = Manifest::read(tree_, made_.path, name);
      keep_first(made_.problem, settings.problem);
      return read_pytest_table(settings["pytest"]);
    }
    const Node& table = made_.tool("pytest");
    read_pytest_table(table.has("ini_options") ? table["ini_options"] : table);
    if (!made_.configures_pytest) read_pytest_section("tox.ini", "pytest/");
    if (!made_.configures_pytest) read_pytest_section("setup.cfg", "tool:pytest/");
  }

  void read_pytest_table(const Node& options) {
    made_.configures_pytest = made_.configures_pytest || options.is_map();
    for (const auto& option : options.items()) {
      set_pytest_option(option.key(),
                        option.is_list() ? option.strings() : shell_words(option.text()));
    }
  }

  void read_pytest_section(std::string_view name, std::string_view section) {
    for (const auto& [key, setting] : settings_in(name)) {
      if (!key.starts_with(section)) continue;
      made_.configures_pytest = true;
      set_pytest_option(path::name(key), shell_words(setting.value));
    }
  }

  void set_pytest_option(std::string_view name, Strings words) {
    if (name == "testpaths") made_.test_paths = words;
    if (name == "python_files") made_.test_patterns = words_of(words);
    if (name == "addopts") made_.test_options = words;
    if (name == "pythonpath") made_.sets_python_path = true;
    if (text::lower(name) == "django_settings_module" ||
        (name == "addopts" && text::has(text::join(words, " "), "--ds"))) {
      made_.names_django_settings = true;
    }
    if (name == "norecursedirs") made_.skipped_folders = std::move(words);
  }

  // The script is not run, so any string in it that could be a requirement is taken for one.
  void read_setup_script() {
    static const Pattern name(R"(\b(?:name|NAME)\s*=\s*["']([\w.-]+)["'])");
    static const Pattern literal(R"re(#.*|"([^"\n]*)"|'([^'\n]*)')re");
    static const Pattern packaging(R"(setuptools|distutils|skbuild)");
    const RepoPath file = path::join(made_.path, "setup.py");
    if (!tree_.has_file(file)) return;
    const std::string script = read_script(tree_, file, made_.problem);
    // Inside an importable package, `setup` is a module like any other.
    if (tree_.has_file(path::join(made_.path, "__init__.py")) && !packaging.found_in(script))
      return;
    declare(file);
    const size_t call = script.rfind("setup(");
    auto named = name.first(script, call == std::string::npos ? 0 : call);
    if (!named) named = name.first(script);
    if (named && made_.name.empty()) made_.name = (*named)[1];
    Requirements::Context context{{file}};
    for (const auto line : text::lines(script)) {
      ++context.origin.line;
      for (const auto& match : literal.all(line)) {
        const auto written = match[1].empty() ? match[2] : match[1];
        if (written.find_first_not_of("./") == std::string_view::npos) continue;
        made_.requirements.add(written, context);
      }
    }
  }

  bool is_marked_by(std::string_view name) {
    const RepoPath file = path::join(made_.path, name);
    if (made_.marker.empty() && tree_.has_file(file)) made_.marker = file;
    return tree_.has_file(file);
  }

  std::map<std::string, Setting> settings_in(std::string_view name) {
    if (!is_marked_by(name)) return {};
    return read_ini(read_script(tree_, path::join(made_.path, name), made_.problem));
  }

  void read_setup_settings() {
    const RepoPath file = path::join(made_.path, "setup.cfg");
    for (const auto& [key, setting] : settings_in("setup.cfg")) {
      if (text::lower(key) == "metadata/name" || key == "options/") {
        declare(file);
        if (made_.name.empty()) made_.name = setting.value;
      } else if (key.starts_with("options") && text::has(text::lower(key), "require")) {
        add_setting(setting.value, {{file, setting.line}, key.ends_with("tests_require")});
      }
    }
  }

  void add_setting(std::string_view value, const Requirements::Context& context) {
    if (value.starts_with("file:")) {
      const auto names = text::split(value.substr(value.find(':') + 1), ',');
      add_files({names.begin(), names.end()});
      return;
    }
    for (const auto item : text::split(value, text::has(value, "\n") ? '\n' : ';')) {
      made_.requirements.add(item, context);
    }
  }

  void declare(const RepoPath& file) {
    if (!made_.is_declared) made_.marker = file;
    made_.is_declared = true;
  }

  const FileTree& tree_;
  Distribution made_;
};

}  // namespace

Distribution Distribution::read(const FileTree& tree, const RepoPath& folder) {
  return Reader(tree, folder).run();
}

}  // namespace testwake::tools::python
