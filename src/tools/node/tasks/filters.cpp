// The filters of pnpm and Turborepo, and the plain names and paths that the others take.
#include <numeric>
#include <set>

#include "fan_out.hpp"
#include "testwake/base/components.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/formats/spellings.hpp"

namespace testwake::tools::node {
namespace {

class MemberFilter {
 public:
  MemberFilter(const std::string& program, const Members& members, const RepoPath& root)
      : program_(program), root_(root) {
    for (const auto& [folder, member] : members) {
      if (!contains(member.listed_by, root)) continue;
      folders_.push_back(folder);
      manifests_.push_back(&member.manifest);
    }
  }

  std::optional<std::vector<RepoPath>> apply(const Strings& filters) const {
    const auto excludes = [](const std::string& filter) { return filter.starts_with('!'); };
    std::vector<bool> taken(folders_.size(), std::ranges::all_of(filters, excludes));
    for (const bool excluding : {false, true}) {
      for (const auto& filter : filters) {
        if (excludes(filter) != excluding) continue;
        const auto found = selected_by(std::string_view(filter).substr(excluding ? 1 : 0));
        // What takes nothing here may mean more to the program.
        if (!found || (found->empty() && !excluding)) return std::nullopt;
        // pnpm may take a name without its scope.
        const auto is_scoped = [&](const Manifest* each) {
          return (*each)["name"].text().ends_with('/' + filter.substr(1));
        };
        if (found->empty() && program_ == "pnpm" && std::ranges::any_of(manifests_, is_scoped))
          return std::nullopt;
        for (const size_t at : *found) taken[at] = !excluding;
      }
    }
    std::vector<RepoPath> folders;
    for (size_t at = 0; at < taken.size(); ++at) {
      if (taken[at]) folders.push_back(folders_[at]);
    }
    return folders;
  }

  bool has_cycle() const {
    std::vector<size_t> all(folders_.size());
    std::iota(all.begin(), all.end(), 0);
    return components(arcs(false), all).size() < all.size();
  }

 private:
  bool matches(std::string_view pattern, size_t at) const {
    const std::string& name = (*manifests_[at])["name"].text();
    if (program_ == "npm")
      return name == pattern || path::within(folders_[at], path::join(root_, pattern));
    const bool takes_paths = !text::is_one_of(program_, {"lerna", "yarn"});
    if (takes_paths && pattern.starts_with('{') && pattern.ends_with('}'))
      return Glob(path::join(root_, pattern.substr(1, pattern.size() - 2))).matches(folders_[at]);
    if (takes_paths && pattern.starts_with('.'))
      return Glob(path::join(root_, pattern)).matches(folders_[at]);
    return takes_paths ? wildcard_matches(std::string(pattern), name) : Glob(pattern).matches(name);
  }

  // From each member to those that it depends on, or to those that depend on it.
  Adjacency arcs(bool to_dependents) const {
    std::map<std::string, size_t> by_name;
    for (size_t at = 0; at < folders_.size(); ++at) by_name[(*manifests_[at])["name"].text()] = at;
    Adjacency found(folders_.size());
    for (size_t at = 0; at < folders_.size(); ++at) {
      for (const auto table : formats::kNpmDependencyTables) {
        for (const auto& dependency : (*manifests_[at])[table].items()) {
          const auto other = by_name.find(dependency.key());
          if (other == by_name.end()) continue;
          found[to_dependents ? other->second : at].push_back(to_dependents ? at : other->second);
        }
      }
    }
    return found;
  }

  std::optional<std::set<size_t>> selected_by(std::string_view filter) const {
    constexpr std::string_view kDots = "...";
    const bool dependents = filter.starts_with(kDots);
    if (dependents) filter.remove_prefix(kDots.size());
    const bool dependencies = filter.ends_with(kDots);
    if (dependencies) filter.remove_suffix(kDots.size());
    const bool without_itself = filter.starts_with('^') || filter.ends_with('^');
    if (filter.starts_with('^')) filter.remove_prefix(1);
    if (filter.ends_with('^')) filter.remove_suffix(1);
    // A range of commits, an extended glob, or both directions at once.
    if (filter.empty() || filter.find_first_of("[(") != std::string_view::npos ||
        (dependents && dependencies)) {
      return std::nullopt;
    }
    std::vector<size_t> named;
    for (size_t at = 0; at < folders_.size(); ++at) {
      if (matches(filter, at)) named.push_back(at);
    }
    std::set<size_t> found;
    if (!without_itself) found.insert(named.begin(), named.end());
    if (!dependents && !dependencies) return found;
    const Adjacency next = arcs(dependents);
    std::vector<size_t> starts;
    for (const size_t at : named) starts.insert(starts.end(), next[at].begin(), next[at].end());
    const std::vector<bool> reached = reachable(next, starts);
    for (size_t at = 0; at < reached.size(); ++at) {
      if (reached[at]) found.insert(at);
    }
    return found;
  }

  const std::string& program_;
  const RepoPath& root_;
  // These two run parallel.
  std::vector<RepoPath> folders_;
  std::vector<const Manifest*> manifests_;
};

}  // namespace

bool has_cycle(const Members& members, const RepoPath& root) {
  const std::string program;
  return MemberFilter(program, members, root).has_cycle();
}

std::optional<std::vector<RepoPath>> filter_members(const FanOut& fan_out, const Members& members,
                                                    const RepoPath& root) {
  return MemberFilter(fan_out.program, members, root).apply(fan_out.filters);
}

}  // namespace testwake::tools::node
