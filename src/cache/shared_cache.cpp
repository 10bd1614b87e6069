// Opening and reading. Writing is in shared_publishing.cpp.
#include "testwake/cache/shared_cache.hpp"

#include <fmt/format.h>

#include <future>

#include "envelope.hpp"
#include "records.hpp"
#include "request_pool.hpp"
#include "shared_records.hpp"
#include "shared_settings.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/units.hpp"
#include "unit_codec.hpp"

namespace testwake::cache {
namespace {

// Asks for the record of that name, which is empty unless it is there and counts.
template <typename Value>
std::future<Value> fetch(RequestPool& pool, const Digest& name,
                         std::shared_ptr<const Envelope> envelope,
                         std::optional<Value> (*decode)(std::string_view)) {
  const auto answer = std::make_shared<std::promise<Value>>();
  auto future = answer->get_future();
  pool.send([name, envelope = std::move(envelope), decode, answer](storage::BlobStore& store) {
    const std::string record = envelope->unwrap(name, store.get(name), Envelope::From::AnyTrusted);
    auto value = decode(record);
    if (!value && !record.empty()) envelope->note_damage();
    answer->set_value(std::move(value).value_or(Value()));
  });
  return future;
}

// What came before time ran out, or before another request failed, is still of use.
template <typename Value>
Value arrived(std::future<Value>& answer) {
  if (answer.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return {};
  try {
    return answer.get();
  } catch (const std::future_error&) {
    return {};
  }
}

Digest identity_of(const SharedSettings& settings) {
  Hasher hasher;
  hasher.field(settings.remote.url.shown());
  for (const auto& [name, value] : settings.remote.url.options) hasher.field(name).field(value);
  for (const auto& key : settings.trusted) hasher.field(key.text());
  return hasher.finish();
}

}  // namespace

std::unique_ptr<SharedCache> SharedCache::open(const CacheSettings& settings,
                                               const Environment& environment,
                                               const std::string& top) {
  const auto chosen = shared_settings(settings, environment);
  if (!chosen) return nullptr;
  std::unique_ptr<SharedCache> made(new SharedCache);
  made->shown_ = chosen->remote.url.shown();
  if (chosen->remote.url.scheme == "file") {
    const std::string folder = storage::percent_decoded(chosen->remote.url.path);
    made->folder_ = files::real_path(folder).value_or(folder);
  }
  try {
    auto store = storage::open_store(chosen->remote);
    made->credential_variables_ = store->credential_variables();
    made->requests_ = std::make_unique<RequestPool>(std::move(store), chosen->remote.abandoned);
  } catch (const Error& error) {
    made->warn(fmt::format("is not used: {}", error.what()));
    return nullptr;
  }
  made->identity_ = identity_of(*chosen);
  made->trigger_reads_name_ = name_of_trigger_reads(settings.name_space);
  made->name_space_ = settings.name_space;
  made->envelope_ = std::make_shared<Envelope>(chosen->trusted, chosen->signer);
  made->shares_logs_ = settings.share_logs;
  made->shares_outputs_ = settings.share_outputs;
  made->timeout_seconds_ = made->reading_seconds_left_ = chosen->remote.timeout_seconds;
  made->private_folders_ = {{top, "."}};
  if (const std::string& home = environment.get("HOME"); home.starts_with('/')) {
    made->private_folders_.emplace_back(files::real_path(home).value_or(home), "~");
    made->private_folders_.emplace_back(path::join("", home), "~");
  }
  std::erase_if(made->private_folders_, [](const auto& each) { return each.first == "/"; });

  // What it wrote would count for nobody, and would replace entries that do.
  const bool counts = chosen->trusted.empty() ||
                      (chosen->signer && contains(chosen->trusted, chosen->signer->public_key()));
  made->writes_ = chosen->writes && counts;
  if (chosen->writes && !counts) {
    log::warn(
        fmt::format("the shared cache {} is only read: set TESTWAKE_REMOTE_SIGNING_KEY to "
                    "the secret half of a trusted key",
                    made->shown_));
  }
  return made;
}

SharedCache::~SharedCache() = default;

Digest SharedCache::mirror_key(const Digest& key) const {
  return Hasher().field(identity_.raw()).field(key.raw()).finish();
}

std::vector<std::vector<SharedPass>> SharedCache::passes(const std::vector<Digest>& action_ids) {
  // A test that runs needs these later, when waiting for them would hold up the others.
  std::future<TriggerReads> trigger_reads;
  if (!trigger_reads_)
    trigger_reads = fetch(*requests_, trigger_reads_name_, envelope_, decode_trigger_reads);
  std::vector<std::future<std::vector<SharedPass>>> answers;
  answers.reserve(action_ids.size());
  for (const auto& action_id : action_ids) {
    answers.push_back(fetch(*requests_, name_of_passes(action_id), envelope_, decode_passes));
  }
  wait(reading_seconds_left_);
  if (trigger_reads.valid()) trigger_reads_ = arrived(trigger_reads);
  std::vector<std::vector<SharedPass>> found(answers.size());
  std::transform(answers.begin(), answers.end(), found.begin(), arrived<std::vector<SharedPass>>);
  return found;
}

std::vector<UnitRecords> SharedCache::unit_records(const std::vector<Digest>& action_ids) {
  std::vector<std::future<UnitRecords>> answers;
  answers.reserve(action_ids.size());
  for (const auto& action_id : action_ids) {
    answers.push_back(fetch(*requests_, name_of_units(action_id), envelope_, decode_unit_records));
  }
  wait(reading_seconds_left_);
  std::vector<UnitRecords> found(answers.size());
  std::transform(answers.begin(), answers.end(), found.begin(), arrived<UnitRecords>);
  return found;
}

Strings SharedCache::blobs(const std::vector<Digest>& names) {
  std::vector<std::future<std::string>> answers;
  answers.reserve(names.size());
  for (const auto& name : names) {
    const auto answer = std::make_shared<std::promise<std::string>>();
    answers.push_back(answer->get_future());
    requests_->send([name, answer](storage::BlobStore& store) {
      std::string blob = store.get(name).value_or("");
      answer->set_value(Digest::of(blob) == name ? std::move(blob) : "");
    });
  }
  if (!names.empty()) wait(reading_seconds_left_);
  Strings found(answers.size());
  std::transform(answers.begin(), answers.end(), found.begin(), arrived<std::string>);
  return found;
}

std::vector<KeySummary> SharedCache::summaries(const std::vector<ActionId>& actions) {
  std::vector<std::future<KeySummary>> answers;
  answers.reserve(actions.size());
  for (const auto& action : actions) {
    answers.push_back(fetch(*requests_, name_of_summary(name_space_, name_of(action)), envelope_,
                            decode_summary));
  }
  wait(reading_seconds_left_);
  std::vector<KeySummary> found(answers.size());
  std::transform(answers.begin(), answers.end(), found.begin(), arrived<KeySummary>);
  return found;
}

void SharedCache::fetch_logs(const std::vector<std::pair<Digest, Result*>>& wanted) {
  std::map<Digest, std::shared_ptr<std::optional<SharedLog>>> places;
  for (const auto& [digest, result] : wanted) {
    auto& place = places[digest];
    if (place) continue;
    place = std::make_shared<std::optional<SharedLog>>();
    requests_->send([name = digest, place, envelope = envelope_](storage::BlobStore& store) {
      const auto blob = store.get(name);
      if (!blob) return;
      const auto record = Digest::of(*blob) == name ? unpacked(*blob) : std::nullopt;
      if (record) *place = decode_log(*record);
      if (!*place) return envelope->note_damage();
      envelope->count((*place)->log.size() + (*place)->cases.size() * sizeof(TestCase));
    });
  }
  if (wanted.empty() || !wait(reading_seconds_left_)) return;
  for (const auto& [digest, result] : wanted) {
    const auto& output = *places[digest];
    if (!output) continue;
    result->cases = output->cases;
    const auto log = std::shared_ptr<const std::string>(places[digest], &output->log);
    result->log = {[log](const ChunkSink& sink) { sink(*log); }, Digest::of(*log)};
  }
}

ReadSet SharedCache::trigger_reads(const ActionId& action) {
  if (!trigger_reads_) passes({});
  ReadSet reads;
  if (!trigger_reads_ || trigger_reads_->empty()) return reads;
  const auto found = trigger_reads_->find(name_of(action));
  if (found == trigger_reads_->end()) return reads;
  for (const auto& seen : found->second) reads.push_back(seen.read);
  return reads;
}

bool SharedCache::wait(double& seconds_left) {
  const double started = units::steady_seconds();
  if (!requests_->wait(seconds_left)) requests_->give_up(storage::too_slow(timeout_seconds_));
  seconds_left -= units::steady_seconds() - started;
  const std::string failure = requests_->failure();
  if (!failure.empty()) warn("is left out of the rest of this run: " + failure);
  if (const auto complaint = envelope_->complaint(); !complaint.empty()) warn(complaint);
  return failure.empty();
}

void SharedCache::warn(std::string_view trouble) {
  const std::string message = fmt::format("the shared cache {} {}", shown_, trouble);
  if (!std::exchange(warned_, true)) log::warn(message);
}

}  // namespace testwake::cache
