#include "testwake/tools/lockfiles.hpp"

#include <fmt/format.h>

#include "shares.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/parallel.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools {
namespace {

struct Candidate {
  std::string_view file;
  std::string_view folder;
  const Tool* tool;
  const LockFormat* format;
};

std::optional<Candidate> as_candidate(const FileEntry& entry, const Tool& tool) {
  for (const LockFormat& format : tool.lockfiles.formats) {
    if (!entry.path.ends_with(format.name)) continue;
    if (entry.kind == FileKind::Symlink || path::leaves_root(entry.path)) break;
    const auto folder = path::parent(entry.path);
    if (format.subfolder.empty()) {
      if (path::name(entry.path) == format.name)
        return Candidate{entry.path, folder, &tool, &format};
    } else if (path::name(folder) == format.subfolder) {
      return Candidate{entry.path, path::parent(folder), &tool, &format};
    }
  }
  return std::nullopt;
}

// Away from the root, only a file with projects below it is worth reading: a project's own file
// counts for that project anyway, and one among no projects may be some test's data.
std::vector<Candidate> find_candidates(const FileTree& tree, const std::vector<Project>& projects) {
  std::set<std::string_view> above_projects{""};
  for (const auto& project : projects) {
    for (const auto folder : path::ancestors(project.path)) above_projects.insert(folder);
  }
  std::vector<Candidate> found;
  const auto& tools = all_tools();
  for (const auto& entry : tree.files()) {
    for (const Tool& tool : tools) {
      const auto candidate = as_candidate(entry, tool);
      if (candidate && above_projects.contains(candidate->folder)) found.push_back(*candidate);
    }
  }
  return found;
}

std::optional<Shares> divide(const Candidate& candidate, const FileTree& tree,
                             const std::vector<Package>& packages, const Audience& audience) {
  static const Pattern conflict(R"((?m)^(<{7}|={7}|>{7}))");
  const Tool& tool = *candidate.tool;
  Source source{tree, RepoPath(candidate.file), RepoPath(candidate.folder)};
  auto package = std::partition_point(packages.begin(), packages.end(), [&](const Package& each) {
    return each.path < source.folder;
  });
  for (; package != packages.end() && package->path.starts_with(source.folder); ++package) {
    if (package->type != tool.type() || !path::within(package->path, source.folder)) continue;
    source.packages.emplace(package->path, &*package);
  }
  try {
    source.content = tree.text(source.file).value_or("");
    if (conflict.found_in(source.content)) throw Error("it has the marks of a merge conflict");
    auto shares = shares_of(candidate.format->read(source), source, tool, audience);
    if (shares) log::debug(fmt::format("{} counts by project", source.file));
    return shares;
  } catch (const Error& error) {
    log::debug(fmt::format("{} counts as a whole: {}", source.file, error.what()));
    return std::nullopt;
  }
}

}  // namespace

void narrow_lockfiles(Workspace& workspace, const std::vector<Package>& packages,
                      const FileTree& tree, const Strings& known_types,
                      const std::optional<Strings>& only) {
  if (only && only->empty()) return;
  auto candidates = find_candidates(tree, workspace.projects);
  std::erase_if(candidates,
                [&](const Candidate& each) { return only && !contains(*only, each.file); });
  const Audience audience{workspace.projects, ProjectIndex(workspace.projects), known_types};
  std::vector<std::optional<Shares>> shares(candidates.size());
  parallel_for(candidates.size(),
               [&](size_t at) { shares[at] = divide(candidates[at], tree, packages, audience); });
  for (size_t at = 0; at < candidates.size(); ++at) {
    auto& share = shares[at];
    if (!share) continue;
    workspace.understood.emplace_back(candidates[at].file);
    for (auto& [project, resolution] : *share) {
      workspace.projects[project].resolutions.push_back(std::move(resolution));
    }
  }
  sort_unique(workspace.understood);
}

Strings lockfiles_among(const std::vector<Change>& changes) {
  Strings found;
  for (const auto& change : changes) {
    const auto is_read_by = [&](const Tool& tool) {
      return as_candidate({change.path}, tool).has_value();
    };
    if (std::ranges::any_of(all_tools(), is_read_by)) found.push_back(change.path);
  }
  return found;
}

}  // namespace testwake::tools
