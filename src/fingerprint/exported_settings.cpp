#include "exported_settings.hpp"

#include <map>

#include "testwake/base/error.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/path.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::fingerprint {
namespace {

// By the variable's name: its value, or nothing where each package manager spells that its own way.
using Settings = std::multimap<std::string, std::optional<std::string>, std::less<>>;

std::string variable_for(std::string_view key) {
  std::string name = "npm_config_";
  for (const char each : key) {
    const bool is_upper = each >= 'A' && each <= 'Z';
    if (is_upper) name += '_';
    name += std::isalnum(static_cast<unsigned char>(each)) != 0 ? each : '_';
  }
  return text::lower(name);
}

void add_setting(Settings& settings, std::string_view key, std::string_view value) {
  const bool is_list = key.ends_with("[]");
  const std::string name = variable_for(key.substr(0, key.size() - (is_list ? 2 : 0)));
  if (is_list || value.starts_with("~/") || text::has(value, "${")) {
    settings.emplace(name, std::nullopt);
  } else {
    settings.emplace(name, std::string(value == "false" ? "" : value));
  }
}

void add_npmrc(Settings& settings, const std::string& file) {
  const std::string content = files::read(file).value_or("");
  for (const auto written : text::lines(content)) {
    const auto line = text::trim(written.substr(0, written.find_first_of("#;")));
    const size_t sign = std::min(line.find('='), line.size());
    auto value = sign == line.size() ? "true" : text::trim(line.substr(sign + 1));
    if (value.size() > 1 && value.front() == value.back() && text::has("\"'", value.substr(0, 1)))
      value = value.substr(1, value.size() - 2);
    if (sign > 0) add_setting(settings, text::trim(line.substr(0, sign)), value);
  }
}

void add_pnpm_settings(Settings& settings, const std::string& file) {
  const formats::Node document = formats::read_yaml(files::read(file).value_or(""), file);
  for (const auto& each : document.items())
    add_setting(settings, each.key() + (each.is_list() || each.is_map() ? "[]" : ""), each.text());
}

}  // namespace

void add_exported_settings(const Environment& environment, std::string_view top,
                           std::vector<std::string_view>& names) {
  Settings settings;
  const std::string& user = environment.get("npm_config_userconfig");
  add_npmrc(settings, user.empty() ? environment.get("HOME") + "/.npmrc" : user);
  for (const auto* name : {"npm_config_globalconfig", "npm_config_npm_globalconfig"})
    add_npmrc(settings, environment.get(name));
  const std::string& start = environment.get("PWD");
  const std::string inside = path::any_file_in(path::within(start, top) ? start : top);
  for (const auto folder : path::ancestors(inside)) {
    if (!path::within(folder, top)) break;
    add_npmrc(settings, path::join(folder, ".npmrc"));
    try {
      add_pnpm_settings(settings, path::join(folder, "pnpm-workspace.yaml"));
    } catch (const Error&) {
      // Discovery reports that. Its settings stay in the key.
      continue;
    }
  }
  for (const auto& [name, value] : settings) {
    const auto found = environment.all().find(name);
    if (found != environment.all().end() && value.value_or(found->second) == found->second)
      names.emplace_back(found->first);
  }
}

}  // namespace testwake::fingerprint
