// Which shard this job is, from --shard and from what its system tells it.
#include <fmt/format.h>

#include <charconv>

#include "system_table.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/text.hpp"

namespace testwake::ci {
namespace {

std::optional<unsigned> whole_number(std::string_view written) {
  unsigned number = 0;
  const char* end = written.data() + written.size();
  const auto parsed = std::from_chars(written.data(), end, number);
  return parsed.ec == std::errc() && parsed.ptr == end ? std::optional(number) : std::nullopt;
}

unsigned number_in(const Environment& environment, std::string_view name, unsigned otherwise) {
  const std::string& value = environment.get(name);
  if (value.empty()) return otherwise;
  if (const auto number = whole_number(text::trim(value))) return *number;
  throw Error(
      fmt::format("--shard auto: {} is '{}', which is no number. Pass --shard I/N", name, value));
}

// The count is 0 where the system gives none.
Shard shard_of_this_job(const Environment& environment) {
  for (const System& system : systems()) {
    const ShardVariables& names = system.shard;
    if (environment.get(names.index).empty()) continue;
    const unsigned first = number_in(environment, names.first_from, names.first);
    const unsigned step = std::max(number_in(environment, names.step_from, 1), 1U);
    const unsigned index = number_in(environment, names.index, 0);
    const bool is_on_a_step = index >= first && (index - first) % step == 0;
    return {is_on_a_step ? (index - first) / step + 1 : 0, number_in(environment, names.count, 0)};
  }
  // GitLab gives a job that is not parallel a count, and no index.
  for (const System& system : systems()) {
    if (environment.get(system.shard.count) == "1") return {1, 1};
  }
  throw Error(
      "--shard auto: no variable gives this job's number. Make the job parallel or an array, or "
      "pass --shard I/N, as GitHub Actions and Jenkins need");
}

}  // namespace

Shard parse_shard(std::string_view written, unsigned planned, const Environment& environment) {
  const size_t slash = written.find('/');
  const std::string_view index = written.substr(0, slash);
  const unsigned count =
      slash == std::string_view::npos ? 0 : whole_number(written.substr(slash + 1)).value_or(0);
  if ((index != "auto" && !whole_number(index)) ||
      (slash != std::string_view::npos && count == 0)) {
    throw Error(fmt::format("--shard: '{}' is not of the form 2/4, auto or auto/4", written));
  }
  Shard shard =
      index == "auto" ? shard_of_this_job(environment) : Shard{whole_number(index).value_or(0)};
  const auto agree = [&](unsigned other, std::string_view source) {
    if (shard.count != 0 && other != 0 && shard.count != other) {
      throw Error(fmt::format("--shard: this job is one of {}, but {} has {}. Make them the same",
                              shard.count, source, text::count(other, "shard")));
    }
    shard.count = std::max(shard.count, other);
  };
  agree(count, "the option");
  agree(planned, "the plan");
  if (shard.count == 0) {
    throw Error(fmt::format("--shard: nothing says how many shards there are. Write {}/N", index));
  }
  if (shard.index == 0 || shard.index > shard.count || shard.count > kMostShards) {
    throw Error(fmt::format("--shard: there is no shard {}. They count from 1 to N, at most {}",
                            shard.describe(), kMostShards));
  }
  return shard;
}

}  // namespace testwake::ci
