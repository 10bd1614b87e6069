// What a record is wrapped in, to bind it to its name and its writer.
//
//   blob    = sealed "testwake shared 1": letter, signature (Ed25519 of the letter, or empty)
//   letter  = sealed "testwake shared letter 1": the blob's name, the record as one zstd frame
#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "testwake/cache/packing.hpp"
#include "testwake/storage/signing.hpp"

namespace testwake::cache {

class Envelope {
 public:
  // Whoever signs a record vouches for all in it, and so carries over only passes of its own.
  enum class From : std::uint8_t { AnyTrusted, ThisWriter };

  Envelope(std::vector<storage::PublicKey> trusted, std::optional<storage::SigningKey> signer);

  // Nothing if it would be too large to be read back.
  std::optional<std::string> wrap(const Digest& name, std::string_view record) const;
  // Empty for a miss, and for a blob that does not count. Nothing is unpacked before its name and
  // signature are checked. Throws Error once a run has unpacked too much.
  std::string unwrap(const Digest& name, const std::optional<std::string>& blob, From from) const;

  void note_damage() const { damaged_ = true; }
  // Throws Error once the total is more than any honest server gives.
  void count(size_t bytes) const;
  // What was wrong with the blobs that did not count; empty if nothing was.
  std::string_view complaint() const;

 private:
  std::vector<storage::PublicKey> trusted_;
  std::optional<storage::SigningKey> signer_;
  std::vector<storage::PublicKey> own_;
  mutable std::atomic<bool> damaged_ = false;
  mutable std::atomic<bool> untrusted_ = false;
  mutable std::atomic<size_t> total_ = 0;
};

}  // namespace testwake::cache
