// What Python's start-up, plug-in hosts and uv take from the files that they read for themselves.
// plugins/testwake_packages.py claims every other use of a folder of packages.
#include "../common/lockfiles/readers.hpp"
#include "parts.hpp"
#include "testwake/base/error.hpp"

namespace testwake::tools::python {
namespace {

bool is_package_folder(std::string_view place) {
  return text::is_one_of(path::name(place), {"site-packages", "dist-packages"});
}

bool is_metadata(std::string_view file, std::string_view name) {
  return path::name(file) == name && path::parent(file).ends_with("-info") &&
         is_package_folder(path::parent(path::parent(file)));
}

// Without scripts, which most packages have and no plug-in host asks for.
std::string plugins_in(const std::string& entry_points) {
  const std::string content = files::read(entry_points).value_or("");
  std::string kept;
  bool is_script = false;
  for (const auto written : text::lines(content)) {
    const auto line = text::trim(written);
    if (line.starts_with('['))
      is_script = text::is_one_of(line, {"[console_scripts]", "[gui_scripts]"});
    if (!is_script && !line.empty()) kept.append(line).push_back('\n');
  }
  return kept;
}

Digest of_entry_points(const std::string& file, const std::string& /*top*/) {
  const std::string plugins = plugins_in(file);
  return plugins.empty() ? Digest() : Digest::of(plugins);
}

Digest of_package_folder(const std::string& folder, const std::string& /*top*/) {
  Hasher hasher;
  for (const auto& name : files::names_in(folder)) {
    if (name.ends_with(".pth") || name.ends_with(".start")) hasher.field(name);
    if (!name.ends_with("-info")) continue;
    const std::string plugins = plugins_in(path::join(folder, name + "/entry_points.txt"));
    if (!plugins.empty()) hasher.field(name).field(plugins);
  }
  return hasher.finish();
}

// The names of a plug-in's files. Their hashes depend on where scripts were installed.
Digest of_record(const std::string& file, const std::string& /*top*/) {
  const std::string content = files::read(file).value_or("");
  Strings names;
  for (const auto line : text::lines(content)) {
    const auto name = line.substr(0, line.find(','));
    if (!name.ends_with(".pyc") && !text::has(name, "-info/")) names.emplace_back(name);
  }
  sort_unique(names);
  return Digest::of(text::join(names, "\n"));
}

Digest of_environment_settings(const std::string& file, const std::string& /*top*/) {
  const std::string content = files::read(file).value_or("");
  Hasher hasher;
  for (const auto line : text::lines(content)) {
    // These say how the environment was made, and what a shell calls it.
    if (!text::is_one_of(text::trim(line.substr(0, line.find('='))),
                         {"command", "prompt", "uv", "virtualenv"}))
      hasher.field(line);
  }
  return hasher.finish();
}

// All but a package's description, and the settings of tools that have no part in an install.
Digest of_manifest(const std::string& file, const std::string& /*top*/) {
  const auto content = files::read(file);
  if (!content) return {};
  try {
    const Node manifest = formats::read_toml(*content, file);
    return Hasher()
        .field(canonical(manifest, {"project", "tool"}))
        .field(canonical(manifest["project"], {"description", "authors", "maintainers", "keywords",
                                               "classifiers", "urls"}))
        .field(canonical(manifest["tool"], {"black", "codespell", "coverage", "isort", "mypy",
                                            "pylint", "pyright", "pytest", "ruff", "towncrier"}))
        .finish();
  } catch (const Error&) {
    return Digest::of(*content);
  }
}

}  // namespace

std::vector<Meaning> meanings() {
  return {
      {is_package_folder, of_package_folder},
      {[](std::string_view file) { return is_metadata(file, "entry_points.txt"); },
       of_entry_points},
      {[](std::string_view file) { return is_metadata(file, "RECORD"); }, of_record},
      {[](std::string_view file) { return path::name(file) == "pyvenv.cfg"; },
       of_environment_settings},
      {[](std::string_view file) { return path::name(file) == "pyproject.toml"; }, of_manifest}};
}

}  // namespace testwake::tools::python
