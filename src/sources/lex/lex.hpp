#pragma once

#include <string>

#include "language.hpp"
#include "mention.hpp"

namespace testwake::sources {

// A file's packed mentions. They depend on nothing else, so they can be remembered by blob id.
std::string lex(Language language, std::string_view bytes);

std::string lex_command(std::string_view command, Use use, int line);

}  // namespace testwake::sources
