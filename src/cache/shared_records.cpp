#include "shared_records.hpp"

#include "case_list.hpp"
#include "durations.hpp"
#include "read_codec.hpp"

namespace testwake::cache {
namespace {

constexpr std::string_view kPassesFormat = "testwake shared passes 2";
constexpr std::string_view kTriggerFormat = "testwake shared selecting 1";
constexpr std::string_view kSummaryFormat = "testwake shared summary 1";
constexpr std::string_view kLogFormat = "testwake shared output 1";
constexpr double kMilliseconds = 1000;

// The others name no file of the repository, or would hide one from a listing.
bool can_select(const Read& read) {
  return read.kind != Read::Kind::Program && read.kind != Read::Kind::Output;
}

void put_set(Encoder& out, const ReadSet& reads) {
  out.number(reads.size());
  for (const auto& read : reads) put_read(out, read);
}

bool take_set(Decoder& in, ReadSet& reads) {
  for (std::uint64_t left = in.number(); left > 0 && in.ok(); --left) {
    auto read = take_checked_read(in);
    if (!read || (!reads.empty() && *read <= reads.back())) return false;
    reads.push_back(std::move(*read));
  }
  return in.ok();
}

// Names from a server are shown, and must not start a line or steer the terminal.
std::string take_name(Decoder& in) {
  std::string name(in.text());
  std::replace_if(
      name.begin(), name.end(), [](unsigned char each) { return each < ' ' || each == '\x7f'; },
      '?');
  return name;
}

}  // namespace

Digest name_of_passes(const Digest& action_id) {
  return Hasher().field(kPassesFormat).field(action_id.raw()).finish();
}

Digest name_of_trigger_reads(std::string_view name_space) {
  return Hasher().field(kTriggerFormat).field(name_space).finish();
}

Digest name_of_summary(std::string_view name_space, const Digest& action) {
  return Hasher().field(kSummaryFormat).field(name_space).field(action.raw()).finish();
}

std::string encode_passes(const std::vector<SharedPass>& passes) {
  Encoder out(kPassesFormat);
  for (const auto& pass : passes) {
    out.digest(pass.key).number(pass.traced ? 1 : 0).number(pass.no_tests ? 1 : 0);
    out.number(to_ticks(pass.seconds, kMilliseconds));
    out.number(pass.stored_ns).digest(pass.log).digest(pass.outputs);
    put_set(out, pass.reads);
    put_set(out, pass.trigger_reads);
  }
  return std::move(out).seal();
}

std::optional<std::vector<SharedPass>> decode_passes(std::string_view record) {
  auto in = Decoder::open(kPassesFormat, record);
  if (!in) return std::nullopt;
  std::vector<SharedPass> passes;
  while (in->more() && passes.size() < kMostPasses) {
    SharedPass pass{.key = in->digest(),
                    .traced = in->number() != 0,
                    .no_tests = in->number() != 0,
                    .seconds = static_cast<std::uint32_t>(in->number()) / kMilliseconds,
                    .stored_ns = static_cast<std::int64_t>(in->number() & INT64_MAX),
                    .log = in->digest(),
                    .outputs = in->digest()};
    if (!take_set(*in, pass.reads) || !take_set(*in, pass.trigger_reads)) return std::nullopt;
    std::erase_if(pass.trigger_reads, std::not_fn(can_select));
    passes.push_back(std::move(pass));
  }
  return passes;
}

std::string encode_trigger_reads(const TriggerReads& projects) {
  Encoder out(kTriggerFormat);
  for (auto [project, seen] : projects) {
    std::erase_if(seen, [](const SeenRead& each) { return !can_select(each.read); });
    if (seen.empty()) continue;
    ReadSet reads;
    for (const auto& each : seen) reads.push_back(each.read);
    put_set(out.digest(project), reads);
    for (const auto& each : seen) out.number(each.age);
  }
  return std::move(out).seal();
}

std::optional<TriggerReads> decode_trigger_reads(std::string_view record) {
  auto in = Decoder::open(kTriggerFormat, record);
  if (!in) return std::nullopt;
  TriggerReads projects;
  while (in->more()) {
    const auto [entry, is_new] = projects.try_emplace(in->digest());
    ReadSet reads;
    if (!is_new || !take_set(*in, reads)) return std::nullopt;
    for (auto& read : reads) {
      if (!can_select(read)) return std::nullopt;
      entry->second.push_back({std::move(read), {}, static_cast<unsigned>(in->number())});
    }
  }
  return in->ok() ? std::optional(std::move(projects)) : std::nullopt;
}

std::string encode_summary(const KeySummary& summary) {
  Encoder out(kSummaryFormat);
  out.text(summary.all_but_files).number(summary.parts.size());
  for (const auto& [part, mark] : summary.parts) out.text(part).text(mark);
  for (const auto& name : summary.variables) out.text(name);
  return std::move(out).seal();
}

std::optional<KeySummary> decode_summary(std::string_view record) {
  constexpr size_t kMostNames = 10'000;
  auto in = Decoder::open(kSummaryFormat, record);
  if (!in) return std::nullopt;
  KeySummary summary{.all_but_files = std::string(in->text())};
  const std::uint64_t parts = in->number();
  if (parts > kMostNames) return std::nullopt;
  for (std::uint64_t at = 0; at < parts && in->ok(); ++at) {
    const std::string part = take_name(*in);
    summary.parts[part] = in->text();
  }
  while (in->ok() && in->more() && summary.variables.size() < kMostNames)
    summary.variables.push_back(take_name(*in));
  return in->ok() ? std::optional(std::move(summary)) : std::nullopt;
}

std::string encode_log(const SharedLog& output) {
  return std::move(Encoder(kLogFormat).text(output.log).text(pack_cases(output.cases))).seal();
}

std::optional<SharedLog> decode_log(std::string_view record) {
  auto in = Decoder::open(kLogFormat, record);
  if (!in) return std::nullopt;
  return SharedLog{std::string(in->text()), unpack_cases(in->text())};
}

}  // namespace testwake::cache
