// One read as bytes, in every record that holds some: its path, then its kind.
#pragma once

#include "testwake/base/codec.hpp"
#include "testwake/model/reads.hpp"

namespace testwake::cache {

void put_read(Encoder& out, const Read& read);
Read take_read(Decoder& in);
// For records that may come from another machine. Nothing unless it has a form that tracing gives.
std::optional<Read> take_checked_read(Decoder& in);

}  // namespace testwake::cache
