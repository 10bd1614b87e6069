#include "unit_codec.hpp"

#include <bit>
#include <unordered_map>

#include "durations.hpp"
#include "read_codec.hpp"
#include "testwake/model/code_use.hpp"

namespace testwake::cache {
namespace {

constexpr std::string_view kUnitRecordsFormat = "testwake unit records 2";
// Its records are never looked up again, but can still be cleared by project.
constexpr std::string_view kFirstUnitRecordsFormat = "testwake unit records 1";
constexpr double kMicrosecondsInSecond = 1e6;

using Indexes = std::vector<std::uint32_t>;
static_assert(std::endian::native == std::endian::little);

std::string_view bytes_of(const Indexes& indexes) {
  return {reinterpret_cast<const char*>(indexes.data()), indexes.size() * sizeof(std::uint32_t)};
}

Indexes indexes_in(std::string_view bytes) {
  Indexes indexes(bytes.size() / sizeof(std::uint32_t));
  bytes.copy(reinterpret_cast<char*>(indexes.data()), indexes.size() * sizeof(std::uint32_t));
  return indexes;
}

bool holds_together(const UnitRecords& records) {
  const auto all_below = [](const Indexes& indexes, size_t end) {
    return std::all_of(indexes.begin(), indexes.end(), [&](size_t index) { return index < end; });
  };
  for (const auto& group : records.groups) {
    if (!all_below(group.reads, records.reads.size()) ||
        !all_below(group.needs, records.groups.size())) {
      return false;
    }
  }
  return std::all_of(records.passes.begin(), records.passes.end(),
                     [&](const UnitPass& pass) { return pass.group < records.groups.size(); });
}

}  // namespace

Digest name_of_units(const Digest& action_id) {
  return Hasher().field(kUnitRecordsFormat).field(action_id.raw()).finish();
}

std::string encode(const UnitRecords& records, std::string_view project) {
  Encoder out(kUnitRecordsFormat);
  out.text(project).number(records.reads.size());
  std::unordered_map<std::string_view, size_t> first_of_version;
  for (size_t at = 0; at < records.reads.size(); ++at) {
    const SeenRead& seen = records.reads[at];
    // Most of a read of code is the same for all that use one version of a file.
    const auto version = seen.read.kind == Read::Kind::Code ? version_text_of(seen.read) : "";
    const size_t first =
        version.empty() ? at : first_of_version.try_emplace(version, at).first->second;
    out.number(first);
    if (first == at) {
      put_read(out, seen.read);
      out.digest(seen.state);
    } else {
      out.text(std::string_view(seen.read.path).substr(version.size() + 1));
    }
  }
  out.number(records.groups.size());
  for (const auto& group : records.groups)
    out.text(group.name).text(bytes_of(group.reads)).text(bytes_of(group.needs));
  out.number(records.passes.size());
  for (const auto& pass : records.passes) {
    out.text(pass.name).text(pass.file).digest(pass.siblings).number(pass.group);
    out.number(pass.skipped ? 1 : 0);
    out.number(to_ticks(pass.seconds, kMicrosecondsInSecond));
    out.number(pass.stored_ns).number(pass.is_isolated ? 1 : 0).digest(pass.attachment);
  }
  out.number(records.failed.size());
  for (const auto& name : records.failed) out.text(name);
  out.number(records.process.stored_ns).number(records.process.changes.size());
  for (const auto& change : records.process.changes)
    out.digest(change.digest).text(change.by).number(change.is_setting ? 1 : 0);
  return std::move(out).seal();
}

std::optional<UnitRecords> decode_unit_records(std::string_view bytes) {
  auto in = Decoder::open(kUnitRecordsFormat, bytes);
  if (!in) return std::nullopt;
  in->text();
  UnitRecords records;
  for (std::uint64_t left = in->number(); left > 0 && in->ok(); --left) {
    if (const std::uint64_t first = in->number(); first < records.reads.size()) {
      const Read& like = records.reads[first].read;
      const std::string_view use = in->text();
      if (like.kind != Read::Kind::Code || use.empty() || text::has(use, "\n")) return std::nullopt;
      Read read{std::string(version_text_of(like)).append(1, '\n').append(use), like.kind};
      records.reads.push_back({std::move(read)});
      continue;
    }
    auto read = take_checked_read(*in);
    if (!read) return std::nullopt;
    records.reads.push_back({std::move(*read), in->digest()});
  }
  for (std::uint64_t left = in->number(); left > 0 && in->ok(); --left) {
    records.groups.push_back(
        {std::string(in->text()), indexes_in(in->text()), indexes_in(in->text())});
  }
  for (std::uint64_t left = in->number(); left > 0 && in->ok(); --left) {
    records.passes.push_back({std::string(in->text()), std::string(in->text()), in->digest(),
                              static_cast<std::uint32_t>(in->number()), in->number() != 0,
                              static_cast<double>(in->number()) / kMicrosecondsInSecond,
                              static_cast<std::int64_t>(in->number() & INT64_MAX),
                              in->number() != 0, in->digest()});
  }
  for (std::uint64_t left = in->number(); left > 0 && in->ok(); --left)
    records.failed.emplace(in->text());
  records.process.stored_ns = static_cast<std::int64_t>(in->number() & INT64_MAX);
  for (std::uint64_t left = in->number(); left > 0 && in->ok(); --left)
    records.process.changes.push_back({in->digest(), std::string(in->text()), in->number() != 0});
  return in->ok() && holds_together(records) ? std::optional(std::move(records)) : std::nullopt;
}

std::string project_of_unit_records(std::string_view bytes) {
  auto in = Decoder::open(kUnitRecordsFormat, bytes);
  if (!in) in = Decoder::open(kFirstUnitRecordsFormat, bytes);
  return in ? std::string(in->text()) : "";
}

}  // namespace testwake::cache
