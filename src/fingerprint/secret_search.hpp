// Finds known secrets in a text, in time that grows with the text and not with their number.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "testwake/base/text.hpp"

namespace testwake::fingerprint {

// A range of a text's bytes.
struct TextSpan {
  size_t start = 0;
  size_t end = 0;

  auto operator<=>(const TextSpan&) const = default;
};

// Where each run of four bytes, a gram, occurs in some words.
class GramIndex {
 public:
  static constexpr size_t kGramSize = 4;
  struct Place {
    size_t word;
    size_t offset;
  };

  void add(std::string_view gram, Place place);
  // The first position from `at`, in steps of `stride`, that may hold a known gram. The text's size
  // if there is none.
  size_t next(std::string_view text, size_t at, size_t stride) const;
  std::span<const Place> places_of(const char* gram) const;

 private:
  // By hash, so that most positions cost one look.
  std::vector<std::uint8_t> filter_;
  std::unordered_map<std::uint32_t, std::vector<Place>> places_;
};

// Whole words, byte for byte.
class WholeFinder {
 public:
  // Each has at least four bytes.
  explicit WholeFinder(Strings words);

  void find(std::string_view text, std::vector<TextSpan>& found) const;

 private:
  Strings words_;
  size_t stride_ = 1;
  GramIndex index_;
};

// Secrets that were escaped, encoded, wrapped or cut short, by comparing skeletons.
class PieceFinder {
 public:
  explicit PieceFinder(const Strings& secrets);

  void find(std::string_view text, std::vector<TextSpan>& found) const;

 private:
  struct Word {
    std::string skeleton;
    // Its start may be no secret, as a URL's host is not.
    size_t public_size = 0;
    bool has_spaces = false;
  };
  class Search;

  void add(Word word);

  std::vector<Word> words_;
  GramIndex index_;
};

}  // namespace testwake::fingerprint
