// A list of reads as both caches hold it, under the SHA-256 of these bytes.
#pragma once

#include <optional>

#include "testwake/model/reads.hpp"

namespace testwake::cache {

std::string pack(const ReadList& list);
// Nothing for a wrong byte, or for a read that no run could have put there.
std::optional<ReadList> unpack_read_list(std::string_view bytes);

}  // namespace testwake::cache
