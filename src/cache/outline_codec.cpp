#include "testwake/cache/outline_codec.hpp"

#include "testwake/base/fields.hpp"
#include "testwake/cache/packing.hpp"

namespace testwake {

void each_field(Is<OutlinePart> auto& value, auto&& visit) {
  auto& [kind, id, digest, layout, first_line, last_line, defines, names, prefixes] = value;
  visit(kind, id, digest, layout, first_line, last_line, defines, names, prefixes);
}

void each_field(Is<Outline> auto& value, auto&& visit) {
  auto& [variant, reader, doubt, parts] = value;
  visit(variant, reader, doubt, parts);
}

}  // namespace testwake

namespace testwake::cache {

constexpr std::string_view kSourceOutlineFormat = "testwake source outline 1";

std::string pack(const Outline& outline) {
  return packed(seal_fields(kSourceOutlineFormat, outline));
}

std::optional<Outline> unpack_outline(std::string_view bytes) {
  return open_fields<Outline>(kSourceOutlineFormat, unpacked(bytes).value_or(""));
}

}  // namespace testwake::cache
