// The ways in which programs write a text out.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "testwake/base/text.hpp"

namespace testwake::fingerprint {

// What stays of a text however it is quoted, escaped, coloured or wrapped. Escapes are decoded, and
// then spaces, quotes, the characters that begin escapes, and all that is not ASCII are dropped.
// `a"b/c` gives `ab/c`, and so do `a\\\"b\/c`, `a%22b%2Fc` and `a&quot;b&#47;c`.
struct Skeleton {
  // The source is shorter than 4 GiB.
  explicit Skeleton(std::string_view source);

  std::string text;
  // Where each character's spelling starts and ends in the source.
  std::vector<std::uint32_t> starts;
  std::vector<std::uint32_t> ends;
};

// The characters of base64 that depend on the value alone, for each of the three places that it can
// have in a longer text, in both alphabets.
Strings base64_spellings(std::string_view value);
// Percent-encoded, as JSON and Python's bytes write what is not ASCII, and in hexadecimal.
Strings escaped_spellings(std::string_view value);

std::string percent_decoded(std::string_view value);
// Of a string in double quotes.
std::string unescaped(std::string_view value);
// Empty unless the value is base64 of printable text.
std::string base64_decoded_text(std::string_view value);

}  // namespace testwake::fingerprint
