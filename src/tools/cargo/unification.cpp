#include <fmt/core.h>

#include <atomic>
#include <numeric>

#include "requests.hpp"
#include "testwake/base/parallel.hpp"
#include "testwake/base/shell.hpp"
#include "unification.hpp"

namespace testwake::tools::cargo {
namespace {

// Those that a member's words turn on, as in `-p a --features a/x,a/y`.
Strings features_in(const std::string& words) {
  Strings features;
  for (const auto& command : shell::commands(words)) {
    if (!contains(command, "--features")) continue;
    for (const auto each : text::split(command.back(), ',')) {
      features.emplace_back(each.substr(each.find('/') + 1));
    }
  }
  return features;
}

// The members of a run: each one's folder, with the project that tests it.
using RunMembers = std::map<RepoPath, size_t>;

std::map<RepoPath, RunMembers> cargo_runs(const Workspace& workspace) {
  std::map<RepoPath, RunMembers> runs;
  for (size_t at = 0; at < workspace.projects.size(); ++at) {
    if (const Membership* member = cargo_membership(workspace.projects[at])) {
      runs[member->run.folder].emplace(workspace.projects[at].path, at);
    }
  }
  return runs;
}

std::vector<RepoPath> folders_of(const RunMembers& members) {
  std::vector<RepoPath> folders;
  for (const auto& [folder, project] : members) folders.push_back(folder);
  return folders;
}

// Members go by their place in the run, which is also their node.
class Unification {
 public:
  Unification(const Workspace& workspace, const FileTree& tree, const RepoPath& root,
              const RunMembers& members)
      : folders_(folders_of(members)), graph_(tree, root, folders_), whole_(graph_) {
    for (const auto& [folder, project] : members) {
      features_.push_back(features_in(cargo_membership(workspace.projects[project])->words));
      whole_.add_member(features_.size() - 1, features_.back());
    }
    std::vector<size_t> everyone(folders_.size());
    std::iota(everyone.begin(), everyone.end(), 0);
    const std::vector<bool> is_used = crates_of(everyone);
    std::vector<size_t> unfollowed;
    users_.resize(graph_.arcs.size());
    for (size_t at = 0; at < graph_.arcs.size(); ++at) {
      for (const size_t target : graph_.arcs[at]) users_[target].push_back(at);
      const CrateNode& node = graph_.nodes[at];
      if (is_used[at] && (!node.is_local || node.has_weak_features)) unfollowed.push_back(at);
    }
    is_opaque_ = reachable(graph_.arcs, unfollowed);
    if (!whole_.is_complete()) is_opaque_.assign(is_opaque_.size(), true);
  }

  size_t member_at(const RepoPath& folder) const {
    return std::lower_bound(folders_.begin(), folders_.end(), folder) - folders_.begin();
  }

  // By member.
  std::vector<Digest> digests() const {
    const std::vector<Digest> by_crate = crate_digests();
    if (!whole_.is_complete()) return std::vector(folders_.size(), digest_of_all(by_crate));
    std::vector<Digest> found(folders_.size());
    parallel_for(found.size(), [&](size_t member) {
      const std::vector<bool> matters = bearing_on({member});
      std::vector<Digest> parts;
      for (size_t at = 0; at < matters.size(); ++at) {
        if (matters[at] && !by_crate[at].empty()) parts.push_back(by_crate[at]);
      }
      sort_unique(parts);
      Hasher hasher;
      for (const auto& part : parts) hasher.field(part.raw());
      if (!parts.empty()) found[member] = hasher.finish();
    });
    return found;
  }

