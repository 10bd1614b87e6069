// Where a runner tests several members and does not say whose test made a read, these guess.
#pragma once

#include "testwake/model/reads.hpp"
#include "testwake/model/trace.hpp"

namespace testwake::engine {

// The source scan follows these, so in a batch they need not count for every member.
bool is_code(std::string_view file);

// In a member's folder, the runner and the language look for and list a great deal. This tells
// what they would not, and so what any member's tests may have.
bool looks_like_a_tests_read(const Read& read, const TracedPath& traced);

// Whether a source may load a module that no scan can name.
bool has_computed_import(std::string_view file, const std::string& on_disk);

}  // namespace testwake::engine
