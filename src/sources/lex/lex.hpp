#pragma once

#include <string>

#include "../language.hpp"
#include "../mention.hpp"

namespace testwake::sources {

// Names the remembered scans. Raise it whenever lex(), language_of() or scan_details() would answer
// differently.
inline constexpr std::string_view kScanFormat = "testwake sources 4";

// A file's bytes as the lexers take them: without a byte-order mark, and narrowed from UTF-16. The
// view may point into `buffer`.
std::string_view source_text(std::string_view bytes, std::string& buffer);

// A file's packed mentions. They depend on nothing else, so they can be remembered by blob id.
std::string lex(Language language, std::string_view bytes);

std::string lex_command(std::string_view command, Use use, int line);

}  // namespace testwake::sources
