// The commands that do what an Nx target does.
#include <fmt/format.h>

#include "nx.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::node {
namespace {

Installation installation_at(const Members& members, const RepoPath& folder) {
  const auto member = members.find(folder);
  return member == members.end() ? Installation{.folder = folder} : member->second.installation;
}

// Nothing if it has a placeholder or a variable that only Nx can fill in.
std::optional<std::string> filled_in(const NxProject& project, std::string written) {
  static const Pattern left_over(R"((?:^|[^$])\{(?:args|options|project|workspace|env)|\bNX_)");
  written = text::replace_all(written, "{workspaceRoot}/", "");
  if (written == "{workspaceRoot}") return "";
  written = text::replace_all(written, "{projectName}", project.name);
  written = text::replace_all(written, "{projectRoot}",
                              path::display(path::relative(project.folder, project.root)));
  return left_over.found_in(written) ? std::nullopt : std::optional(written);
}

// Nx puts their variables into every task's environment.
bool has_env_files(const FileTree& tree, const NxProject& project) {
  static const Pattern loaded(R"(^\.(?:env(?:\..+)?|.+\.env)$)");
  static const Pattern sample("example|sample|template|dist");
  for (const auto& folder : {project.root, project.folder}) {
    const std::string start = folder.empty() ? "." : folder + "/.";
    const auto files = tree.files();
    for (auto file = std::ranges::lower_bound(files, start, {}, &FileEntry::path);
         file != files.end() && file->path.starts_with(start); ++file) {
      const auto name = file->path.substr(start.size() - 1);
      if (!text::has(name, "/") && loaded.found_in(name) && !sample.found_in(name)) return true;
    }
  }
  return false;
}

bool has_only(const Node& table, std::initializer_list<std::string_view> keys) {
  return std::ranges::all_of(table.items(),
                             [&](const Node& each) { return text::is_one_of(each.key(), keys); });
}

// Each command has a shell of its own, as under Nx.
std::string joined(const Strings& lines, bool at_once) {
  static const Pattern simple(R"(^[^;&|#\n]*$)");
  const auto alone = [](const std::string& line) { return "sh -c " + shell::quote(line); };
  if (lines.size() == 1) return simple.found_in(lines[0]) ? lines[0] : alone(lines[0]);
  Strings parts;
  for (const auto& line : lines) parts.push_back(alone(line));
  if (!at_once) return text::join(parts, " && ");
  return alone(fmt::format(R"(jobs=; {} & jobs="$jobs $!"; code=0; )"
                           R"(for job in $jobs; do wait $job || code=1; done; exit $code)",
                           text::join(parts, R"( & jobs="$jobs $!"; )")));
}

std::optional<Command> run_commands(const FileTree& tree, const Members& members,
                                    const NxProject& project, const Node& options) {
  static const Pattern variable(R"(^[A-Za-z_]\w*$)");
  // Nx passes an option that it does not know on to the command.
  if (!has_only(options,
                {"command", "commands", "cwd", "parallel", "env", "color", "forwardAllArgs"}))
    return std::nullopt;
  Strings lines;
  if (options.has("command")) {
    lines.push_back(text::join(options["command"].strings(), " "));
  } else {
    for (const auto& each : options["commands"].items())
      lines.push_back(each.is_map() ? each["command"].text() : each.text());
  }
  for (auto& line : lines) {
    const auto filled = filled_in(project, line);
    if (!filled || text::trim(*filled).empty()) return std::nullopt;
    line = *filled;
  }
  const auto written = filled_in(project, options["cwd"].text());
  const auto folder = written ? tree.resolve(project.root, *written) : std::nullopt;
  if (lines.empty() || !folder || !tree.has_folder(*folder)) return std::nullopt;
  std::string line;
  for (const auto& each : options["env"].items()) {
    const auto value = filled_in(project, each.text());
    if (!value || !variable.found_in(each.key())) return std::nullopt;
    line += fmt::format("export {}={} && ", each.key(), shell::quote(*value));
  }
  line += joined(lines, !options["parallel"].is_false());
  return Command{with_programs(tree, installation_at(members, project.root), *folder, line),
                 *folder};
}

// Older versions would pass the option on to the executor.
bool can_leave_out_dependencies(const Members& members, const RepoPath& root) {
  static const Pattern older(R"(^\D{0,2}(?:\d|1[0-8]|19\.[0-7])\.)");
  const auto member = members.find(root);
  if (member == members.end()) return true;
  const Manifest& manifest = member->second.manifest;
  return !older.found_in(manifest["devDependencies"]["nx"].text()) &&
         !older.found_in(manifest["dependencies"]["nx"].text());
}

}  // namespace

std::optional<Command> direct_command(const FileTree& tree, const Members& members,
                                      const NxProject& project, const Node& target) {
  const std::string& executor = target["executor"].text();
  if (executor.empty() || executor == "nx:noop") return Command{"true", project.folder};
  if (has_env_files(tree, project)) return std::nullopt;
  Node options = target["options"].is_map() ? target["options"] : Node::map();
  for (const auto& each : target["configurations"][target["defaultConfiguration"].text()].items())
    options.set(each.key(), each);
  if (executor == "nx:run-script" && has_only(options, {"script"}) &&
      options["script"].is_string()) {
    return Command{run_line(installation_at(members, project.folder), options["script"].text()),
                   project.folder};
  }
  const bool runs_commands =
      text::is_one_of(executor, {"nx:run-commands", "@nrwl/workspace:run-commands"});
  return runs_commands ? run_commands(tree, members, project, options) : std::nullopt;
}

Command command_through_nx(const FileTree& tree, const Members& members, const NxProject& project,
                           const std::string& name, NxCall call) {
  const std::string chosen =
      project.is_named ? project.name
                       : "directory:" + path::display(path::relative(project.folder, project.root));
  // The daemon would read files where no trace sees it.
  std::string line = "NX_DAEMON=false NX_TUI=false nx ";
  line += call.is_optional || !project.is_named
              ? fmt::format("run-many -t {} -p {}", shell::quote(name), shell::quote(chosen))
              : "run " + shell::quote(project.name + ':' + name);
  // Where Nx runs dependencies, its cache keeps it from running them once for each dependent.
  if (!call.with_dependencies && can_leave_out_dependencies(members, project.root))
    line += " --exclude-task-dependencies --skip-nx-cache";
  return {with_programs(tree, installation_at(members, project.root), project.root, line),
          project.root};
}

}  // namespace testwake::tools::node
