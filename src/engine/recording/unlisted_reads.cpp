#include "unlisted_reads.hpp"

#include "run_outputs.hpp"

namespace testwake::engine {
namespace {

using Kind = Read::Kind;

RepoPath from_root(const Session& session, const std::string& file) {
  return path::relative(file, session.place.root);
}

bool is_folder(const TracedPath& traced) {
  return traced.first_seen && S_ISDIR(traced.first_seen->mode);
}

// The folders of the projects that a server runs from, and of all that those depend on.
Strings folders_of_servers(const Session& session, const Trace& trace) {
  const auto& projects = session.workspace->projects;
  Strings folders;
  std::vector<size_t> holders;
  const ProjectIndex index(projects);
  for (const auto& file : trace.server_paths) {
    if (!path::within(file, session.place.checkout.top)) continue;
    const RepoPath place = from_root(session, file);
    const bool is_a_folder = files::is_folder(file);
    const auto around = index.around(is_a_folder ? path::any_file_in(place) : place);
    holders.insert(holders.end(), around.begin(), around.end());
    if (around.empty()) folders.emplace_back(is_a_folder ? place : path::parent(place));
  }
  const auto reached = session.graph.reached_from(holders);
  for (size_t at = 0; at < projects.size(); ++at) {
    if (reached[session.graph.exports_of(at)]) folders.push_back(projects[at].path);
  }
  return folders;
}

void add_programs(const Session& session, const Trace& trace, std::vector<UnlistedRead>& reads) {
  const std::string& home = session.environment.get("HOME");
  for (const auto& program : trace.programs) {
    // One that has gone was a temporary file.
    if (program.starts_with('/') && !files::is_file(program)) continue;
    const bool in_home = home.size() > 1 && path::within(program, home);
    reads.push_back({{in_home ? "~/" + path::relative(program, home) : program, Kind::Program}});
  }
}

void add_git_data(const Session& session, const Trace& trace, std::vector<UnlistedRead>& reads) {
  for (const auto& [file, traced] : trace.git_data) {
    const std::string name = path_in_git_folder(session, file);
    for (const Use& use : traced.uses) {
      // Many tools look for the folder only to find the repository's top.
      if (name.empty() || (is_folder(traced) && use.way != Use::Way::List)) continue;
      // A runner that walks the whole tree finds no test in there.
      if (use.way != Use::Way::Read && (use.by == Use::By::Crawl || use.context == kSearchContext))
        continue;
      // These say where the rest lies, which differs between a clone and a worktree.
      if (text::is_one_of(name, {"commondir", "gitdir"})) continue;
      reads.push_back({{name, Kind::Git}, use, true});
      // With the index, git can answer for any file without opening it.
      if (name == "index" && use.way == Use::Way::Read && use.by != Use::By::Toolchain)
        reads.push_back({{from_root(session, session.place.checkout.top), Kind::Tree}, use, true});
    }
  }
}

}  // namespace

std::string path_in_git_folder(const Session& session, const std::string& file) {
  const auto& repository = session.place.checkout.repository;
  if (!repository) return file;
  for (const auto& folder :
       {repository->location().git_folder, repository->location().common_folder}) {
    const std::string real = files::real_path(folder).value_or(folder);
    if (path::within(file, real)) return path::relative(file, real);
  }
  return file;
}

std::vector<UnlistedRead> unlisted_reads(const Session& session, const OutsideStates& states,
                                         const Trace& trace,
                                         const std::vector<std::shared_ptr<const Trace>>& builds) {
  std::vector<UnlistedRead> reads;
  add_programs(session, trace, reads);
  for (const auto& seen : trace.lists) reads.push_back({seen.read, {}, true});
  add_git_data(session, trace, reads);
  for (const auto& each : trace.derived) {
    const auto has_made_it = [&](const auto& build) {
      const auto state = build->state.find(each.first);
      return state != build->state.end() && state->second.written;
    };
    if (std::ranges::any_of(builds, has_made_it)) continue;
    for (const Use& use : each.second.uses) {
      if (is_folder(each.second) && use.way != Use::Way::List) continue;
      reads.push_back({{states.portable(each.first), Kind::Derived}, use});
    }
  }
  const Strings folders = trace.servers.empty() ? Strings() : folders_of_servers(session, trace);
  for (const auto& [address, traced] : trace.servers) {
    for (const Use& use : traced.uses) {
      // An adapter's `unknown` mark leaves its words here, after a line break.
      reads.push_back({{address.starts_with('\n') ? address.substr(1) : "", Kind::Server}, use});
      for (const auto& folder : folders) reads.push_back({{folder, Kind::Tree}, use, true});
    }
  }
  return reads;
}

}  // namespace testwake::engine
