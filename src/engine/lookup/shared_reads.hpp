// Reads that other machines saw.
#pragma once

#include "testwake/engine/session.hpp"

namespace testwake::engine {

// A file of the checkout, or a program outside it. No other path from a server is looked at.
bool could_be_recorded(const Session& session, const Read& read);

// Adds the action's reads from the shared cache to this machine's. They come without what they
// gave, so they can show that a change matters, and cannot be compared with the disk.
std::vector<SeenRead> with_shared_reads(const Session& session, const ActionId& action,
                                        std::vector<SeenRead> own);

// Brings the attachments or outlines that this machine lacks from the shared cache, all at once.
void fetch_blobs(const Session& session, std::vector<Digest> names);

}  // namespace testwake::engine
