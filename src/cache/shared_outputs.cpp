// Outputs in the shared cache.
//
// The bytes of an action's files are joined in path order, and cut into pieces that every backend
// takes. An index lists the files and the pieces. Each blob is named by its SHA-256, and a pass
// holds that of the index, so whoever signs the pass vouches for every byte.
#include "envelope.hpp"
#include "request_pool.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/fields.hpp"
#include "testwake/base/log.hpp"
#include "testwake/cache/packing.hpp"
#include "testwake/cache/shared_cache.hpp"

namespace testwake::cache {

struct OutputIndex {
  std::string outputs;
  std::vector<Digest> pieces;
};

void each_field(Is<OutputIndex> auto& value, auto&& visit) {
  auto& [outputs, pieces] = value;
  visit(outputs, pieces);
}

namespace {

constexpr std::string_view kIndexFormat = "testwake shared outputs 1";
constexpr size_t kPieceSize = storage::kLargestBlob / 2;
// This bounds the memory that a transfer takes.
constexpr size_t kPiecesAtOnce = 8;

// Nothing for a miss.
std::optional<std::string> get_packed(storage::BlobStore& store, const Envelope& envelope,
                                      const Digest& name, size_t most) {
  const auto blob = store.get(name);
  if (!blob) return std::nullopt;
  auto plain = Digest::of(*blob) == name ? unpacked(*blob, most) : std::nullopt;
  if (!plain) envelope.note_damage();
  return plain;
}

}  // namespace

// Each batch of pieces has the whole timeout, since outputs may be of any size.
bool SharedCache::wait_for_pieces() {
  double seconds_left = timeout_seconds_;
  return wait(seconds_left);
}

Digest SharedCache::send_blob(std::string_view plain) {
  std::string blob = packed(plain);
  if (plain.size() > kLargestRecord || blob.size() > storage::kLargestBlob)
    throw Error("an action has too many outputs to share");
  const Digest name = Digest::of(blob);
  requests_->send(
      [name, blob = std::move(blob)](storage::BlobStore& store) { store.put(name, blob); });
  return name;
}

Digest SharedCache::publish_outputs(Outputs outputs, const OutputStore& store) {
  if (!writes_ || !outputs.checkout.empty() || !outputs.scratch.empty() ||
      (!outputs.files.empty() && !shares_outputs_))
    return {};
  // Stamps mean nothing on another machine.
  outputs.state.clear();
  OutputIndex index{encode(outputs)};
  std::string piece;
  const auto send_piece = [&] {
    index.pieces.push_back(send_blob(std::exchange(piece, {})));
    if (index.pieces.size() % kPiecesAtOnce == 0 && !wait_for_pieces()) throw Error("no answer");
  };
  try {
    for (const auto& file : outputs.files) {
      if (file.kind != OutputFile::Kind::File) continue;
      store.read(file)([&](std::string_view chunk) {
        if (piece.size() + chunk.size() > kPieceSize) send_piece();
        piece += chunk;
      });
    }
    if (!piece.empty()) send_piece();
    return send_blob(seal_fields(kIndexFormat, index));
  } catch (const Error& error) {
    log::debug(std::string("some outputs are not shared: ") + error.what());
    return {};
  }
}

std::vector<std::optional<SharedOutputs>> SharedCache::outputs(const std::vector<Digest>& indexes) {
  const auto found = std::make_shared<std::vector<std::optional<SharedOutputs>>>(indexes.size());
  for (size_t at = 0; at < indexes.size(); ++at) {
    requests_->send(
        [name = indexes[at], at, found, envelope = envelope_](storage::BlobStore& store) {
          const auto plain = get_packed(store, *envelope, name, kLargestRecord);
          if (!plain) return;
          envelope->count(plain->size());
          auto index = open_fields<OutputIndex>(kIndexFormat, *plain);
          auto outputs = index ? decode_outputs(index->outputs) : std::nullopt;
          if (!outputs || !outputs->state.empty()) return envelope->note_damage();
          (*found)[at] = {std::move(*outputs), std::move(index->pieces)};
        });
  }
  if (!indexes.empty() && !wait(reading_seconds_left_))
    return std::vector<std::optional<SharedOutputs>>(indexes.size());
  for (auto& each : *found) {
    if (each && !each->outputs.files.empty() && !shares_outputs_) each.reset();
  }
  return std::move(*found);
}

void SharedCache::download(const Outputs& outputs, const std::vector<Digest>& pieces,
                           OutputStore& store) {
  size_t next = 0;
  std::string fetched;
  std::string_view rest;
  const auto fetch_more = [&] {
    const size_t count = std::min(kPiecesAtOnce, pieces.size() - next);
    const auto parts = std::make_shared<std::vector<std::optional<std::string>>>(count);
    for (size_t at = 0; at < count; ++at) {
      requests_->send([name = pieces[next++], at, parts, envelope = envelope_](auto& server) {
        (*parts)[at] = get_packed(server, *envelope, name, kPieceSize);
      });
    }
    if (count == 0 || !wait_for_pieces()) throw Error("the shared cache did not give them");
    fetched.clear();
    for (const auto& part : *parts) {
      if (!part) throw Error("the shared cache no longer has them");
      fetched += *part;
    }
    rest = fetched;
  };
  for (const auto& file : outputs.files) {
    if (file.kind != OutputFile::Kind::File) continue;
    std::uint64_t left = file.size;
    const ChunkSource bytes = [&](const ChunkSink& sink) {
      while (left > 0) {
        if (rest.empty()) fetch_more();
        const auto chunk = rest.substr(0, left);
        rest.remove_prefix(chunk.size());
        left -= chunk.size();
        sink(chunk);
      }
    };
    store.add(file.content, bytes);
    // The store does not read what it already has.
    bytes([](std::string_view /*chunk*/) {});
  }
}

}  // namespace testwake::cache
