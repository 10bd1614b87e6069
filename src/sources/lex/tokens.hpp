// One tokenizer for all languages. It knows just enough to tell code from comments and strings.
#pragma once

#include <functional>
#include <vector>

#include "language.hpp"

namespace testwake::sources {

struct Token {
  enum class Type : std::uint8_t { End, Word, String, Sign };

  // A view of the source. A string's has no quotes, and keeps its escapes.
  std::string_view text;
  Type type = Type::End;
  bool starts_line = false;
  // A string that was read as an import, and so is no path literal.
  bool claimed = false;
  // The start of a computed import, which leads from the file's folder.
  bool starts_import = false;

  bool is_word() const { return type == Type::Word; }
  bool is_string() const { return type == Type::String; }
  bool is(std::string_view word) const { return is_word() && text == word; }
  bool is(char sign) const { return type == Type::Sign && text.front() == sign; }
};

struct Tokens {
  std::vector<Token> all;
  // Go and TypeScript keep directives in comments.
  std::vector<std::string_view> comments;

  // An End token for any place out of range, so `tokens[at - 1]` is safe too.
  const Token& operator[](size_t at) const {
    static const Token end;
    return at < all.size() ? all[at] : end;
  }
  size_t size() const { return all.size(); }
};

// A large file comes in overlapping batches, which bounds the memory that it takes.
void tokenize(Language language, std::string_view source,
              const std::function<void(Tokens&)>& take_batch);

}  // namespace testwake::sources
