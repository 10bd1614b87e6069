#include "testwake/base/digest.hpp"

// The EVP interface takes 2 ms to start, and allocates for every digest.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <algorithm>
#include <cctype>

namespace testwake {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";

template <typename Context, typename State>
Context* as_context(State& state) {
  static_assert(sizeof(Context) <= sizeof(State));
  static_assert(alignof(Context) <= alignof(std::uint32_t));
  return reinterpret_cast<Context*>(state.data());
}

}  // namespace

Digest Digest::of(std::string_view bytes) { return Hasher().bytes(bytes).finish(); }

Digest Digest::from_raw(std::string_view raw) {
  Digest digest;
  digest.size_ = static_cast<std::uint8_t>(std::min(raw.size(), digest.bytes_.size()));
  std::copy_n(raw.data(), digest.size_, digest.bytes_.data());
  return digest;
}

std::optional<Digest> Digest::from_hex(std::string_view hex) {
  // A large index has millions of digits, and a branch on each would be mispredicted.
  static const auto digit_values = [] {
    std::array<int, 256> values{};
    values.fill(-1);
    for (int value = 0; value < 16; ++value) {
      values.at(kHexDigits.at(value)) = value;
      values.at(std::toupper(kHexDigits.at(value))) = value;
    }
    return values;
  }();
  if (hex.size() != 40 && hex.size() != 64) return std::nullopt;
  Digest digest;
  for (; !hex.empty(); hex.remove_prefix(2)) {
    const int high = digit_values[static_cast<unsigned char>(hex[0])];
    const int low = digit_values[static_cast<unsigned char>(hex[1])];
    if (high < 0 || low < 0) return std::nullopt;
    digest.bytes_.at(digest.size_++) = static_cast<char>(high * 16 + low);
  }
  return digest;
}

std::string Digest::hex() const {
  std::string shown;
  for (const char letter : raw()) {
    const auto byte = static_cast<unsigned char>(letter);
    shown.append({kHexDigits[byte >> 4U], kHexDigits[byte & 15U]});
  }
  return shown;
}

Hasher::Hasher(HashKind kind) : kind_(kind) {
  kind_ == HashKind::Sha1 ? SHA1_Init(as_context<SHA_CTX>(state_))
                          : SHA256_Init(as_context<SHA256_CTX>(state_));
}

Hasher& Hasher::bytes(std::string_view data) {
  kind_ == HashKind::Sha1 ? SHA1_Update(as_context<SHA_CTX>(state_), data.data(), data.size())
                          : SHA256_Update(as_context<SHA256_CTX>(state_), data.data(), data.size());
  return *this;
}

Hasher& Hasher::field(std::string_view data) {
  return bytes(std::to_string(data.size()) + ':').bytes(data);
}

Digest Hasher::finish() {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> raw{};
  const bool is_sha1 = kind_ == HashKind::Sha1;
  is_sha1 ? SHA1_Final(raw.data(), as_context<SHA_CTX>(state_))
          : SHA256_Final(raw.data(), as_context<SHA256_CTX>(state_));
  return Digest::from_raw(
      {reinterpret_cast<const char*>(raw.data()), is_sha1 ? SHA_DIGEST_LENGTH : raw.size()});
}

Hasher blob_hasher(HashKind kind, std::uint64_t size) {
  Hasher hasher(kind);
  hasher.bytes("blob ").bytes(std::to_string(size) + '\0');
  return hasher;
}

}  // namespace testwake
