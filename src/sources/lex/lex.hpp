#pragma once

#include <string>

#include "../language.hpp"
#include "../mention.hpp"

namespace testwake::sources {

// Names the remembered scans. Raise it whenever lex(), language_of() or scan_details() would answer
// differently.
inline constexpr std::string_view kScanFormat = "testwake sources 5";

// A file's packed mentions. They depend on nothing else, so they can be remembered by blob id.
std::string lex(Language language, std::string_view bytes);

std::string lex_command(std::string_view command, Use use, int line);

}  // namespace testwake::sources
