// The parts of a source file, as its language's runtime has parsed them. See
// docs/development/outlines.md.
#pragma once

#include <cstdint>
#include <optional>

#include "testwake/base/text.hpp"

namespace testwake {

struct OutlinePart {
  enum class Kind : std::uint8_t { Load, Name, Evaluated, Body };

  Kind kind = Kind::Load;
  // Unique in its outline.
  std::string id;
  std::uint64_t digest = 0;
  // These three are 0 if they are not known.
  std::uint64_t layout = 0;
  std::uint32_t first_line = 0;
  std::uint32_t last_line = 0;
  Strings defines;
  // The names that it uses. They are many and may come from strings, so only hashes are kept.
  std::vector<std::uint32_t> names;
  // It also uses every name that starts with one of these.
  Strings prefixes;

  // For a person to read.
  std::string_view label() const { return std::string_view(id).substr(0, id.find(" #")); }
};

struct Outline {
  std::string variant;
  // An interpreter that can make it again, with `~` for the home folder. Empty if only a run can.
  std::string reader;
  // Why the file has to count by its bytes; empty if it need not.
  std::string doubt;
  std::vector<OutlinePart> parts;
};

inline constexpr std::string_view kOutlineHeader = "testwake outline 1";

// Nothing if the text is not an outline.
std::optional<Outline> parse_outline(std::string_view text);

std::uint32_t hash_of_name(std::string_view name);
inline bool is_private_name(std::string_view name) { return name.starts_with(':'); }

}  // namespace testwake
