#include "secret_spellings.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <array>
#include <cctype>
#include <charconv>
#include <optional>

#include "testwake/base/pattern.hpp"

namespace testwake::fingerprint {
namespace {

constexpr unsigned kFirstBeyondAscii = 0x80;
constexpr int kHex = 16;

constexpr auto kInSkeleton = [] {
  std::array<bool, 256> kept{};
  for (unsigned code = '!'; code <= '~'; ++code) kept[code] = true;
  for (const unsigned char dropped : std::string_view(R"("'`\%&+)")) kept[dropped] = false;
  return kept;
}();

// One character, or a colour code, as a text spells it.
struct Spelled {
  size_t size = 1;
  unsigned code = 0;
};

std::optional<unsigned> number_in(std::string_view text, size_t start, size_t digits, int base) {
  if (start + digits > text.size()) return std::nullopt;
  unsigned number = 0;
  const char* end = text.data() + start + digits;
  const auto parsed = std::from_chars(text.data() + start, end, number, base);
  return parsed.ptr == end && parsed.ec == std::errc() ? std::optional(number) : std::nullopt;
}

Spelled backslash_escape(std::string_view text) {
  if (text.size() < 2) return {};
  constexpr std::string_view kLetters = "nrtbfve";
  constexpr std::string_view kControls = "\n\r\t\b\f\v\x1b";
  if (const size_t at = kLetters.find(text[1]); at != std::string_view::npos)
    return {2, static_cast<unsigned char>(kControls[at])};
  const size_t digits = text[1] == 'x' ? 2 : text[1] == 'u' ? 4 : text[1] == 'U' ? 8 : 0;
  if (const auto code = number_in(text, 2, digits, kHex)) return {2 + digits, *code};
  if (const auto code = number_in(text, 1, 3, 8)) return {4, *code};
  return {};
}

// "%252F" is a slash that was encoded twice.
Spelled percent_escape(std::string_view text) {
  const size_t start = text.starts_with("%25") && number_in(text, 3, 2, kHex) ? 3 : 1;
  const auto code = number_in(text, start, 2, kHex);
  return code ? Spelled{start + 2, *code} : Spelled{};
}

Spelled xml_entity(std::string_view text) {
  constexpr size_t kLongestEntity = 10;
  const size_t end = text.substr(0, kLongestEntity).find(';');
  if (end == std::string_view::npos) return {};
  const auto name = text.substr(1, end - 1);
  if (name == "lt" || name == "gt")
    return {end + 1, static_cast<unsigned>(name == "lt" ? '<' : '>')};
  if (text::is_one_of(name, {"amp", "quot", "apos"})) return {end + 1};
  if (!name.starts_with('#')) return {};
  const size_t start = name.starts_with("#x") ? 2 : 1;
  const auto code = number_in(name, start, name.size() - start, start == 2 ? kHex : 10);
  return code ? Spelled{end + 1, *code} : Spelled{};
}

// Of what follows the escape character.
size_t colour_code_size(std::string_view rest) {
  constexpr size_t kLongestCode = 64;
  if (rest.starts_with("(B")) return 2;
  if (!rest.starts_with('[')) return 0;
  const size_t last = rest.substr(0, kLongestCode).find_first_not_of("0123456789;:?", 1);
  return last == std::string_view::npos ? 0 : last + 1;
}

Spelled first_spelled(std::string_view text) {
  Spelled found = text[0] == '\\'  ? backslash_escape(text)
                  : text[0] == '%' ? percent_escape(text)
                  : text[0] == '&' ? xml_entity(text)
                                   : Spelled{1, static_cast<unsigned char>(text[0])};
  if (found.code == '\x1b') found.size += colour_code_size(text.substr(found.size));
  return found;
}

std::string base64_of(std::string_view bytes) {
  std::string encoded(bytes.size() / 3 * 4 + 5, '\0');
  encoded.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                                 reinterpret_cast<const unsigned char*>(bytes.data()),
                                 static_cast<int>(bytes.size())));
  return encoded;
}

// A value that is not UTF-8 gives nonsense, which matches nothing.
std::string with_json_escapes(std::string_view value) {
  std::string spelled;
  for (size_t at = 0; at < value.size();) {
    unsigned code = static_cast<unsigned char>(value[at++]);
    if (code < kFirstBeyondAscii) {
      spelled += static_cast<char>(code);
      continue;
    }
    unsigned more = code >= 0xF0 ? 3 : code >= 0xE0 ? 2 : 1;
    for (code &= 0x3FU >> more; more > 0 && at < value.size(); --more)
      code = code << 6U | (static_cast<unsigned char>(value[at++]) & 0x3FU);
    if (code > 0xFFFF) {
      spelled += fmt::format("\\u{:04x}", 0xD7C0 + (code >> 10U));
      code = 0xDC00 + (code & 0x3FFU);
    }
    spelled += fmt::format("\\u{:04x}", code);
  }
  return spelled;
}

}  // namespace

Skeleton::Skeleton(std::string_view source)
    : text(source.size(), '\0'), starts(source.size()), ends(source.size()) {
  // Plain pointers, since this loop sees every byte of every log.
  const auto* bytes = reinterpret_cast<const unsigned char*>(source.data());
  const bool* is_kept = kInSkeleton.data();
  char* out = text.data();
  std::uint32_t* start = starts.data();
  std::uint32_t* end = ends.data();
  size_t count = 0;
  for (size_t at = 0, size = source.size(); at < size;) {
    Spelled next{1, bytes[at]};
    if (!is_kept[next.code] && next.code != ' ') next = first_spelled(source.substr(at));
    if (next.code < kFirstBeyondAscii && is_kept[next.code]) {
      out[count] = static_cast<char>(next.code);
      start[count] = static_cast<std::uint32_t>(at);
      end[count++] = static_cast<std::uint32_t>(at + next.size);
    }
    at += next.size;
  }
  text.resize(count);
}

Strings base64_spellings(std::string_view value) {
  Strings spellings;
  for (size_t shift = 0; shift < 3; ++shift) {
    const size_t first = (shift * 4 + 2) / 3;
    const size_t end = (shift + value.size()) * 4 / 3;
    std::string core = base64_of(std::string(shift, '\0').append(value)).substr(first, end - first);
    spellings.push_back(text::replace_all(text::replace_all(core, "+", "-"), "/", "_"));
    spellings.push_back(std::move(core));
  }
  sort_unique(spellings);
  return spellings;
}

Strings escaped_spellings(std::string_view value) {
  std::string percent;
  std::string bytes;
  std::string hex;
  for (const unsigned char each : value) {
    const std::string plain(1, static_cast<char>(each));
    const bool is_unreserved = std::isalnum(each) != 0 || text::has("-_.~", plain);
    percent += is_unreserved ? plain : fmt::format("%{:02X}", each);
    bytes += each < kFirstBeyondAscii ? plain : fmt::format("\\x{:02x}", each);
    hex += fmt::format("{:02x}", each);
  }
  return {percent, with_json_escapes(value), bytes, hex};
}

std::string percent_decoded(std::string_view value) {
  std::string decoded;
  for (size_t at = 0; at < value.size(); ++at) {
    const auto code = value[at] == '%' ? number_in(value, at + 1, 2, kHex) : std::nullopt;
    decoded += code ? static_cast<char>(*code) : value[at];
    if (code) at += 2;
  }
  return decoded;
}

std::string unescaped(std::string_view value) {
  std::string plain;
  for (size_t at = 0; at < value.size();) {
    const Spelled escape = value[at] == '\\' ? backslash_escape(value.substr(at)) : Spelled{};
    if (escape.size > 1 && escape.code < kFirstBeyondAscii) {
      plain += static_cast<char>(escape.code);
      at += escape.size;
      continue;
    }
    // An escape beyond ASCII stays, since a skeleton drops it as it drops the character.
    if (value[at] == '\\' && escape.size == 1 && at + 1 < value.size()) ++at;
    plain += value[at++];
  }
  return plain;
}

std::string base64_decoded_text(std::string_view value) {
  static const Pattern base64(R"(^[A-Za-z0-9+/]{11,}={0,2}$)");
  static const Pattern printable(R"(^[ -~\t\r\n]+$)");
  if (value.size() % 4 != 0 || !base64.found_in(value)) return "";
  std::string decoded(value.size() / 4 * 3, '\0');
  EVP_DecodeBlock(reinterpret_cast<unsigned char*>(decoded.data()),
                  reinterpret_cast<const unsigned char*>(value.data()),
                  static_cast<int>(value.size()));
  decoded.resize(decoded.size() - std::ranges::count(value, '='));
  return printable.found_in(decoded) ? decoded : "";
}

}  // namespace testwake::fingerprint
