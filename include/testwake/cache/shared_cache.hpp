// Passes, and the reads that select projects, between machines. It is never a reason to fail: any
// trouble is one warning, a bounded wait and a miss. For one thread; it has others of its own.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>

#include "testwake/base/environment.hpp"
#include "testwake/cache/output_store.hpp"
#include "testwake/model/registry.hpp"
#include "testwake/model/result.hpp"
#include "testwake/model/unit_records.hpp"

namespace testwake::cache {

struct SharedPass {
  // Covers `reads` and what they gave, so a pass answers for no other set than its own.
  Digest key;
  ReadSet reads;
  // Those that a change could reach without reaching the project's other inputs.
  ReadSet trigger_reads;
  // All its reads were seen.
  bool traced = false;
  bool no_tests = false;
  double seconds = 0;
  std::int64_t stored_ns = 0;
  // SHA-256 of the blob with its log and test cases; empty if they were not shared.
  Digest log;
  // SHA-256 of the index of its outputs; empty if they were not shared.
  Digest outputs;
};

// Enough of the key of an action's latest pass to explain a miss. No hit depends on it.
struct KeySummary {
  // A few digits of each part's digest. Empty for a part that may hold a secret.
  std::map<std::string, std::string> parts;
  // Only their names.
  Strings variables;
  // A few digits of the key without its input files.
  std::string all_but_files;
};

struct SharedOutputs {
  Outputs outputs;
  std::vector<Digest> pieces;
};

class RequestPool;
class Envelope;

class SharedCache {
 public:
  // Null if none is configured, or after a warning. Throws Error for a malformed setting.
  // `top` is the checkout's place, which nothing that travels may show.
  static std::unique_ptr<SharedCache> open(const CacheSettings& settings,
                                           const Environment& environment, const std::string& top);
  ~SharedCache();

  // Where the local cache keeps its copy of a shared pass. A copy counts only while the server and
  // the trusted keys are the same.
  Digest mirror_key(const Digest& key) const;
  // Where a `file://` cache really is; else empty.
  const std::string& folder() const { return folder_; }
  const Strings& credential_variables() const { return credential_variables_; }

  // For each action ID, newest first. An action ID is a key without its reads.
  std::vector<std::vector<SharedPass>> passes(const std::vector<Digest>& action_ids);
  // Gives each result the log and cases in the blob of that digest, if it is there.
  void fetch_logs(const std::vector<std::pair<Digest, Result*>>& wanted);
  // For each index. Nothing for one with files, unless `cache.share_outputs` is set.
  std::vector<std::optional<SharedOutputs>> outputs(const std::vector<Digest>& indexes);
  // Puts their bytes in the store. Throws Error.
  void download(const Outputs& outputs, const std::vector<Digest>& pieces, OutputStore& store);
  // Gives the digest for SharedPass::outputs; empty if they may not or cannot be shared.
  Digest publish_outputs(Outputs outputs, const OutputStore& store);
  std::vector<UnitRecords> unit_records(const std::vector<Digest>& action_ids);
  // Lists of reads, attachments and outlines, by their SHA-256. One is empty if it is not there.
  Strings blobs(const std::vector<Digest>& names);
  // One has no parts if it is not there.
  std::vector<KeySummary> summaries(const std::vector<ActionId>& actions);
  // Sorted.
  ReadSet trigger_reads(const ActionId& action);

  // These do nothing without the right to write, and never wait. The result's secrets are masked.
  void publish(const Digest& action_id, SharedPass pass, const Result& result);
  // Once a run for each blob, however many passes name it.
  void publish_blob(std::string packed);
  void publish_summary(const ActionId& action, const KeySummary& summary);
  void withdraw(const Digest& action_id);
  // Adds the passes, and removes those of the units that have failed.
  void publish_units(const Digest& action_id, UnitRecords update);
  void note_trigger_reads(const ActionId& action, const ReadSet& reads, bool traced);
  // Waits for the uploads.
  void close();

 private:
  struct Noted {
    ReadSet reads;
    bool traced = false;
  };

  SharedCache() = default;
  bool wait(double& seconds_left);
  bool wait_for_pieces();
  Digest send_blob(std::string_view plain);
  void warn(std::string_view trouble);
  std::string portable(std::string text) const;
  bool is_private(const Read& read) const;
  std::string log_of(const Result& result) const;
  void publish_trigger_reads();

  std::string shown_;
  std::string folder_;
  Digest identity_;
  Digest trigger_reads_name_;
  std::string name_space_;
  Strings credential_variables_;
  // Absolute folders, and what stands for each in a log.
  std::vector<std::pair<std::string, std::string>> private_folders_;
  bool writes_ = false;
  bool shares_logs_ = false;
  bool shares_outputs_ = false;
  double timeout_seconds_ = 0;
  // All of a run's look-ups draw on one allowance.
  double reading_seconds_left_ = 0;
  bool warned_ = false;
  std::shared_ptr<const Envelope> envelope_;
  std::unique_ptr<RequestPool> requests_;
  std::optional<std::map<Digest, std::vector<SeenRead>>> trigger_reads_;
  std::map<Digest, Noted> noted_;
  std::set<Digest> published_blobs_;
};

// TESTWAKE_REMOTE*, which no child process gets, and all the others.
Environment remote_variables(const Environment& environment);
Environment without_remote_variables(Environment environment);

}  // namespace testwake::cache
