// Which projects have no use for an ecosystem's manifests, as a Go module has none for
// package.json.
#include <set>

#include "../../tool.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/tools/lockfiles.hpp"

namespace testwake::tools {
namespace {

// Any project may build with make or CMake, so only languages are told apart.
bool is_language(const Tool& tool) {
  return !tool.type().empty() && tool.type() != "make" && tool.type() != "cmake";
}

bool reads_file(const Tool& tool, std::string_view name) {
  const auto matches = [&](std::string_view pattern) {
    return text::has(pattern, "*") ? wildcard_matches(std::string(pattern), std::string(name))
                                   : pattern == name;
  };
  return std::ranges::any_of(tool.ecosystem.markers, matches) ||
         tool.reads.toolchain_files.has(name) ||
         std::ranges::any_of(tool.installation.lockfiles, matches) ||
         std::ranges::any_of(tool.lockfiles.formats, matches, &LockFormat::name);
}

bool has_program(const Tool& tool, std::string_view program) {
  return contains(tool.ecosystem.names, program) ||
         contains(tool.installation.toolchain, program) ||
         std::ranges::any_of(tool.programs.known,
                             [&](const auto& known) { return contains(known.names, program); });
}

// Any other program, such as make or a script, may start any toolchain.
bool starts_only_its_own_tools(const Project& project, const Command& command) {
  return std::ranges::all_of(shell::commands(command.line), [&](const Strings& words) {
    const Strings plain = shell::without_prefixes(words);
    return plain.empty() || std::ranges::any_of(all_tools(), [&](const Tool& tool) {
             return is_language(tool) && contains(project.types, tool.type()) &&
                    has_program(tool, path::name(plain.front()));
           });
  });
}

bool may_use_any_tool(const Project& project) {
  const auto is_plain = [&](const Command& each) {
    return starts_only_its_own_tools(project, each);
  };
  const auto is_its_type = [&](const Tool& tool) {
    return is_language(tool) && contains(project.types, tool.type());
  };
  return project.path.empty() || std::ranges::none_of(all_tools(), is_its_type) ||
         !std::ranges::all_of(project.tests, is_plain) ||
         (project.build && !is_plain(*project.build));
}

bool shows_use_of(const Tool& tool, const Project& project, const FileTree& tree) {
  // A root's script says how the project is tested.
  if (tool.ecosystem.has_scripts && (!project.own_tests.empty() || !project.left_to.empty()))
    return true;
  const auto is_of_type = [&](const Import& import) { return import.type == tool.type(); };
  const auto is_source = [&](const FileEntry* file) {
    const auto extension = path::extension(file->path);
    return contains(tool.sources.extensions, extension) ||
           contains(tool.scripts.extensions, extension);
  };
  return std::ranges::any_of(project.imports, is_of_type) ||
         std::ranges::any_of(tree.under(project.path), is_source);
}

}  // namespace

void narrow_ecosystem_files(Workspace& workspace, const FileTree& tree) {
  // Anywhere else, such a file is one project's own, or some test's data.
  std::set<std::string_view> above_projects;
  for (const auto& project : workspace.projects) {
    for (const auto folder : path::ancestors(project.path)) above_projects.insert(folder);
  }
  std::vector<std::string_view> candidates;
  for (const auto& file : tree.files()) {
    if (above_projects.contains(path::parent(file.path))) candidates.push_back(file.path);
  }
  std::vector<const Tool*> present;
  for (const auto file : candidates) {
    const auto reads_it = [&](const Tool& tool) {
      return is_language(tool) && reads_file(tool, path::name(file));
    };
    if (std::ranges::count_if(all_tools(), reads_it) != 1) continue;
    const Tool& tool = *std::ranges::find_if(all_tools(), reads_it);
    workspace.ecosystem_files.push_back({RepoPath(file), std::string(tool.type())});
    if (!contains(present, &tool)) present.push_back(&tool);
  }
  Strings unused;
  for (auto& project : workspace.projects) {
    for (const Tool* tool : present) {
      if (contains(project.types, tool->type()) || may_use_any_tool(project) ||
          shows_use_of(*tool, project, tree))
        continue;
      project.unused_types.emplace_back(tool->type());
      if (!contains(unused, tool->type())) unused.emplace_back(tool->type());
    }
  }
  std::erase_if(workspace.ecosystem_files,
                [&](const EcosystemFile& file) { return !contains(unused, file.type); });
}

}  // namespace testwake::tools
