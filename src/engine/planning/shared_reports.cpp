#include "shared_reports.hpp"

#include <map>
#include <set>

namespace testwake::engine {
namespace {

struct Claim {
  size_t first = 0;
  Digest content;
  bool is_disputed = false;
};

std::optional<std::pair<RepoPath, std::string>> batch_of(const Action& test) {
  if (test.commands.empty() || !test.commands.front().membership) return std::nullopt;
  const Batch& batch = test.commands.front().membership->run;
  return std::pair(batch.folder, batch.line);
}

}  // namespace

void settle_shared_reports(Plan& plan) {
  std::vector<size_t> replayed;
  for (size_t at = 0; at < plan.goals; ++at) {
    if (plan.actions[at].is_test() && plan.decisions[at].outputs) replayed.push_back(at);
  }
  if (replayed.empty()) return;
  std::set<std::optional<std::pair<RepoPath, std::string>>> running;
  for (size_t at = 0; at < plan.goals; ++at) {
    if (plan.decisions[at].result.status == Status::Run) running.insert(batch_of(plan.actions[at]));
  }
  running.erase(std::nullopt);

  std::map<RepoPath, Claim> claims;
  for (const size_t at : replayed) {
    const RepoPath& folder = plan.project_of(at).path;
    const bool is_rerun = running.contains(batch_of(plan.actions[at]));
    for (const auto& file : plan.decisions[at].outputs->files) {
      Claim& claim = claims.try_emplace(file.path, Claim{at, file.content}).first->second;
      claim.is_disputed |= claim.content != file.content ||
                           (is_rerun && (folder.empty() || !path::within(file.path, folder)));
    }
  }
  for (const size_t at : replayed) {
    Outputs own = *plan.decisions[at].outputs;
    const auto is_given_up = [&](const OutputFile& file) {
      const Claim& claim = claims.at(file.path);
      if (claim.first == at && !claim.is_disputed) return false;
      own.unrelated_files.push_back(file.path);
      return true;
    };
    if (std::erase_if(own.files, is_given_up) == 0) continue;
    // The pieces of a shared pass can be cut into files only by its whole list.
    if (plan.decisions[at].remote_hit) own = {};
    sort_unique(own.unrelated_files);
    Decision& decision = plan.decisions[at];
    decision.needs_restore &= !own.files.empty();
    decision.outputs =
        own.files.empty() ? nullptr : std::make_shared<const Outputs>(std::move(own));
  }
}

}  // namespace testwake::engine
