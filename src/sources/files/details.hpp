// What the graph of files needs beyond a file's mentions. Other commands do not pay for it.
#pragma once

#include "../lex/mention.hpp"
#include "../lex/tokens.hpp"
#include "../scanned_tree.hpp"

namespace testwake::sources {

// Packed mentions for each file of the tree, remembered as scans are.
Strings scan_details(const ScannedTree& sources, ScanCache& cache);

void lex_js_details(Language language, const Tokens& tokens, MentionWriter& out);

}  // namespace testwake::sources
