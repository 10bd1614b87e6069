#include "testwake/report/registry_edit.hpp"

#include <fmt/format.h>

#include "testwake/base/pattern.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/model/registry.hpp"

namespace testwake::report {
namespace {

std::string toml_key(const std::string& key) {
  static const Pattern bare(R"(^[\w-]+$)");
  return bare.found_in(key) ? key : formats::toml_string(key);
}

// "npm run test:e2e" in web/ gives "web-test-e2e".
std::string name_for(const Command& command) {
  constexpr size_t kLongestName = 40;
  static const Pattern filler(
      R"(\b(?:npm|pnpm|yarn|npx|run|exec|make|python3?(?: -m)?|sh|bash)\b|\w+=\S*)");
  static const Pattern gap("[^A-Za-z0-9]+");
  static const Pattern edge("^-|-$");
  const std::string words =
      fmt::format("{} {}", path::name(command.folder), filler.replace(command.line, " "));
  const std::string name = edge.replace(gap.replace(words, "-").substr(0, kLongestName), "");
  return name.empty() ? "suite" : name;
}

}  // namespace

RegistryEdit::RegistryEdit(std::string registry)
    : text_(std::move(registry)),
      document_(formats::read_toml(text::without_bom(text_), kRegistryFile)) {}

void RegistryEdit::set(const std::string& key, std::string value) {
  put({}, key, std::move(value));
}

void RegistryEdit::set(const Project& project, const std::string& key, std::string value) {
  put(table_of(project), key, std::move(value));
}

void RegistryEdit::add_to(const Project& project, const std::string& key, const Strings& values) {
  const Strings keys = table_of(project);
  put(keys, key, list_with(keys, key, values));
}

void RegistryEdit::add_to_ignored_variables(const Strings& names) {
  const std::string list = list_with({"env"}, "ignore", names);
  if (document_.has("env")) return put({"env"}, "ignore", list);
  set("env.ignore", list);
}

void RegistryEdit::add_suite(const Workspace& workspace, const Command& command) {
  const auto is_taken = [&](const std::string& name) {
    return workspace.find(name) || document_["packages"].has(name) ||
           std::ranges::find(tables_, Strings{"packages", name}, &Table::keys) != tables_.end();
  };
  Project suite{.name = name_for(command), .path = command.folder};
  for (int serial = 2; is_taken(suite.name); ++serial)
    suite.name = fmt::format("{}-{}", name_for(command), serial);
  set(suite, "test", formats::toml_string(command.line));
  set(suite, "replace", "false");
}

void RegistryEdit::put(const Strings& keys, const std::string& key, std::string value) {
  auto table = std::ranges::find(tables_, keys, &Table::keys);
  if (table == tables_.end()) table = tables_.insert(table, {keys, {}});
  std::erase_if(table->settings, [&](const auto& setting) { return setting.first == key; });
  table->settings.emplace_back(key, std::move(value));
}

Strings RegistryEdit::table_of(const Project& project) {
  Strings keys{"packages", project.name};
  if (!written(keys).is_null() || std::ranges::find(tables_, keys, &Table::keys) != tables_.end())
    return keys;
  // A first table with a path would turn discovery off.
  if (!document_.has("discover") && document_["packages"].items().empty()) set("discover", "true");
  put(keys, "path", formats::toml_string(path::display(project.path)));
  return keys;
}

std::string RegistryEdit::list_with(const Strings& keys, const std::string& key,
                                    const Strings& values) const {
  Strings all = written(keys)[key].strings();
  for (const auto& value : values) {
    if (!contains(all, value)) all.push_back(value);
  }
  for (auto& value : all) value = formats::toml_string(value);
  return '[' + text::join(all, ", ") + ']';
}

const formats::Node& RegistryEdit::written(const Strings& keys) const {
  const formats::Node* node = &document_;
  for (const auto& key : keys) node = &(*node)[key];
  return *node;
}

// A table may be written with a header, in braces, or as dotted keys.
void RegistryEdit::append_in_place(const Table& table, Strings& lines) const {
  static const Pattern dotted(
      R"(^\s*((?:(?:[\w-]+|"[^"]*"|'[^']*')\s*\.\s*)+)[\w-]+\s*=\s*[^\s{])");
  const formats::Node& node = written(table.keys);
  const auto all = text::lines(text_);
  const size_t number = std::clamp<size_t>(static_cast<size_t>(node.line()), 1, all.size());
  const auto prefix = dotted.first(all[number - 1]);
  const bool has_header = text::trim(all[number - 1]).starts_with('[');
  Strings replaced;
  for (const auto& [key, value] : table.settings) {
    if (node.has(key)) replaced.push_back('`' + key + '`');
  }
  lines.push_back(fmt::format(
      "# {} line {}{}:", has_header || prefix ? "Below" : "Inside the braces on", number,
      replaced.empty() ? "" : ", in place of that table's " + text::join(replaced, " and ")));
  for (const auto& [key, value] : table.settings)
    lines.push_back(fmt::format("{}{} = {}", prefix ? (*prefix)[1] : "", key, value));
}

Strings RegistryEdit::lines() const {
  std::multimap<int, const Table*, std::greater<>> by_line;
  Strings top;
  Strings end;
  for (const auto& table : tables_) {
    if (!table.keys.empty() && !written(table.keys).is_null()) {
      by_line.emplace(written(table.keys).line(), &table);
      continue;
    }
    if (!table.keys.empty()) end.push_back(fmt::format("[packages.{}]", toml_key(table.keys[1])));
    for (const auto& [key, value] : table.settings) {
      if (table.keys.empty()) {
        top.push_back(document_.has(key) ? fmt::format("# At the top, in place of its `{}`:", key)
                                         : "# At the top, unless it is there:");
      }
      (table.keys.empty() ? top : end).push_back(fmt::format("{} = {}", key, value));
    }
  }
  // From the bottom up, so that no edit moves a line that a later one names.
  Strings all;
  for (const auto& [line, table] : by_line) append_in_place(*table, all);
  all.insert(all.end(), top.begin(), top.end());
  if (!end.empty()) all.emplace_back("# At the end:");
  all.insert(all.end(), end.begin(), end.end());
  return all;
}

}  // namespace testwake::report
