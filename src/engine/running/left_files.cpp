#include "left_files.hpp"

#include "../lookup/keys.hpp"
#include "../lookup/read_lists.hpp"
#include "../lookup/shared_reads.hpp"
#include "testwake/trace/tool_state.hpp"

namespace testwake::engine {
namespace {

// No read has this state, so one that is given it is never taken for unchanged.
Digest unknown_state() { return Digest::of("unknown"); }

std::span<const SeenRead> reads_from(const std::vector<SeenRead>& reads, std::string_view start) {
  const auto first = std::partition_point(
      reads.begin(), reads.end(), [&](const SeenRead& seen) { return seen.read.path < start; });
  return {first, std::find_if(first, reads.end(), [&](const SeenRead& seen) {
            return !seen.read.path.starts_with(start);
          })};
}

std::span<const SeenRead> reads_at(const std::vector<SeenRead>& reads, std::string_view place) {
  const auto first = std::partition_point(
      reads.begin(), reads.end(), [&](const SeenRead& seen) { return seen.read.path < place; });
  return {first, std::find_if(first, reads.end(),
                              [&](const SeenRead& seen) { return seen.read.path != place; })};
}

}  // namespace

LeftFiles::Changes LeftFiles::changes_in(const Trace& trace,
                                         const std::vector<RepoPath>& written_back) const {
  Changes changes;
  for (const auto& [from_top, traced] : trace.paths) {
    if (!traced.written) continue;
    const RepoPath file = path::relative(from_top, session_.place.checkout.prefix);
    const auto now = files::link_stamp(path::join(session_.place.root, file));
    if (now == traced.first_seen || contains(written_back, file)) continue;
    const bool came_or_went = (now ? now->mode & S_IFMT : 0) !=
                              (traced.first_seen ? traced.first_seen->mode & S_IFMT : 0);
    // A folder that is still there has changed only by what is in it, unless it was replaced.
    if (!came_or_went && S_ISDIR(now->mode) && !traced.moved_in) continue;
    const Change change{{.came_or_went = came_or_went || (now && S_ISDIR(now->mode))}, file, !now};
    changes.at_path.emplace(file, change);
    if (came_or_went) changes.in_folder.emplace(path::parent(file), change);
  }
  return changes;
}

std::vector<SeenRead> LeftFiles::recorded_reads(size_t action) const {
  const ActionId id = plan_.id_of(action);
  std::map<Read, Digest> states;
  for (const auto& seen : session_.cache->trigger_reads(id)) {
    if (seen.age <= kOldestRead) states.emplace(seen.read, seen.state);
  }
  const auto add = [&](const ReadSet& reads) {
    for (const auto& read : reads) states.emplace(read, unknown_state());
  };
  for (const auto& seen : with_shared_reads(session_, id, {})) add({seen.read});
  for (const auto& sets :
       session_.cache->known_reads(command_key(session_, plan_.actions[action])).sets) {
    if (!sets.empty()) add(sets.front());
  }
  if (const auto& hit = plan_.decisions[action].remote_hit) add(hit->reads);
  std::vector<SeenRead> reads;
  reads.reserve(states.size());
  for (const auto& [read, state] : states) reads.push_back({read, state});
  return reads;
}

// One that has yet to be looked up will see what is on disk then.
LeftFiles::Skipped LeftFiles::skipped_of(size_t action) const {
  const Decision& decision = plan_.decisions[action];
  const Action& own = plan_.actions[action];
  const TraceSettings& tracing = plan_.project_of(action).tracing;
  if (!own.is_test() || own.commands.empty() || !tracing.trace || tracing.reuse == Reuse::Off)
    return Skipped::Nothing;
  if (decision.result.status == Status::Run)
    return decision.units && !decision.waits ? Skipped::Units : Skipped::Nothing;
  const bool is_replayed_pass = decision.result.cached && !is_failure(decision.result.status);
  return !decision.selected || is_replayed_pass ? Skipped::All : Skipped::Nothing;
}

const std::vector<SeenRead>* LeftFiles::skipped_reads(size_t action) {
  const Skipped skipped = skipped_of(action);
  if (skipped == Skipped::Nothing) return nullptr;
  if (skipped == Skipped::Units) return &plan_.decisions[action].units->reused_reads;
  const auto [known, is_new] = recorded_.try_emplace(action);
  if (is_new) known->second = recorded_reads(action);
  return &known->second;
}

std::optional<DisturbedReader> LeftFiles::disturbed(size_t action,
                                                    const std::vector<SeenRead>& reads,
                                                    const Changes& changes,
                                                    ReadStates& states) const {
  const FileTree& tree = session_.tree();
  std::optional<DisturbedReader> found;
  const auto consider = [&](const SeenRead& seen, Change change) {
    const bool is_listed = tree.has_file(change.file) || tree.has_folder(change.file);
    if (found && (found->is_hidden_from_lookup || !is_listed)) return;
    if (seen.read.kind == Read::Kind::Tree && !is_listed && tree.is_git_ignored(change.file))
      return;
    change.disturbance.is_as_recorded = !is_listed && seen.state != unknown_state() &&
                                        states.changed(plan_.project_of(action), {seen}).empty();
    if (policy::wakes_reader(seen.read.kind, change.disturbance))
      found = {action, change.file, change.was_removed, is_listed};
  };
  for (const auto& [file, change] : changes.at_path) {
    for (const auto& seen : reads_at(reads, file)) {
      if (seen.read.is_in_repository()) consider(seen, change);
    }
    // A rename of a folder shows only as that.
    for (const auto& seen : reads_from(reads, file + '/')) {
      const bool is_there =
          files::link_stamp(path::join(session_.place.root, seen.read.path)).has_value();
      if (seen.read.is_in_repository() && is_there != change.was_removed) consider(seen, change);
    }
  }
  for (const auto& [folder, change] : changes.in_folder) {
    const auto is_of_kind = [](Read::Kind kind) {
      return [kind](const SeenRead& seen) { return seen.read.kind == kind; };
    };
    const auto at_folder = reads_at(reads, folder);
    const auto listing =
        std::find_if(at_folder.begin(), at_folder.end(), is_of_kind(Read::Kind::Names));
    const auto at_file = reads_at(reads, change.file);
    if (listing != at_folder.end() &&
        std::none_of(at_file.begin(), at_file.end(), is_of_kind(Read::Kind::Output)) &&
        !trace::is_tool_state(tree, change.file, path::join(session_.place.root, change.file)))
      consider(*listing, change);
  }
  return found;
}

std::vector<DisturbedReader> LeftFiles::readers_after(const Trace& trace,
                                                      const std::vector<RepoPath>& written_back) {
  const Changes changes = changes_in(trace, written_back);
  std::vector<DisturbedReader> readers;
  if (changes.at_path.empty()) return readers;
  ReadStates states(session_, fingerprinter_);
  for (size_t action = 0; action < plan_.goals; ++action) {
    const auto* reads = skipped_reads(action);
    if (auto reader = reads == nullptr ? std::nullopt : disturbed(action, *reads, changes, states))
      readers.push_back(std::move(*reader));
  }
  return readers;
}

void LeftFiles::remember_lists() {
  lists_.clear();
  for (size_t action = 0; action < plan_.goals; ++action) {
    const Skipped skipped = skipped_of(action);
    if (skipped == Skipped::Nothing) continue;
    for (const auto& seen : skipped == Skipped::Units
                                ? plan_.decisions[action].units->reused_reads
                                : session_.cache->trigger_reads(plan_.id_of(action))) {
      // A list that does not hold even now has played no part in the decision.
      if (seen.read.is_list() && seen.age == 0 &&
          fingerprinter_.lists().state_of(seen.read) == seen.state)
        lists_.emplace(action, seen);
    }
  }
}

bool LeftFiles::has_changed_list() {
  return std::ranges::any_of(lists_, [&](const auto& each) {
    return fingerprinter_.lists().state_of(each.second.read) != each.second.state;
  });
}

std::vector<DisturbedReader> LeftFiles::readers_of_changed_lists() {
  ReadStates states(session_, fingerprinter_);
  std::vector<DisturbedReader> readers;
  for (const auto& [action, seen] : std::exchange(lists_, {})) {
    const bool is_as_recorded = states.lists().state_of(seen.read) == seen.state;
    if (skipped_of(action) != Skipped::Nothing &&
        policy::wakes_reader(seen.read.kind, {.is_as_recorded = is_as_recorded}))
      readers.push_back({action, states.cause_of_change(seen)});
  }
  return readers;
}

}  // namespace testwake::engine
