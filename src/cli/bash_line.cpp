#include "bash_line.hpp"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <utility>

namespace testwake::cli {
namespace {

constexpr std::string_view kActiveInDoubleQuotes = "$`\"\\";

// Reads a $'...' whose content starts at `at`, and gives the place of its closing quote.
size_t read_dollar_quotes(std::string_view line, size_t at, std::string& word) {
  for (; at < line.size() && line[at] != '\''; ++at) {
    if (line[at] != '\\' || at + 1 == line.size()) {
      word += line[at];
    } else if (const char escape = line[++at]; escape == 'x') {
      const auto digits = line.substr(at + 1, 2);
      unsigned byte = 0;
      at += std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16).ptr -
            digits.data();
      word += static_cast<char>(byte);
    } else {
      word += escape == 'n' ? '\n' : escape == 't' ? '\t' : escape;
    }
  }
  return at;
}

std::string outside_quotes(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  if (std::iscntrl(byte) != 0) return fmt::format("$'\\x{:02x}'", byte);
  const bool is_plain =
      byte > 127 || std::isalnum(byte) != 0 || text::has("-_./:@=+,%", {&letter, 1});
  return is_plain ? std::string{letter} : std::string{'\\', letter};
}

}  // namespace

BashLine read_bash_line(std::string_view line) {
  BashLine read;
  bool is_in_word = false;
  for (size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if (read.quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      if (std::exchange(is_in_word, false)) read.words.emplace_back();
      continue;
    }
    is_in_word = true;
    std::string& word = read.words.back();
    const auto next = line.substr(at + 1, 1);
    if (letter == read.quote) {
      read.quote = 0;
    } else if (read.quote == 0 && (letter == '\'' || letter == '"')) {
      read.quote = letter;
    } else if (read.quote == 0 && letter == '$' && next == "'") {
      at = read_dollar_quotes(line, at + 2, word);
    } else if (letter == '\\' &&
               (read.quote == 0 || (read.quote == '"' && text::has(kActiveInDoubleQuotes, next)))) {
      word += next;
      ++at;
    } else {
      word += letter;
    }
  }
  return read;
}

std::string for_readline(std::string_view word, char quote) {
  std::string out;
  for (const char letter : word) {
    const bool is_active =
        letter == quote || std::iscntrl(static_cast<unsigned char>(letter)) != 0 ||
        (quote == '"' && (letter == '!' || text::has(kActiveInDoubleQuotes, {&letter, 1})));
    if (quote == 0) {
      out += outside_quotes(letter);
    } else if (is_active) {
      out += quote + outside_quotes(letter) + quote;
    } else {
      out += letter;
    }
  }
  // readline takes a quote at either end for the word's own.
  if (quote != 0 && out.ends_with(quote)) out += quote;
  if (quote != 0 && out.starts_with(quote)) out.insert(0, 1, quote);
  return out;
}

}  // namespace testwake::cli
