#include "testwake/trace/tool_state.hpp"
#include "testwake/base/files.hpp"
#include "testwake/tools/reads.hpp"

namespace testwake::trace {
namespace {

ToolState state_by_name(std::string_view name) {
  const tools::ReadRules& rules = tools::read_rules();
  if (rules.installed.has(name)) return ToolState::Installed;
  if (rules.caches.has(name)) return ToolState::Cache;
  if (rules.products.has(name)) return ToolState::Product;
  return rules.other_state.has(name) ? ToolState::Other : ToolState::None;
}

ToolState state_by_marker(std::string_view name, const std::string& on_disk) {
  const bool is_folder = files::is_folder(on_disk);
  ToolState found = ToolState::None;
  for (const auto& each : tools::read_rules().marked_folders) {
    const bool fits = each.name.empty() ? is_folder : each.name == name;
    if (!fits || !files::is_file(path::join(on_disk, each.marker))) continue;
    if (each.state != ToolState::Other) return each.state;
    found = each.state;
  }
  return found;
}

}  // namespace

ToolState tool_state_of(const FileTree& tree, std::string_view path, const std::string& on_disk) {
  if (tree.has_file(path) || tree.has_folder(path)) return ToolState::None;
  const ToolState named = state_by_name(path::name(path));
  return named != ToolState::None ? named : state_by_marker(path::name(path), on_disk);
}

bool is_cache_among_packages(std::string_view name) {
  return tools::read_rules().caches_among_packages.has(name);
}

bool is_generated_among_packages(const std::string& on_disk) {
  const tools::ReadRules& rules = tools::read_rules();
  const auto name = path::name(on_disk);
  return name.starts_with('.') && rules.installed.has(path::name(path::parent(on_disk))) &&
         !rules.managers_folders.has(name) && files::is_folder(on_disk);
}

bool is_in_named_cache(std::string_view file) {
  auto folders = path::ancestors(file);
  folders.push_back(file);
  const auto is_named = [](std::string_view folder) {
    const tools::ReadRules& rules = tools::read_rules();
    return rules.named_caches.has(path::name(folder)) || rules.caches.has(path::name(folder));
  };
  return std::any_of(folders.begin(), folders.end(), is_named);
}

bool is_toolchain_file(std::string_view name) {
  return tools::read_rules().toolchain_files.has(name);
}

}  // namespace testwake::trace
