#include "unit_judge.hpp"

#include <fmt/core.h>

#include "keys.hpp"
#include "read_lists.hpp"
#include "shared_reads.hpp"
#include "testwake/model/intact_contexts.hpp"

namespace testwake::engine {
namespace {

std::vector<bool> differing(const UnitRecords& records, const Digest& action_id,
                            const std::vector<Digest>& now) {
  std::vector<bool> changed(now.size());
  for (size_t at = 0; at < now.size(); ++at)
    changed[at] = records.reads[at].state != recorded_state(action_id, now[at]);
  return changed;
}

}  // namespace

Digest unit_action_id(const Project& project, const Fingerprint& fingerprint) {
  return Hasher()
      .field(key_without_reads(Basis::Reads, fingerprint).raw())
      .field(project.tracing.unit == Unit::Test ? "test" : "file")
      // By default an adapter may spare itself what only the reuse of single units needs.
      .field(project.tracing.reuse == Reuse::Auto ? "auto" : "")
      .finish();
}

Digest recorded_state(const Digest& action_id, const Digest& state) {
  constexpr size_t kKeptBytes = 16;
  const Digest whole = Hasher().field(action_id.raw()).field(state.raw()).finish();
  return Digest::from_raw(whole.raw().substr(0, kKeptBytes));
}

ProcessChange recorded_change(const Digest& action_id, const ProcessReport& report) {
  return {recorded_state(action_id, Hasher().field(report.what).field(report.value).finish()),
          report.by, report.is_setting};
}

std::vector<UnitRecords> find_unit_records(const Session& session, ReadLists& lists,
                                           const std::vector<Digest>& action_ids) {
  std::vector<UnitRecords> found;
  found.reserve(action_ids.size());
  for (const auto& action_id : action_ids) found.push_back(session.cache->unit_records(action_id));
  if (!session.shared || action_ids.empty()) return found;
  auto shared = session.shared->unit_records(action_ids);
  ReadSet named;
  for (const auto& records : shared) {
    for (const auto& seen : records.reads) {
      if (seen.read.is_list()) named.push_back(seen.read);
    }
  }
  lists.fetch(named);
  const auto is_plausible = [&](const SeenRead& seen) {
    return could_be_recorded(session, seen.read);
  };
  for (size_t at = 0; at < found.size(); ++at) {
    if (!std::all_of(shared[at].reads.begin(), shared[at].reads.end(), is_plausible)) continue;
    // The records that said which units failed here have been evicted, or were never written.
    if (found[at].failed.empty() && session.cache->has_failed(action_ids[at])) continue;
    for (auto& pass : shared[at].passes) pass.is_remote = true;
    found[at].add_older(shared[at]);
  }
  return found;
}

Trails::Trails(const UnitRecords& records, const std::vector<bool>& is_wanted)
    : records_(records), next_(records.groups.size(), kNone), read_(records.groups.size(), kNone) {
  std::vector<std::vector<std::uint32_t>> users(records.groups.size());
  std::vector<std::uint32_t> reached;
  for (std::uint32_t at = 0; at < records.groups.size(); ++at) {
    const ReadGroup& group = records.groups[at];
    for (const auto need : group.needs) users[need].push_back(at);
    const auto wanted = std::find_if(group.reads.begin(), group.reads.end(),
                                     [&](size_t read) { return is_wanted[read]; });
    if (wanted == group.reads.end()) continue;
    read_[at] = *wanted;
    reached.push_back(at);
  }
  for (size_t at = 0; at < reached.size(); ++at) {
    const std::uint32_t group = reached[at];
    for (const auto user : users[group]) {
      if (read_[user] != kNone) continue;
      read_[user] = read_[group];
      next_[user] = group;
      reached.push_back(user);
    }
  }
}

const Read* Trails::end_of(std::uint32_t group) const {
  return read_[group] == kNone ? nullptr : &records_.reads[read_[group]].read;
}

Strings Trails::chain_from(std::uint32_t group) const {
  Strings chain;
  for (auto at = next_[group]; at != kNone; at = next_[at]) {
    const std::string& name = records_.groups[at].name;
    if (!unit_of_keyed(name).empty()) continue;
    // What follows " #" only tells contexts of one name apart.
    chain.push_back(name.empty() || name == "serving" ? "what the whole run shares"
                                                      : name.substr(0, name.rfind(" #")));
  }
  chain.erase(std::unique(chain.begin(), chain.end()), chain.end());
  return chain;
}

UnitJudge::UnitJudge(const UnitRecords& records, const Digest& action_id, const Project& project,
                     ReadStates& states)
    : records_(records),
      now_(states.again(project, records.reads)),
      changed_(differing(records, action_id, now_)),
      to_changes_(records, changed_) {}

std::vector<const UnitPass*> UnitJudge::best_passes() const {
  std::map<std::string_view, const UnitPass*> best;
  for (const auto& pass : records_.passes) {
    const UnitPass*& chosen = best[pass.name];
    if (chosen == nullptr || (!holds(*chosen) && holds(pass))) chosen = &pass;
  }
  std::vector<const UnitPass*> passes;
  passes.reserve(best.size());
  for (const auto& [name, pass] : best) passes.push_back(pass);
  return passes;
}

std::vector<SeenRead> UnitJudge::reads_of(std::vector<size_t> groups) const {
  const auto needed = records_.needed_by(std::move(groups));
  std::vector<bool> is_read(now_.size());
  for (size_t at = 0; at < needed.size(); ++at) {
    if (!needed[at]) continue;
    for (const auto read : records_.groups[at].reads) is_read[read] = true;
  }
  std::map<Read, Digest> distinct;
  for (size_t at = 0; at < is_read.size(); ++at) {
    if (is_read[at]) distinct.emplace(records_.reads[at].read, now_[at]);
  }
  std::vector<SeenRead> reads;
  reads.reserve(distinct.size());
  for (const auto& [read, state] : distinct) reads.push_back({read, state});
  return reads;
}

std::vector<RepoPath> complete_files(const std::vector<const UnitPass*>& passes) {
  std::map<std::pair<RepoPath, Digest>, Strings> names;
  for (const UnitPass* pass : passes) {
    if (!pass->file.empty()) names[{pass->file, pass->siblings}].push_back(pass->name);
  }
  std::vector<RepoPath> files;
  for (auto& [file, units] : names) {
    if (digest_of_units(std::move(units)) == file.second) files.push_back(file.first);
  }
  sort_unique(files);
  return files;
}

std::string describe_change(const Read& read, ReadStates& states) {
  const std::string cause = states.cause_of_change({read});
  if (read.kind == Read::Kind::Program) return fmt::format("the program {} changed", cause);
  if (read.kind == Read::Kind::Presence) return cause + " came or went";
  if (read.kind == Read::Kind::Server) return "it uses " + cause;
  const bool is_listing = read.kind == Read::Kind::Names || read.kind == Read::Kind::ListedNames;
  return is_listing ? fmt::format("the names in {} changed", cause) : cause + " changed";
}

}  // namespace testwake::engine
