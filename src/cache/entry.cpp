#include "testwake/cache/entry.hpp"

#include <fmt/format.h>

#include <charconv>
#include <memory>

#include "case_list.hpp"
#include "durations.hpp"
#include "testwake/base/codec.hpp"
#include "testwake/cache/output_store.hpp"
#include "testwake/storage/compression.hpp"

namespace testwake::cache {
namespace {

constexpr std::string_view kFormat = "testwake result 5";
constexpr std::string_view kReleasedFormat = "testwake result 4";
constexpr size_t kSizeDigits = 8;
// Holds most whole entries. Those are kept in memory, so that ten thousand hits
// do not need ten thousand open files.
constexpr std::uint64_t kTailSize = 256 * 1024;

struct Parts {
  std::string tail;
  std::uint64_t tail_start = 0;
  std::string header;
  std::uint64_t header_start = 0;
};

std::optional<Parts> parts_of(const Descriptor& file) {
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) return std::nullopt;
  const auto size = static_cast<std::uint64_t>(status.st_size);
  const std::uint64_t tail_start = size - std::min(size, kTailSize);
  std::string tail = files::read_part(file.get(), tail_start, size - tail_start).value_or("");
  if (tail.size() < kSizeDigits) return std::nullopt;
  const size_t header_end = tail.size() - kSizeDigits;
  size_t header_size = 0;
  std::from_chars(tail.data() + header_end, tail.data() + tail.size(), header_size);
  if (header_size > tail_start + header_end) return std::nullopt;
  const std::uint64_t header_start = tail_start + header_end - header_size;
  std::string header = header_start >= tail_start
                           ? tail.substr(header_start - tail_start, header_size)
                           : files::read_part(file.get(), header_start, header_size).value_or("");
  return Parts{std::move(tail), tail_start, std::move(header), header_start};
}

}  // namespace

ChunkSource encode(Entry entry) {
  return [entry = std::move(entry)](const ChunkSink& sink) {
    Hasher log;
    storage::compressed(entry.result.log.content)([&](std::string_view chunk) {
      log.bytes(chunk);
      sink(chunk);
    });
    Encoder out(kFormat);
    out.digest(entry.key).text(entry.project).text(name_of(entry.result.status));
    out.number(entry.result.exit_code);
    out.number(entry.result.attempts).number(to_ticks(entry.result.seconds, 1000));
    out.number(entry.stored_ns).digest(entry.machine).digest(log.finish());
    out.number(entry.whole ? 1 : 0).text(pack_cases(entry.result.cases));
    out.text(pack_units(entry.result.units)).text(entry.outputs ? encode(*entry.outputs) : "");
    const std::string header = std::move(out).seal();
    sink(fmt::format("{}{:0{}}", header, header.size(), kSizeDigits));
  };
}

std::optional<std::string> project_of_entry(const Descriptor& file) {
  const auto parts = parts_of(file);
  for (const auto format : {kFormat, kReleasedFormat}) {
    auto in = parts ? Decoder::open(format, parts->header) : std::nullopt;
    if (in && !in->digest().empty()) return std::string(in->text());
  }
  return std::nullopt;
}

std::optional<Entry> decode(Descriptor file) {
  const auto parts = parts_of(file);
  if (!parts) return std::nullopt;
  const auto& [tail, tail_start, header, header_start] = *parts;
  auto in = Decoder::open(kFormat, header);
  if (!in) return std::nullopt;

  Entry entry{in->digest(), std::string(in->text())};
  Result& result = entry.result;
  result.status = status_named(in->text()).value_or(Status::Cancelled);
  result.exit_code = static_cast<int>(in->number());
  result.cached = true;
  result.attempts = static_cast<unsigned>(in->number());
  result.seconds = static_cast<double>(in->number()) / 1000;
  entry.stored_ns = static_cast<std::int64_t>(in->number());
  entry.machine = in->digest();
  result.log.id = in->digest();
  entry.whole = in->number() != 0;
  result.cases = unpack_cases(in->text());
  result.units = unpack_units(in->text());
  if (const auto bytes = in->text(); !bytes.empty()) {
    auto outputs = decode_outputs(bytes);
    if (!outputs) return std::nullopt;
    entry.outputs = std::make_shared<const Outputs>(std::move(*outputs));
  }

  ChunkSource packed;
  if (tail_start == 0) {
    packed = [bytes = tail.substr(0, header_start)](const ChunkSink& sink) { sink(bytes); };
  } else {
    packed = [kept = std::make_shared<Descriptor>(std::move(file)), end = header_start](
                 const ChunkSink& sink) { files::read_chunks(kept->get(), sink, 0, end); };
  }
  Hasher log;
  packed([&](std::string_view chunk) { log.bytes(chunk); });
  if (!in->ok() || log.finish() != result.log.id) return std::nullopt;
  result.log.content = storage::decompressed(std::move(packed));
  return entry;
}

}  // namespace testwake::cache
