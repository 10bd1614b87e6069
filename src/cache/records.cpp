#include "records.hpp"

#include "durations.hpp"
#include "read_codec.hpp"
#include "testwake/base/fields.hpp"

namespace testwake::cache {
namespace {

constexpr std::string_view kLastRunFormat = "testwake last run 1";
constexpr std::string_view kKnownReadsFormat = "testwake known reads 2";
constexpr std::string_view kSeenReadsFormat = "testwake seen reads 1";
constexpr std::string_view kFileListFormat = "testwake file list 1";
constexpr std::string_view kCountersFormat = "testwake counters 1";

std::uint64_t to_milliseconds(double seconds) { return to_ticks(seconds, 1000); }
double to_seconds(std::uint64_t milliseconds) { return static_cast<double>(milliseconds) / 1000; }

// A list only explains a miss, so part of each id is enough.
std::string short_state(const FileEntry& entry) {
  constexpr size_t kKeptBytes = 6;
  return std::string(entry.id.raw().substr(0, kKeptBytes)) + static_cast<char>(entry.kind);
}

}  // namespace

Digest name_of(const ActionId& action) {
  Hasher hasher;
  hasher.field(action.project).field(action.path);
  // Stored records have no task in the names of tests.
  if (action.task != kTestTask) hasher.field(action.task);
  return hasher.finish();
}

std::string encode(const LastRun& run) {
  Encoder out(kLastRunFormat);
  out.number(to_milliseconds(run.seconds))
      .digest(run.files)
      .text(encode(run.reads))
      .text(run.unseen);
  for (const auto* digests : {&run.parts, &run.variables}) {
    out.number(digests->size());
    for (const auto& [name, digest] : *digests) out.text(name).digest(digest);
  }
  return std::move(out).seal();
}

std::optional<LastRun> decode_last_run(std::string_view bytes) {
  auto in = Decoder::open(kLastRunFormat, bytes);
  if (!in) return std::nullopt;
  LastRun run{.seconds = to_seconds(in->number()),
              .files = in->digest(),
              .reads = decode_seen_reads(in->text()),
              .unseen = std::string(in->text())};
  for (auto* digests : {&run.parts, &run.variables}) {
    for (std::uint64_t left = in->number(); left > 0 && in->ok(); --left) {
      Digest& digest = (*digests)[std::string(in->text())];
      digest = in->digest();
    }
  }
  return in->ok() ? std::optional(std::move(run)) : std::nullopt;
}

std::string encode(const KnownReads& reads) {
  Encoder out(kKnownReadsFormat);
  FieldWriter{out}(reads.untraceable, reads.untraced_runs_left, reads.unneeded_builds,
                   reads.has_hidden_products);
  for (const auto& sets : reads.sets) {
    out.number(sets.size());
    for (const auto& set : sets) {
      out.number(set.size());
      for (const auto& read : set) put_read(out, read);
    }
  }
  return std::move(out).seal();
}

std::optional<KnownReads> decode_known_reads(std::string_view bytes) {
  auto in = Decoder::open(kKnownReadsFormat, bytes);
  if (!in) return {};
  KnownReads reads;
  FieldReader{*in}(reads.untraceable, reads.untraced_runs_left, reads.unneeded_builds,
                   reads.has_hidden_products);
  for (auto& sets : reads.sets) {
    for (std::uint64_t sets_left = in->number(); sets_left > 0 && in->ok(); --sets_left) {
      ReadSet& set = sets.emplace_back();
      for (std::uint64_t left = in->number(); left > 0 && in->ok(); --left)
        set.push_back(take_read(*in));
    }
  }
  return in->ok() ? std::optional(std::move(reads)) : std::nullopt;
}

std::string encode(const std::vector<SeenRead>& reads) {
  Encoder out(kSeenReadsFormat);
  for (const auto& seen : reads) {
    put_read(out, seen.read);
    out.digest(seen.state).number(seen.age);
  }
  return std::move(out).seal();
}

std::vector<SeenRead> decode_seen_reads(std::string_view bytes) {
  std::vector<SeenRead> reads;
  for (auto in = Decoder::open(kSeenReadsFormat, bytes); in && in->more();) {
    reads.push_back({take_read(*in), in->digest(), static_cast<unsigned>(in->number())});
  }
  return reads;
}

std::string encode_file_list(const FileTree& tree) {
  Encoder out(kFileListFormat);
  for (const auto& entry : tree.files()) out.text(entry.path).text(short_state(entry));
  return std::move(out).seal();
}

std::optional<std::vector<RepoPath>> differences_from(std::string_view file_list,
                                                      const FileTree& tree) {
  auto in = Decoder::open(kFileListFormat, file_list);
  if (!in) return std::nullopt;
  std::vector<RepoPath> found;
  const auto files = tree.files();
  auto now = files.begin();
  while (in->more()) {
    const auto file = in->text();
    const auto state = in->text();
    for (; now != files.end() && now->path < file; ++now) found.emplace_back(now->path);
    const bool kept = now != files.end() && now->path == file;
    if (!kept || short_state(*now) != state) found.emplace_back(file);
    if (kept) ++now;
  }
  for (; now != files.end(); ++now) found.emplace_back(now->path);
  return found;
}

std::string encode(const Counters& counters) {
  Encoder out(kCountersFormat);
  out.number(counters.usage.hits).number(counters.usage.misses);
  out.number(to_milliseconds(counters.usage.seconds_saved)).number(counters.bytes.value_or(0));
  return std::move(out).seal();
}

Counters decode_counters(std::string_view bytes) {
  auto in = Decoder::open(kCountersFormat, bytes);
  if (!in) return {};
  return {{in->number(), in->number(), to_seconds(in->number())}, in->number()};
}

}  // namespace testwake::cache