  // Takes the member that makes most of the missing requests, until none is missing.
  std::vector<RepoPath> companions(const std::vector<size_t>& members) const {
    Requests own(graph_);
    for (const size_t member : members) own.add_member(member, features_[member]);
    if (!whole_.is_complete() || !own.is_complete()) return all_but(members);
    const std::vector<bool> matters = bearing_on(members);
    std::vector<const Request*> missing;
    for (const auto& request : whole_.all()) {
      if (matters[request.crate] && counts(request) && !own.cover(request)) {
        missing.push_back(&request);
      }
    }
    std::vector<std::vector<const Request*>> offers(missing.empty() ? 0 : folders_.size());
    std::atomic<bool> is_complete = true;
    parallel_for(offers.size(), [&](size_t member) {
      Requests its(graph_);
      its.add_member(member, features_[member]);
      if (!its.is_complete()) is_complete = false;
      std::copy_if(missing.begin(), missing.end(), std::back_inserter(offers[member]),
                   [&](const Request* request) { return its.cover(*request); });
    });
    if (!is_complete) return all_but(members);
    std::vector<RepoPath> chosen;
    while (true) {
      const auto best = std::max_element(
          offers.begin(), offers.end(),
          [](const auto& left, const auto& right) { return left.size() < right.size(); });
      if (best == offers.end() || best->empty()) return chosen;
      chosen.push_back(folders_[best - offers.begin()]);
      const std::set<const Request*> met(best->begin(), best->end());
      for (auto& offer : offers) {
        std::erase_if(offer, [&](const Request* request) { return met.contains(request); });
      }
    }
  }

 private:
  // Where requests could not be followed, every manifest counts for every member.
  Digest digest_of_all(const std::vector<Digest>& by_crate) const {
    Hasher hasher;
    for (const auto& digest : by_crate) hasher.field(digest.raw());
    for (const auto& features : features_) hasher.field(text::join(features, ","));
    return hasher.finish();
  }

  std::vector<RepoPath> all_but(const std::vector<size_t>& members) const {
    const std::set<size_t> left_out(members.begin(), members.end());
    std::vector<RepoPath> others;
    for (size_t at = 0; at < folders_.size(); ++at) {
      if (!left_out.contains(at)) others.push_back(folders_[at]);
    }
    return others;
  }

  // The mere use of a local crate counts through the requests that follow from it.
  bool counts(const Request& request) const {
    return !request.feature.empty() || !graph_.nodes[request.crate].is_local;
  }

  // By crate: the members or their tests may be built from it.
  std::vector<bool> crates_of(const std::vector<size_t>& members) const {
    std::vector<size_t> starts = members;
    for (const size_t member : members) {
      for (const auto& need : graph_.nodes[member].needs) starts.push_back(need.crate);
    }
    return reachable(graph_.arcs, std::move(starts));
  }

  // By crate: the members may be built from it, or it may ask something unseen of one that they
  // are.
  std::vector<bool> bearing_on(const std::vector<size_t>& members) const {
    std::vector<bool> matters = crates_of(members);
    std::vector<size_t> built;
    for (size_t at = 0; at < matters.size(); ++at) {
      if (matters[at]) built.push_back(at);
    }
    const std::vector<bool> leads_there = reachable(users_, std::move(built));
    for (size_t at = 0; at < matters.size(); ++at) {
      if (leads_there[at] && is_opaque_[at]) matters[at] = true;
    }
    return matters;
  }

  // What a local crate would pass on, for requests that were not followed into it.
  void describe_manifest(const CrateNode& node, Strings& facts) const {
    for (const auto& [feature, implied] : node.features) {
      facts.push_back(fmt::format("feature {} {}", feature, text::join(implied, " ")));
    }
    for (const auto& need : node.needs) {
      facts.push_back(fmt::format("need {} {} {} {} {} {} {} {} {}", need.key,
                                  graph_.nodes[need.crate].name, text::join(need.features, ","),
                                  need.platform, static_cast<int>(need.defaults), need.is_optional,
                                  need.is_dev, need.is_build, node.is_proc_macro));
    }
  }

