#include "config.hpp"

#include <fmt/format.h>

#include "../../common/discovery/manifest.hpp"
#include "factors.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::python::tox {
namespace {

// No environment knows this substitution, so whatever holds it is left to tox.
constexpr std::string_view kUnreadable = "{?}";

std::string plain_key(std::string_view key) { return text::replace_all(text::lower(key), "_", ""); }

std::string reference_in(const Node& table) {
  if (table.has("env"))
    return fmt::format("{{[testenv:{}]{}}}", table["env"].text(), table["key"].text());
  static const Pattern place(R"(^(?:tool/tox/)?(?:env_run_base|env/([^/]+))/([^/]+)$)");
  const std::string written = text::join(table["of"].strings(), "/");
  const auto match = place.first(written);
  if (!match) return std::string(kUnreadable);
  return fmt::format("{{[testenv{}{}]{}}}", (*match)[1].empty() ? "" : ":", (*match)[1],
                     (*match)[2]);
}

std::string as_ini(const Node& value, bool is_command);

std::string command_as_ini(const Node& command) {
  Strings words;
  words.reserve(command.items().size());
  for (const auto& word : command.items()) {
    if (word["replace"].text() == "posargs") {
      words.push_back("{posargs:" + command_as_ini(word["default"]) + "}");
    } else if (word["replace"].text() == "ref" || word.is_list()) {
      words.emplace_back(kUnreadable);
    } else {
      const std::string written = as_ini(word, false);
      words.push_back(written.starts_with("{posargs") ? written : shell::quote(written));
    }
  }
  return text::join(words, " ");
}

std::string as_ini(const Node& value, bool is_command) {
  const std::string& replacement = value["replace"].text();
  if (replacement == "ref") return reference_in(value);
  if (replacement == "env")
    return fmt::format("{{env:{}:{}}}", value["name"].text(), as_ini(value["default"], false));
  if (!replacement.empty()) return std::string(kUnreadable);
  if (!value.is_list() && !value.is_map()) return value.text();
  Strings lines;
  lines.reserve(value.items().size());
  for (const auto& item : value.items()) {
    std::string line = is_command && item.is_list() ? command_as_ini(item) : as_ini(item, false);
    if (value.is_map()) line.insert(0, item.key() == "file" ? "file|" : item.key() + "=");
    lines.push_back(std::move(line));
  }
  return text::join(lines, "\n");
}

}  // namespace

class ConfigReader {
 public:
  ConfigReader(const FileTree& tree, const RepoPath& folder) : tree_(tree) {
    made_.folder = folder;
  }

  Config run() && {
    for (const auto name : kConfigFiles) {
      if (!tree_.has_file(path::join(made_.folder, name)) || !read_file(name)) continue;
      made_.file = path::join(made_.folder, name);
      list_environments();
      break;
    }
    return std::move(made_);
  }

 private:
  bool read_file(std::string_view name) {
    if (!name.ends_with(".toml")) {
      return read_as_ini(read_script(tree_, path::join(made_.folder, name), made_.problem),
                         name == "setup.cfg");
    }
    if (name != "tox.toml" &&
        !text::has(text_or_empty(tree_, path::join(made_.folder, name)), "tox"))
      return false;
    const Manifest manifest = Manifest::read(tree_, made_.folder, name);
    if (name == "tox.toml") made_.problem = manifest.problem;
    const Node& settings = name == "tox.toml" ? manifest.root : manifest["tool"]["tox"];
    if (settings.has("legacy_tox_ini"))
      return read_as_ini(settings["legacy_tox_ini"].text(), false);
    made_.has_factors_ = !settings.is_map();
    add_table("tox", settings);
    add_table("testenv", settings["env_run_base"]);
    for (const auto& environment : settings["env"].items())
      add_table("testenv:" + environment.key(), environment);
    // Its templates make environments that no list names.
    if (settings.has("env_base")) made_.is_list_certain = false;
    return settings.is_map() || name == "tox.toml";
  }

