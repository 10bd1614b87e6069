#include "unit_recorder.hpp"

#include "../lookup/unit_judge.hpp"
#include "unit_reads.hpp"

namespace testwake::engine {

void UnitRecorder::withdraw(const Project& project, const Fingerprint& fingerprint,
                            const Strings& units) {
  if (units.empty()) return;
  const Digest action_id = unit_action_id(project, fingerprint);
  updates_[action_id].failed.insert(units.begin(), units.end());
  session_.cache->set_failed(action_id, true);
  session_.cache->update_unit_records(action_id, project, [&](UnitRecords& records) {
    records.failed.insert(units.begin(), units.end());
    std::erase_if(records.passes,
                  [&](const UnitPass& pass) { return records.failed.contains(pass.name); });
  });
}

void UnitRecorder::store(const Project& project, const Fingerprint& fingerprint, UnitRecords passes,
                         ReadStates& states) {
  if (passes.passes.empty()) return;
  const Digest action_id = unit_action_id(project, fingerprint);
  session_.cache->update_unit_records(action_id, project, [&](UnitRecords& records) {
    add_states(passes, records, action_id, project, states);
    UnitRecords joined = passes;
    joined.failed = std::move(records.failed);
    joined.failed.insert(updates_[action_id].failed.begin(), updates_[action_id].failed.end());
    for (const auto& pass : passes.passes) {
      joined.failed.erase(pass.name);
      // A file that could not be loaded has failed under its own name.
      if (pass.name.starts_with(pass.file + "::")) joined.failed.erase(pass.file);
    }
    if (joined.failed.empty()) session_.cache->set_failed(action_id, false);
    joined.add_older(records);
    records = std::move(joined);
    if (!session_.shared) return;
    passes.failed = std::move(updates_[action_id].failed);
    updates_[action_id] = std::move(passes);
  });
}

void UnitRecorder::store_process(const Project& project, const Fingerprint& fingerprint,
                                 const std::vector<ProcessReport>& reports) {
  constexpr size_t kMostChanges = 5000;
  const Digest action_id = unit_action_id(project, fingerprint);
  ProcessRecord record{wall_clock_ns()};
  record.changes.reserve(reports.size());
  for (const auto& report : reports) record.changes.push_back(recorded_change(action_id, report));
  session_.cache->update_unit_records(action_id, project, [&](UnitRecords& records) {
    // Each part of a suite fills other caches, so those are kept from earlier runs.
    for (const auto& older : records.process.changes) {
      if (!older.is_setting && record.changes.size() < kMostChanges)
        record.changes.push_back(older);
    }
    sort_unique(record.changes);
    records.process = record;
  });
  if (session_.shared) updates_[action_id].process = std::move(record);
}

void UnitRecorder::publish() {
  if (!session_.shared) return;
  for (auto& [action_id, update] : std::exchange(updates_, {})) {
    for (const auto& pass : update.passes) {
      if (pass.attachment.empty()) continue;
      if (auto blob = session_.outputs->read_whole(pass.attachment))
        session_.shared->publish_blob(std::move(*blob));
    }
    session_.shared->publish_units(action_id, std::move(update));
  }
}

}  // namespace testwake::engine
