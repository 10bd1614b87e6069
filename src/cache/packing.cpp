#include "testwake/cache/packing.hpp"

#include "testwake/base/error.hpp"
#include "testwake/storage/compression.hpp"

namespace testwake::cache {

std::string packed(std::string_view plain) {
  std::string bytes;
  storage::compressed(one_chunk(plain))([&](std::string_view chunk) { bytes += chunk; });
  return bytes;
}

std::optional<std::string> unpacked(std::string_view bytes, size_t most) {
  std::string plain;
  try {
    storage::decompressed(one_chunk(bytes))([&](std::string_view chunk) {
      if (plain.size() + chunk.size() > most) throw Error("too large");
      plain += chunk;
    });
  } catch (const Error&) {
    return std::nullopt;
  }
  return plain;
}

}  // namespace testwake::cache
