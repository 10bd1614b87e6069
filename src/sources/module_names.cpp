#include "module_names.hpp"

#include <unordered_set>

namespace testwake::sources {
namespace {

std::unordered_set<std::string_view> set_of(std::string_view names) {
  const auto words = text::words(names);
  return {words.begin(), words.end()};
}

std::string_view below(std::string_view place, std::string_view folder) {
  return place.substr(folder.empty() ? 0 : std::min(place.size(), folder.size() + 1));
}

}  // namespace

std::string_view python_module_at(std::string_view file) {
  const auto module = file.substr(0, file.rfind('.'));
  return path::name(module) == "__init__" ? path::parent(module) : module;
}

FilesByName python_modules(const ScannedTree& sources, const ProjectIndex& index,
                           const std::vector<Project>& projects) {
  FilesByName modules;
  for (const auto& file : sources.tree().files()) {
    if (sources.language(file) != Language::Python || path::leaves_root(file.path)) continue;
    const auto module = python_module_at(file.path);
    const auto holders = index.around(file.path);
    std::string_view home;
    if (!holders.empty()) home = projects[holders.front()].path;
    const auto name = below(module, home);
    modules[name].push_back(&file);
    const auto top = name.substr(0, name.find('/'));
    if (text::is_one_of(top, {"src", "lib", "python"})) modules[below(name, top)].push_back(&file);
    if (home.empty()) continue;
    // Imported from the workspace root, or as the package that the project's folder is.
    modules[module].push_back(&file);
    if (text::has(home, "/") && sources.tree().has_file(std::string(home) + "/__init__.py")) {
      modules[below(module, path::parent(home))].push_back(&file);
    }
  }
  return modules;
}

FilesByName headers(const ScannedTree& sources) {
  FilesByName found;
  for (const auto& file : sources.tree().files()) {
    const Language language = sources.language(file);
    if (language != Language::C && language != Language::Protobuf) continue;
    if (path::leaves_root(file.path)) continue;
    for (const auto folder : path::ancestors(file.path)) {
      found[below(file.path, folder)].push_back(&file);
    }
  }
  return found;
}

bool is_python_builtin(std::string_view module_or_submodule) {
  static const auto names = set_of(
      "__future__ abc argparse array ast asyncio base64 builtins calendar collections concurrent "
      "contextlib copy csv dataclasses datetime decimal email enum functools glob hashlib html "
      "http importlib inspect io itertools json logging math operator os pathlib pickle platform "
      "queue random re secrets select shutil signal socket ssl string struct subprocess sys "
      "tempfile threading time token traceback types typing unittest urllib uuid warnings xml");
  return names.contains(module_or_submodule.substr(0, module_or_submodule.find('/')));
}

bool is_node_builtin(std::string_view module) {
  static const auto names = set_of(
      "assert buffer child_process cluster console constants crypto dns domain events fs http "
      "http2 https module net os path process querystring readline stream timers tls tty url util "
      "v8 vm worker_threads zlib");
  return names.contains(module);
}

}  // namespace testwake::sources
