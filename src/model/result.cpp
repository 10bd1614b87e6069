#include "testwake/model/result.hpp"

#include <array>

namespace testwake {
namespace {

constexpr std::array kStatusNames{"unaffected", "no-tests", "run",     "passed",    "flaky",
                                  "failed",     "timeout",  "blocked", "cancelled", "other-shard"};

}  // namespace

std::string_view name_of(Status status) { return kStatusNames.at(static_cast<size_t>(status)); }

std::optional<Status> status_named(std::string_view name) {
  for (size_t at = 0; at < kStatusNames.size(); ++at) {
    if (name == kStatusNames.at(at)) return static_cast<Status>(at);
  }
  return std::nullopt;
}

bool is_failure(Status status) {
  return status == Status::Failed || status == Status::Timeout || status == Status::Blocked;
}

bool failed_in_quarantine(const Result& result) {
  return result.quarantined &&
         (result.status == Status::Failed || result.status == Status::Timeout);
}

bool is_fatal(const Result& result) {
  return is_failure(result.status) && !failed_in_quarantine(result);
}

std::string_view describe(Flaw flaw) {
  constexpr std::array kFlaws{"",
                              "it did not end by its own exit",
                              "a part of its output was lost",
                              "it ran out of room on a disk",
                              "it passed only on a retry",
                              "tracing may have changed its result",
                              "its result is due to something outside its inputs",
                              "its runner left out units"};
  return kFlaws.at(static_cast<size_t>(flaw));
}

}  // namespace testwake
