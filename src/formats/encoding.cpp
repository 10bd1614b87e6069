#include "testwake/formats/encoding.hpp"

#include <locale>

#include "testwake/base/text.hpp"

namespace testwake::formats {
namespace {

// Half of a surrogate pair is left out.
std::string from_utf16(std::u16string_view units) {
  const auto& facet =
      std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic());
  std::u8string converted(3 * units.size(), u8'\0');
  char8_t* out = converted.data();
  while (!units.empty()) {
    std::mbstate_t state{};
    const char16_t* stop = nullptr;
    facet.out(state, units.data(), units.data() + units.size(), stop, out,
              converted.data() + converted.size(), out);
    units.remove_prefix(std::min(units.size(), static_cast<size_t>(stop - units.data()) + 1));
  }
  return {converted.data(), out};
}

}  // namespace

std::string_view as_utf8(std::string_view bytes, std::string& buffer) {
  const bool is_big_endian = bytes.starts_with("\xFE\xFF");
  if (!is_big_endian && !bytes.starts_with("\xFF\xFE")) return text::without_bom(bytes);
  std::u16string units;
  for (size_t at = 2; at + 1 < bytes.size(); at += 2) {
    const unsigned first = static_cast<unsigned char>(bytes[at]);
    const unsigned second = static_cast<unsigned char>(bytes[at + 1]);
    units += static_cast<char16_t>(is_big_endian ? first << 8U | second : second << 8U | first);
  }
  buffer = from_utf16(units);
  return buffer;
}

}  // namespace testwake::formats
