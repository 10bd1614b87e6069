#include "declared_runs.hpp"

#include <fmt/core.h>

#include "testwake/base/glob.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::graph {
namespace {

std::vector<size_t> matching(const Written& written, const std::vector<Draft>& drafts) {
  const std::string pattern = written.text.substr(written.text.starts_with('!') ? 1 : 0);
  const Glob glob(pattern);
  std::vector<size_t> found;
  Strings known;
  for (size_t at = 0; at < drafts.size(); ++at) {
    const Project& project = drafts[at].project;
    const bool is_named = project.name == pattern || project.path == pattern;
    if (is_named || glob.matches(project.name) || glob.matches(project.path)) found.push_back(at);
    known.insert(known.end(), {project.name, project.path});
  }
  if (found.empty()) {
    fail_in_registry(written.line, fmt::format("'{}' matches no project's path or name.{}", pattern,
                                               text::suggestion(pattern, known)));
  }
  return found;
}

std::vector<bool> members_of(const RegistryRun& run, const std::vector<Draft>& drafts) {
  std::vector<bool> listed(drafts.size());
  for (const auto& pattern : run.projects) {
    for (const size_t at : matching(pattern, drafts)) listed[at] = !pattern.text.starts_with('!');
  }
  return listed;
}

Command command_for(const RegistryRun& run, const Project& project) {
  const Batch shared{"", run.folder.text, run.command.text, run.separator};
  std::string word = path::display(path::relative(project.path, shared.folder));
  if (word.starts_with('-')) word.insert(0, "./");
  const std::string words = shell::quote(run.takes_names ? project.name : word);
  return {shared.line_for({words}), shared.folder, Membership{shared, words, project.name}};
}

void check_folder(const Written& folder, const FileTree& tree) {
  if (path::leaves_root(folder.text)) {
    fail_in_registry(folder.line, fmt::format("the folder '{}' leaves the workspace", folder.text));
  }
  if (!folder.text.empty() && !tree.has_folder(folder.text)) {
    fail_in_registry(folder.line, fmt::format("there is no folder '{}'", folder.text));
  }
}

}  // namespace

void apply_declared_runs(const std::vector<RegistryRun>& runs, const FileTree& tree,
                         std::vector<Draft>& drafts) {
  std::vector<const RegistryRun*> taken_by(drafts.size());
  for (const auto& run : runs) {
    check_folder(run.folder, tree);
    const std::vector<bool> listed = members_of(run, drafts);
    for (size_t at = 0; at < drafts.size(); ++at) {
      if (!listed[at] || (drafts[at].entry != nullptr && drafts[at].entry->test)) continue;
      Project& project = drafts[at].project;
      if (taken_by[at] != nullptr) {
        fail_in_registry(
            run.projects.front().line,
            fmt::format("'{}' is in the runs '{}' and '{}'; take it out of one with "
                        "\"!{}\"",
                        project.name, taken_by[at]->name.text, run.name.text, project.name));
      }
      taken_by[at] = &run;
      project.tests = {command_for(run, project)};
      project.lacks_command = false;
    }
  }
}

}  // namespace testwake::graph
