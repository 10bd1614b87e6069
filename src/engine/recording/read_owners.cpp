#include "read_owners.hpp"

#include "testwake/tools/blame.hpp"
#include "testwake/tools/source_files.hpp"
#include "testwake/trace/tool_state.hpp"

namespace testwake::engine {
namespace {

// Adapters give this name to what a runner does for the whole run and for no unit.
constexpr std::string_view kReportContext = "the runner's reports";

}  // namespace

bool ReadOwners::is_own(const Read& read, const TracedPath& traced, const Use& use, bool inside) {
  if (is_a_units(use)) return true;
  if (use.by == Use::By::Crawl) return false;
  // A folder that git ignores may hold tests too, and no diff shows it.
  if (use.by == Use::By::Toolchain && read.kind == Read::Kind::Names &&
      path::within(read.path, project_.path))
    return true;
  if (use.by == Use::By::Toolchain && read.kind == Read::Kind::Names &&
      !members_inputs_.have(read.path) && has_read_a_source_in(read.path))
    return true;
  if (use.by == Use::By::Toolchain &&
      (!is_of_content(read) || (use.way != Use::Way::Read && inside)))
    return false;
  if (is_by_a_tool(use) && (trace::is_toolchain_file(path::name(read.path)) ||
                            (action_.is_test() && is_test_file(read.path)))) {
    return false;
  }
  if (use.owner && is_member()) return is_from_own_package(read, use);
  if (inside || run_.members.size() == 1 || !members_inputs_.have(read.path)) return true;
  // It is another member's input. What git ignores goes with the files around it.
  if (own_inputs_.have(read.path)) return true;
  // The runner's own look at the other members says nothing of this one.
  if (is_by_the_search(use) || (use.by_meaning && trace::is_toolchain_file(path::name(read.path))))
    return false;
  // A build driver looks at every member's sources, and the compiler then says whose they are.
  return use.by != Use::By::Toolchain || (traced.first_seen && !is_code(read.path));
}

bool ReadOwners::is_shared(const Use& use) const {
  if (has_marked_test_processes() && !use.owner && use.by != Use::By::Toolchain) return true;
  return run_.is_attributed() && use.context != kSearchContext && !use.owner &&
         use.by != Use::By::Crawl && use.by != Use::By::Toolchain;
}

bool ReadOwners::serves_other_members(const RepoPath& file) {
  if (!used_members_) {
    std::vector<size_t> used;
    for (const auto& [from_top, traced] : run_.own->paths) {
      const RepoPath read = from_root(from_top);
      const auto by_tests = [](const Use& use) {
        return use.by == Use::By::Tests && use.way == Use::Way::Read;
      };
      if (!outputs_.has(read) || members_inputs_.have(read) ||
          std::none_of(traced.uses.begin(), traced.uses.end(), by_tests))
        continue;
      for (const size_t holder : holders_of(read)) used.push_back(holder);
    }
    sort_unique(used);
    used_members_.emplace(session_, std::move(used));
  }
  const RepoPath within = tree_.has_folder(file) ? path::any_file_in(file) : file;
  const auto holders = holders_of(within);
  return !holders.empty() && !session_.workspace->projects[holders.front()].path.empty() &&
         !own_inputs_.have(within) && !used_members_->have(within);
}

bool ReadOwners::serves_the_batch(const RepoPath& file, const Use& use) {
  if (is_by_the_search(use)) return true;
  if (is_a_units(use) && run_.own->contexts[use.context] == kReportContext) return is_member();
  const auto batch_of = [](const Project& project) {
    const bool is_member = !project.tests.empty() && project.tests.front().membership;
    return is_member ? &project.tests.front().membership->run : nullptr;
  };
  const Batch* own = batch_of(project_);
  if (own == nullptr || use.by == Use::By::Tests) return false;
  return std::ranges::any_of(holders_of(file), [&](size_t holder) {
    const Project& other = session_.workspace->projects[holder];
    if (use.by == Use::By::Compiler)
      return other.path == from_root(use.owner.value_or("")) && batch_of(other) != nullptr;
    return other.path != project_.path && path::within(other.path, own->folder);
  });
}

bool ReadOwners::is_a_units(const Use& use) const {
  return run_.is_attributed() && use.context >= kFirstNamedContext;
}

bool ReadOwners::is_member() const {
  return action_.is_test() && !project_.tests.empty() && project_.tests.front().membership;
}

bool ReadOwners::is_in_own_build(const RepoPath& owner) {
  const RepoPath manifest = tools::manifest_of_compiled(tree_, owner);
  return owner == project_.path || own_inputs_.have(manifest) || !members_inputs_.have(manifest);
}

std::span<const size_t> ReadOwners::holders_of(const RepoPath& file) {
  if (!index_) index_.emplace(session_.workspace->projects);
  return index_->around(file);
}

bool ReadOwners::may_gain_a_project(const RepoPath& folder) {
  const auto holders = holders_of(path::any_file_in(folder));
  return std::all_of(holders.begin(), holders.end(), [&](size_t holder) {
    const Project& each = session_.workspace->projects[holder];
    return each.path.empty() && &each != &project_;
  });
}

bool ReadOwners::is_in_built_project(const RepoPath& file) {
  const auto holders = holders_of(file);
  return !holders.empty() && session_.workspace->projects[holders.front()].build;
}

bool ReadOwners::is_test_file(const RepoPath& file) {
  const auto holders = holders_of(file);
  return std::any_of(holders.begin(), holders.end(), [&](size_t holder) {
    const auto& files = session_.workspace->projects[holder].test_only_files;
    return std::binary_search(files.begin(), files.end(), file);
  });
}

bool ReadOwners::has_marked_test_processes() const {
  return run_.members.size() > 1 && !project_.tests.empty() && project_.tests.front().membership &&
         tools::marks_test_processes(project_.tests.front().membership->run.runner);
}

bool ReadOwners::has_read_a_source_in(const RepoPath& folder) const {
  const std::string start = path::join(session_.place.checkout.prefix, folder) + '/';
  const auto& paths = run_.own->paths;
  for (auto each = paths.lower_bound(start); each != paths.end() && each->first.starts_with(start);
       ++each) {
    if (tools::is_source(each->first) && was_used(each->second, Use::Way::Read)) return true;
  }
  return false;
}

bool ReadOwners::is_from_own_package(const Read& read, const Use& use) {
  const RepoPath owner = from_root(use.owner.value_or(""));
  const auto other = session_.workspace->find(path::display(owner));
  if (!other || owner == project_.path) return true;
  const RepoPath manifest = tools::manifest_of_compiled(tree_, owner);
  // No member needs that package, so a test has built or started it.
  if (!members_inputs_.have(manifest)) return true;
  if (use.by != Use::By::Compiler || !own_inputs_.have(manifest)) return false;
  return !owners_inputs_.try_emplace(*other, session_, std::vector{*other})
              .first->second.have(read.path);
}

}  // namespace testwake::engine
