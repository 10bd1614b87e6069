// The parts that lex() is made of.
#pragma once

#include "mention.hpp"
#include "path_expressions.hpp"
#include "testwake/base/text.hpp"
#include "tokens.hpp"

namespace testwake::sources {

// Adds the import statements, and claims their strings.
void lex_imports(Language language, Tokens& tokens, MentionWriter& out);

// The aliases, setup files and other paths of a bundler's or test runner's configuration.
void lex_js_config(const Tokens& tokens, const std::vector<FoundPath>& paths, MentionWriter& out);

void lex_started(const Strings& words, Use use, int line, MentionWriter& out);
// For a call in code, whose line or list of words starts at the string `at`.
void lex_started(const Tokens& tokens, size_t at, MentionWriter& out);

void lex_command(std::string_view command, Use use, int line, MentionWriter& out);
void lex_shell_script(std::string_view script, MentionWriter& out);
void lex_makefile(std::string_view makefile, MentionWriter& out);

void lex_settings(std::string_view source, MentionWriter& out);
void lex_stylesheet(std::string_view source, MentionWriter& out);

// Throws Error if it cannot be parsed.
void lex_manifest(Language language, std::string_view content, MentionWriter& out);

}  // namespace testwake::sources
