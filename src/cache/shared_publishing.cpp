// SharedCache's writing. Stores have no transactions, so of two writers that change one record at
// the same moment, one may lose what it added. For a pass, that is a miss.
#include <fmt/format.h>

#include "envelope.hpp"
#include "records.hpp"
#include "request_pool.hpp"
#include "shared_records.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "unit_codec.hpp"

namespace testwake::cache {
namespace {

// Leaves room in a record for the cases.
constexpr size_t kLongestSharedLog = kLargestRecord / 2;

std::vector<SharedPass> stored_passes(storage::BlobStore& store, const Envelope& envelope,
                                      const Digest& name, Envelope::From from) {
  return decode_passes(envelope.unwrap(name, store.get(name), from))
      .value_or(std::vector<SharedPass>());
}

// The oldest give way until the rest fit.
void store_passes(storage::BlobStore& store, const Envelope& envelope, const Digest& name,
                  std::vector<SharedPass> passes) {
  passes.resize(std::min(passes.size(), kMostPasses));
  auto blob = envelope.wrap(name, encode_passes(passes));
  while (!blob && passes.size() > 1) {
    passes.pop_back();
    blob = envelope.wrap(name, encode_passes(passes));
  }
  if (blob) store.put(name, *blob);
}

// Only a run that saw all its reads says that an earlier one is no longer made.
void add_reads(std::vector<SeenRead>& known, const ReadSet& reads, bool traced) {
  std::erase_if(known, [&](SeenRead& seen) {
    return std::binary_search(reads.begin(), reads.end(), seen.read) ||
           (traced && ++seen.age > kOldestRead);
  });
  for (const auto& read : reads) known.push_back({read});
  std::sort(known.begin(), known.end(),
            [](const SeenRead& left, const SeenRead& right) { return left.read < right.read; });
}

}  // namespace

bool SharedCache::is_private(const Read& read) const {
  const auto holds_it = [&](const auto& folder) { return path::within(read.path, folder.first); };
  if (std::none_of(private_folders_.begin(), private_folders_.end(), holds_it)) return false;
  log::debug(fmt::format("a pass is not shared, because it names {}", read.path));
  return true;
}

void SharedCache::publish(const Digest& action_id, SharedPass pass, const Result& result) {
  const auto names_this_machine = [&](const Read& read) { return is_private(read); };
  if (!writes_ || std::any_of(pass.reads.begin(), pass.reads.end(), names_this_machine)) return;
  pass.no_tests = result.status == Status::NoTests;
  pass.seconds = result.seconds;
  pass.stored_ns = wall_clock_ns();
  std::string output = shares_logs_ ? log_of(result) : "";
  if (!output.empty()) pass.log = Digest::of(output);
  requests_->send([name = name_of_passes(action_id), pass = std::move(pass),
                   output = std::move(output), envelope = envelope_](storage::BlobStore& store) {
    if (!output.empty()) store.put(pass.log, output);
    auto passes = stored_passes(store, *envelope, name, Envelope::From::ThisWriter);
    std::erase_if(passes, [&](const SharedPass& each) { return each.key == pass.key; });
    passes.insert(passes.begin(), pass);
    store_passes(store, *envelope, name, std::move(passes));
  });
}

void SharedCache::publish_blob(std::string packed) {
  const Digest name = Digest::of(packed);
  if (!writes_ || packed.size() > storage::kLargestBlob || !published_blobs_.insert(name).second)
    return;
  requests_->send(
      [name, blob = std::move(packed)](storage::BlobStore& store) { store.put(name, blob); });
}

void SharedCache::publish_summary(const ActionId& action, const KeySummary& summary) {
  if (!writes_) return;
  requests_->send([name = name_of_summary(name_space_, name_of(action)),
                   record = encode_summary(summary),
                   envelope = envelope_](storage::BlobStore& store) {
    if (const auto blob = envelope->wrap(name, record)) store.put(name, *blob);
  });
}

// Some stores cannot delete, so an empty list takes the record's place.
void SharedCache::withdraw(const Digest& action_id) {
  if (!writes_) return;
  requests_->send(
      [name = name_of_passes(action_id), envelope = envelope_](storage::BlobStore& store) {
        if (stored_passes(store, *envelope, name, Envelope::From::AnyTrusted).empty()) return;
        store_passes(store, *envelope, name, {});
      });
}

void SharedCache::publish_units(const Digest& action_id, UnitRecords update) {
  if (!writes_) return;
  const auto names_this_machine = [&](const SeenRead& seen) { return is_private(seen.read); };
  if (std::any_of(update.reads.begin(), update.reads.end(), names_this_machine))
    update.passes.clear();
  std::erase_if(update.passes,
                [&](const UnitPass& pass) { return portable(pass.name) != pass.name; });
  requests_->send([name = name_of_units(action_id), update = std::move(update),
                   envelope = envelope_](storage::BlobStore& store) mutable {
    const auto before = envelope->unwrap(name, store.get(name), Envelope::From::ThisWriter);
    update.add_older(decode_unit_records(before).value_or(UnitRecords()));
    update.failed.clear();
    update.compact();
    auto blob = envelope->wrap(name, encode(update, ""));
    // The old record may hold a pass that has failed since.
    if (!blob) blob = envelope->wrap(name, encode(UnitRecords(), ""));
    if (blob) store.put(name, *blob);
  });
}

std::string SharedCache::portable(std::string text) const {
  for (const auto& [folder, shown] : private_folders_) {
    text = text::replace_all(text, folder, shown);
  }
  return text;
}

// Empty if it is too large. The pass is shared all the same.
std::string SharedCache::log_of(const Result& result) const {
  SharedLog output{.cases = result.cases};
  try {
    result.log.content([&](std::string_view chunk) {
      output.log += chunk;
      if (output.log.size() > kLongestSharedLog) throw Error("too long");
    });
  } catch (const Error&) {
    return "";
  }
  output.log = portable(std::move(output.log));
  for (auto& each : output.cases) {
    for (auto* text : {&each.group, &each.name, &each.failure}) *text = portable(std::move(*text));
  }
  const std::string record = encode_log(output);
  std::string blob = packed(record);
  return record.size() > kLargestRecord || blob.size() > storage::kLargestBlob ? "" : blob;
}

void SharedCache::note_trigger_reads(const ActionId& action, const ReadSet& reads, bool traced) {
  if (!writes_ || (reads.empty() && trigger_reads(action).empty())) return;
  noted_[name_of(action)] = {reads, traced};
}

// One record for the whole workspace, since every run that leaves a project out has to ask.
void SharedCache::publish_trigger_reads() {
  requests_->send([name = trigger_reads_name_, noted = std::exchange(noted_, {}),
                   envelope = envelope_](storage::BlobStore& store) {
    const std::string before = envelope->unwrap(name, store.get(name), Envelope::From::AnyTrusted);
    TriggerReads projects = decode_trigger_reads(before).value_or(TriggerReads());
    for (const auto& [project, run] : noted) add_reads(projects[project], run.reads, run.traced);
    const std::string after = encode_trigger_reads(projects);
    if (after == before) return;
    const auto blob = envelope->wrap(name, after);
    if (!blob) throw Error("the reads that select projects are too many; declare them as `inputs`");
    store.put(name, *blob);
  });
}

void SharedCache::close() {
  double seconds_left = timeout_seconds_;
  // Apart from the passes, so that trouble with this one record costs none of them.
  if (!wait(seconds_left) || noted_.empty()) return;
  publish_trigger_reads();
  wait(seconds_left);
}

}  // namespace testwake::cache
