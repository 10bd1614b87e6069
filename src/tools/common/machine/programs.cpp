#include "testwake/tools/programs.hpp"
#include "../../tool.hpp"
#include "append.hpp"

namespace testwake::tools {
namespace {

ProgramRules programs_of_no_one_tool() {
  return {.version_managers = {"mise", "rtx", "asdf", "proto-shim", "aqua-proxy", "snap"},
          .version_files = {"*-version", ".tool-versions", "mise.toml", ".mise.toml",
                            "mise.local.toml", ".sdkmanrc", ".prototools"},
          .release_files = {"release", "VERSION", "version"},
          .paths_by_folder = {":."}};
}

void add_rules(ProgramRules& all, const ProgramRules& more) {
  all.version_managers.add(more.version_managers);
  all.version_files.add(more.version_files);
  append(all.known, more.known);
  append(all.managers_of_their_folder, more.managers_of_their_folder);
  append(all.release_files, more.release_files);
  append(all.script_folders, more.script_folders);
  append(all.forwarding_folders, more.forwarding_folders);
  append(all.paths_by_folder, more.paths_by_folder);
  append(all.recipe_files, more.recipe_files);
  append(all.offline, more.offline);
}

}  // namespace

Digest Disk::once(const std::string& place, Look look) {
  if (const auto known = seen.find(place); known != seen.end()) return known->second;
  return seen[place] = look(*this, place);
}

Answer version_and_folders(const std::string& output) {
  const auto lines = text::lines(output);
  if (lines.empty()) return {};
  return {std::string(lines.front()), Strings(lines.begin() + 1, lines.end())};
}

Digest library_names(Disk& disk, const std::string& home) {
  if (path::within(home, disk.top)) return {};
  return Digest::of(text::join(files::names_in(home + "/lib"), "/"));
}

const ProgramRules& program_rules() {
  static const ProgramRules rules = [] {
    ProgramRules all = programs_of_no_one_tool();
    for (const Tool& tool : all_tools()) add_rules(all, tool.programs);
    return all;
  }();
  return rules;
}

const KnownProgram* known_program(std::string_view name) {
  for (const KnownProgram& known : program_rules().known) {
    if (contains(known.names, name) || (known.matches != nullptr && known.matches(name)))
      return &known;
  }
  return nullptr;
}

Strings toolchain_of_type(std::string_view type) {
  for (const Tool& tool : all_tools()) {
    if (tool.type() == type) return tool.installation.toolchain;
  }
  return {};
}

Digest installed_packages(Disk& disk, const Project& project,
                          const std::function<bool(std::string_view program)>& runs,
                          const Strings& package_folders) {
  std::string found;
  const std::string home = path::join(disk.root, project.path);
  for (const Tool& tool : all_tools()) {
    const InstallRules& rules = tool.installation;
    const bool is_of_type = contains(project.types, tool.type());
    const bool uses_packages = rules.packages_beside != nullptr &&
                               (is_of_type || project.types.empty() || runs(rules.program));
    for (std::string folder = home; (is_of_type || uses_packages) && path::within(folder, disk.top);
         folder = path::parent(folder)) {
      if (uses_packages) found += rules.packages_beside(disk, folder).raw();
      for (const auto name : rules.lockfiles) {
        const std::string file = path::join(folder, name);
        if (is_of_type && !disk.tree.has_file(path::relative(file, disk.root)))
          found += disk.digest_of(file).raw();
      }
      if (folder == "/") break;
    }
    if (rules.packages_in == nullptr) continue;
    for (const auto& folder : package_folders) found += rules.packages_in(disk, folder).raw();
  }
  return found.empty() ? Digest() : Digest::of(found);
}

}  // namespace testwake::tools
