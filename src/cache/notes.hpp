// Failures that the cache could not take, because it is read-only or full. A note is an empty file
// that is named like the entry that it withdraws, or the mark that it stands for.
#pragma once

#include <string>

namespace testwake::cache::notes {

// With an empty `folder`, there are no notes and none can be added.
bool add(const std::string& folder, const std::string& entry);
bool has(const std::string& folder, const std::string& entry);
void remove(const std::string& folder, const std::string& entry);
bool can_add(const std::string& folder);

}  // namespace testwake::cache::notes