  std::vector<Digest> crate_digests() const {
    std::vector<Strings> facts(graph_.nodes.size());
    for (const auto& request : whole_.all()) {
      if (!counts(request)) continue;
      const Strings conditions(request.conditions.begin(), request.conditions.end());
      const bool is_implied =
          !conditions.empty() && whole_.cover({request.crate, request.feature, request.for_host});
      if (is_implied) continue;
      facts[request.crate].push_back(fmt::format("request {} {} {}", request.feature,
                                                 request.for_host, text::join(conditions, "\n")));
    }
    for (size_t at = 0; at < facts.size(); ++at) {
      const CrateNode& node = graph_.nodes[at];
      if (node.is_local && is_opaque_[at]) describe_manifest(node, facts[at]);
      // A new requirement moves the version before the lockfile shows it.
      for (const auto& need : node.needs) {
        if (!need.requirement.empty()) facts[need.crate].push_back("version " + need.requirement);
      }
      for (const size_t target : graph_.arcs[at]) {
        if (!node.is_local) facts[at].push_back("uses " + graph_.nodes[target].name);
      }
    }
    std::vector<Digest> found(facts.size());
    for (size_t at = 0; at < facts.size(); ++at) {
      if (facts[at].empty()) continue;
      sort_unique(facts[at]);
      found[at] = Hasher().field(graph_.nodes[at].name).field(text::join(facts[at], "\n")).finish();
    }
    return found;
  }

  std::vector<RepoPath> folders_;
  CrateGraph graph_;
  Requests whole_;
  std::vector<Strings> features_;
  Adjacency users_;
  // By crate: what it asks of its dependencies is not all among the requests.
  std::vector<bool> is_opaque_;
};

}  // namespace

const Membership* cargo_membership(const Project& project) {
  for (const auto& test : project.tests) {
    if (test.membership && test.membership->run.runner == "cargo") return &*test.membership;
  }
  return nullptr;
}

void add_unified_features(Workspace& workspace, const FileTree& tree) {
  for (const auto& [root, members] : cargo_runs(workspace)) {
    if (members.size() < 2) continue;
    const Unification unification(workspace, tree, root, members);
    const std::vector<Digest> digests = unification.digests();
    for (auto& project : workspace.projects) {
      if (!members.contains(project.path) || cargo_membership(project) == nullptr) continue;
      const Digest& digest = digests[unification.member_at(project.path)];
      if (!digest.empty())
        project.resolutions.push_back({RepoPath(kUnifiedFeatures), digest, true});
    }
  }
}

std::vector<size_t> unified_with(const Workspace& workspace, const RepoPath& file) {
  if (path::name(file) != "Cargo.toml") return {};
  const auto& projects = workspace.projects;
  std::set<std::string_view> roots;
  for (const auto& project : projects) {
    const Membership* member = cargo_membership(project);
    if (member == nullptr) continue;
    if (project.path == path::parent(file) || path::within(file, member->run.folder)) {
      roots.insert(member->run.folder);
    }
  }
  const auto is_unified = [](const Resolution& each) { return each.file == kUnifiedFeatures; };
  std::vector<size_t> found;
  for (size_t at = 0; at < projects.size(); ++at) {
    const auto& resolutions = projects[at].resolutions;
    if (std::any_of(resolutions.begin(), resolutions.end(), is_unified) &&
        roots.contains(cargo_membership(projects[at])->run.folder)) {
      found.push_back(at);
    }
  }
  return found;
}

std::vector<size_t> cargo_companions(const Workspace& workspace, const FileTree& tree,
                                     const Batch& run, const std::vector<size_t>& members) {
  const RunMembers all = cargo_runs(workspace)[run.folder];
  if (all.size() < 2) return {};
  const Unification unification(workspace, tree, run.folder, all);
  std::vector<size_t> asked;
  asked.reserve(members.size());
  for (const size_t member : members) {
    asked.push_back(unification.member_at(workspace.projects[member].path));
  }
  std::vector<size_t> found;
  for (const auto& folder : unification.companions(asked)) found.push_back(all.at(folder));
  sort_unique(found);
  return found;
}

}  // namespace testwake::tools::cargo
