// Which outputs were found in place, remembered by their stamps. The next check of the same outputs
// then takes one stat for each file, and reads no digest, ledger or listing.
#pragma once

#include <mutex>
#include <unordered_map>

#include "testwake/base/state_folder.hpp"
#include "testwake/model/outputs.hpp"

namespace testwake::cache {

// Safe to use from many threads.
class CheckedOutputs {
 public:
  explicit CheckedOutputs(StateFolder state) : state_(std::move(state)) {}
  CheckedOutputs(const CheckedOutputs&) = delete;
  CheckedOutputs& operator=(const CheckedOutputs&) = delete;
  ~CheckedOutputs();

  // Changes with the outputs, with the ledger's stamp and with any write to their files and
  // folders. Nothing if a file is missing, or if the stamps could miss a write.
  static std::optional<std::uint64_t> token_of(const std::string& root, const Outputs& outputs,
                                               const FileStamp& ledger);

  bool has(std::uint64_t token);
  void add(std::uint64_t token);

 private:
  StateFolder state_;
  std::mutex mutex_;
  bool is_loaded_ = false;
  bool has_news_ = false;
  // Each with whether this run has used it.
  std::unordered_map<std::uint64_t, bool> tokens_;
};

}  // namespace testwake::cache