  // A tox.ini often holds only other tools' settings.
  bool read_as_ini(std::string_view content, bool is_setup_cfg) {
    const auto settings = read_ini(content);
    const std::string core = is_setup_cfg ? "tox:tox" : "tox";
    const auto is_for_tox = [&](const auto& entry) {
      return entry.first == core + "/" || (!is_setup_cfg && entry.first.starts_with("testenv"));
    };
    if (std::none_of(settings.begin(), settings.end(), is_for_tox)) return false;
    for (const auto& [place, setting] : settings) {
      const std::string section = place.substr(0, place.rfind('/'));
      add(section == core ? "tox" : section, place.substr(section.size() + 1), setting);
    }
    return true;
  }

  void add_table(const std::string& section, const Node& table) {
    if (!table.is_map()) return;
    add(section, "", {});
    for (const auto& item : table.items()) {
      if (section == "tox" && item.is_map()) continue;
      add(section, item.key(), {as_ini(item, item.key().starts_with("commands")), item.line()});
    }
  }

  void add(const std::string& section, std::string_view key, Setting setting) {
    made_.settings_[section + "/" + plain_key(key)] = std::move(setting);
    if (!key.empty() || !section.starts_with("testenv:")) return;
    const Strings names = expand_names(section.substr(section.find(':') + 1)).value_or(Strings());
    for (const auto& name : names) made_.sections_.try_emplace(name, section);
  }

  void list_environments() {
    static const Pattern reference(R"(\{\[([^\]]+)\]([\w-]+)\})");
    const auto setting = made_.settings_.find("tox/envlist");
    const std::string written = setting == made_.settings_.end() ? "" : setting->second.value;
    std::string list = written;
    for (const auto& match : reference.all(written)) {
      if (const auto value = made_.in_section(match[1], match[2], ""))
        list = text::replace_all(list, match[0], value->value);
    }
    const auto names = expand_names(list);
    made_.is_list_certain = made_.is_list_certain && names && made_.problem.empty();
    made_.listed = names.value_or(Strings());
    for (const auto& [name, section] : made_.sections_) {
      // Such as `.pkg`, in which tox builds the package.
      if (!name.starts_with('.') && !contains(made_.listed, name)) made_.unlisted.push_back(name);
    }
  }

  const FileTree& tree_;
  Config made_;
};

Config Config::read(const FileTree& tree, const RepoPath& folder) {
  return ConfigReader(tree, folder).run();
}

std::optional<Setting> Config::in_section(std::string_view section, std::string_view key,
                                          std::string_view environment) const {
  const auto found = settings_.find(fmt::format("{}/{}", section, plain_key(key)));
  if (found == settings_.end()) return std::nullopt;
  if (!has_factors_) return found->second;
  const std::string kept = lines_for(environment, found->second.value);
  // Where every line is for others, tox goes on as if there were no value.
  if (kept.empty() && !text::trim(found->second.value).empty()) return std::nullopt;
  return Setting{text::replace_all(text::replace_all(kept, "\\\n", ""), "\\#", "#"),
                 found->second.line};
}

std::optional<Setting> Config::find(std::string_view environment, std::string_view key) const {
  const auto own = sections_.find(environment);
  if (own == sections_.end()) return in_section("testenv", key, environment);
  if (auto found = in_section(own->second, key, environment)) return found;
  const auto bases = in_section(own->second, "base", environment);
  const std::string names = text::replace_all(bases ? bases->value : "testenv", ",", " ");
  for (const auto base : text::words(names)) {
    for (const auto& section : {std::string(base == "env_run_base" ? "testenv" : base),
                                fmt::format("testenv:{}", base)}) {
      if (auto found = in_section(section, key, environment)) return found;
    }
  }
  return std::nullopt;
}

bool Config::is_set(std::string_view section, std::string_view key) const {
  return settings_.contains(fmt::format("{}/{}", section, plain_key(key)));
}

bool Config::has(std::string_view environment) const {
  return contains(listed, environment) || sections_.contains(environment);
}

}  // namespace testwake::tools::python::tox
