// An outline as it is stored: compressed, and named by the digest of those bytes.
#pragma once

#include "testwake/model/outline.hpp"

namespace testwake::cache {

std::string pack(const Outline& outline);
// Nothing if the bytes are damaged.
std::optional<Outline> unpack_outline(std::string_view bytes);

}  // namespace testwake::cache
