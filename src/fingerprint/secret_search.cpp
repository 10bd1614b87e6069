#include "secret_search.hpp"

#include <cctype>
#include <cstring>
#include <map>

#include "secret_spellings.hpp"
#include "secret_values.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::fingerprint {
namespace {

constexpr size_t kGram = GramIndex::kGramSize;
constexpr unsigned kFilterBits = 17;
constexpr std::uint32_t kGramMultiplier = 0x9E3779B1;

// A piece this long is masked wherever it stands.
constexpr size_t kLongPiece = 16;
// One this long is masked if it is no ordinary word, or if it stands at a cut.
constexpr size_t kShortPiece = 8;
// Between two pieces of one secret: a line break with the next line's margin, or a note of a cut.
constexpr size_t kLongestGap = 80;

std::uint32_t gram_at(const char* bytes) {
  std::uint32_t gram = 0;
  std::memcpy(&gram, bytes, sizeof gram);
  return gram;
}

// Words and identifiers change between letters and digits, or to a capital, once or not at all.
size_t count_kind_changes(std::string_view piece) {
  size_t changes = 0;
  for (size_t at = 1; at < piece.size(); ++at) {
    const auto before = static_cast<unsigned char>(piece[at - 1]);
    const auto here = static_cast<unsigned char>(piece[at]);
    if (std::isalnum(before) == 0 || std::isalnum(here) == 0) continue;
    if ((std::isdigit(before) == 0) != (std::isdigit(here) == 0) ||
        (std::islower(before) != 0 && std::isupper(here) != 0)) {
      ++changes;
    }
  }
  return changes;
}

// Runners write "abc...", "abc…", "abc[12 chars]" and "abc***".
bool starts_with_cut(std::string_view text) {
  static const Pattern cut(R"(^(?:\x1b\[[\d;]*m|['"])*(?:\.\.|\xE2\x80\xA6|\[\d+ |\[\.\.|\*\*\*))");
  return cut.found_in(text.substr(0, kLongPiece * 2));
}

bool ends_with_cut(std::string_view text) {
  static const Pattern cut(R"((?:\.\.\]?|\xE2\x80\xA6|chars\]|\*\*\*)(?:\x1b\[[\d;]*m|['"])*$)");
  return cut.found_in(text.substr(text.size() - std::min(text.size(), kLongPiece * 2)));
}

}  // namespace

void GramIndex::add(std::string_view gram, Place place) {
  const std::uint32_t key = gram_at(gram.data());
  filter_.resize(size_t{1} << kFilterBits);
  filter_[key * kGramMultiplier >> (32 - kFilterBits)] = 1;
  places_[key].push_back(place);
}

size_t GramIndex::next(std::string_view text, size_t at, size_t stride) const {
  const size_t size = text.size();
  if (filter_.empty()) return size;
  const char* bytes = text.data();
  const std::uint8_t* filter = filter_.data();
  for (; at + kGram <= size; at += stride) {
    if (filter[gram_at(bytes + at) * kGramMultiplier >> (32 - kFilterBits)] != 0) return at;
  }
  return size;
}

std::span<const GramIndex::Place> GramIndex::places_of(const char* gram) const {
  const auto found = places_.find(gram_at(gram));
  return found == places_.end() ? std::span<const Place>() : found->second;
}

// Any occurrence of a word has one of its first `stride_` grams at a position that is looked at.
WholeFinder::WholeFinder(Strings words) : words_(std::move(words)) {
  sort_unique(words_);
  size_t shortest = kLongPiece;
  for (const auto& word : words_) shortest = std::min(shortest, word.size());
  stride_ = shortest - kGram + 1;
  for (size_t word = 0; word < words_.size(); ++word) {
    for (size_t offset = 0; offset < stride_; ++offset)
      index_.add(std::string_view(words_[word]).substr(offset), {word, offset});
  }
}

void WholeFinder::find(std::string_view text, std::vector<TextSpan>& found) const {
  size_t covered = 0;
  for (size_t at = 0; (at = index_.next(text, at, stride_)) < text.size(); at += stride_) {
    for (const auto& [word, offset] : index_.places_of(&text[at])) {
      const std::string& whole = words_[word];
      const size_t end = at - offset + whole.size();
      if (offset > at || end <= covered || !text.substr(at - offset).starts_with(whole)) continue;
      found.push_back({at - offset, end});
      covered = end;
    }
  }
}

PieceFinder::PieceFinder(const Strings& secrets) {
  static const Pattern url_start(R"(^[\w+:.-]+://[^/?]*)");
  for (const auto& secret : secrets) {
    const auto host = url_start.first(secret);
    const size_t public_size = host ? Skeleton(host->front()).text.size() : 0;
    const bool has_spaces = secret.find_first_of(" \t") != std::string::npos;
    const std::string skeleton = Skeleton(secret).text;
    add({skeleton, public_size, has_spaces});
    // What looks like an escape in the secret is none once the secret itself has been escaped.
    for (const char* start : {"\\", "%", "&"}) {
      const std::string literal = Skeleton(text::replace_all(secret, start, " ")).text;
      if (literal != skeleton) add({literal, public_size, true});
    }
    for (const auto& encoded : base64_spellings(secret)) add({Skeleton(encoded).text});
  }
}

void PieceFinder::add(Word word) {
  if (word.skeleton.size() < kGram) return;
  const std::string_view skeleton = words_.emplace_back(std::move(word)).skeleton;
  // A secret that repeats itself must not cost a comparison for each repeat.
  constexpr int kMostRepeats = 3;
  std::map<std::string_view, int> repeats;
  for (size_t offset = 0; offset + kGram <= skeleton.size(); ++offset) {
    const auto gram = skeleton.substr(offset, kGram);
    if (++repeats[gram] <= kMostRepeats) index_.add(gram, {words_.size() - 1, offset});
  }
}

class PieceFinder::Search {
 public:
  Search(const PieceFinder& finder, std::string_view text, std::vector<TextSpan>& found)
      : finder_(finder), text_(text), skeleton_(text), found_(found) {}

  void run() {
    const std::string& all = skeleton_.text;
    std::vector<Piece> pieces;
    for (size_t at = 0; (at = finder_.index_.next(all, at, 1)) < all.size();) {
      pieces.clear();
      for (const auto& place : finder_.index_.places_of(&all[at]))
        pieces.push_back(piece_around(at, place));
      // Beside a whole secret, a piece of one that repeats itself would reach into other text.
      const auto is_whole = [&](const Piece& piece) {
        return piece.size == finder_.words_[piece.word].skeleton.size() && is_telling(piece);
      };
      const bool has_whole = std::ranges::any_of(pieces, is_whole);
      size_t next = at + 1;
      for (const Piece& piece : pieces) {
        if ((!has_whole || is_whole(piece)) && judge(piece))
          next = std::max(next, piece.at + piece.size - (has_whole ? 0 : kGram - 1));
      }
      at = next;
    }
  }

 private:
  // How a piece continues another: on the next line, or as the tail of "head...tail".
  enum class Joint : std::uint8_t { None, Wrap, Cut };

  // A longest run that the text's skeleton and a word share.
  struct Piece {
    size_t word = 0;
    size_t offset = 0;
    size_t at = 0;
    size_t size = 0;
    // With the pieces before it that it continues.
    size_t joined_size = 0;
    size_t joined_start = 0;
  };

  Piece piece_around(size_t at, GramIndex::Place place) const {
    const std::string& all = skeleton_.text;
    const std::string& word = finder_.words_[place.word].skeleton;
    Piece piece{place.word, place.offset, at, kGram};
    for (; piece.at > 0 && piece.offset > 0 && all[piece.at - 1] == word[piece.offset - 1];
         ++piece.size) {
      --piece.at;
      --piece.offset;
    }
    while (piece.at + piece.size < all.size() && piece.offset + piece.size < word.size() &&
           all[piece.at + piece.size] == word[piece.offset + piece.size]) {
      ++piece.size;
    }
    return piece;
  }

  TextSpan span_of(const Piece& piece) const {
    return {skeleton_.starts[piece.at], skeleton_.ends[piece.at + piece.size - 1]};
  }

  // Masks the piece, with those that it continues, if they tell enough of a secret.
  bool judge(Piece piece) {
    const Word& word = finder_.words_[piece.word];
    if (piece.offset + piece.size <= word.public_size && piece.size < word.skeleton.size())
      return false;
    const TextSpan span = span_of(piece);
    const auto [last, is_first] = last_pieces_.try_emplace(piece.word);
    const bool is_known =
        !is_first && last->second.at == piece.at && last->second.size == piece.size;
    if (is_known) return false;
    const Piece* head = is_first ? nullptr : &last->second;
    const Joint joint = head == nullptr ? Joint::None : joint_between(*head, piece);
    piece.joined_size = piece.size + (joint == Joint::None ? 0 : head->joined_size);
    piece.joined_start = joint == Joint::None ? span.start : head->joined_start;
    last->second = piece;
    const size_t enough =
        joint == Joint::Cut ? kShortPiece : std::min(kLongPiece, word.skeleton.size());
    const bool is_masked =
        (joint != Joint::None && piece.joined_size >= enough) || is_telling(piece);
    if (is_masked) found_.push_back({piece.joined_start, span.end});
    return is_masked;
  }

  Joint joint_between(const Piece& head, const Piece& tail) const {
    // Nothing but a quote or a border ends the line, and the next starts with any margin.
    static const Pattern wrap(R"(^(?:\x1b\[[\d;]*m|[^\w\n])*\n(?:.*(?:\W|\x1b\[[\d;]*m))?$)");
    const size_t gap_start = span_of(head).end;
    const size_t gap_end = span_of(tail).start;
    if (gap_end < gap_start || gap_end - gap_start > kLongestGap) return Joint::None;
    const auto gap = text_.substr(gap_start, gap_end - gap_start);
    const size_t head_end = head.offset + head.size;
    // The margin may end as the head does, which makes the tail begin early.
    if (tail.offset <= head_end && tail.offset + 2 >= head_end && wrap.found_in(gap))
      return Joint::Wrap;
    const bool is_cut = tail.offset >= head_end && !text::has(gap, "\n") && starts_with_cut(gap) &&
                        ends_with_cut(gap);
    return is_cut ? Joint::Cut : Joint::None;
  }

  bool is_telling(const Piece& piece) const {
    const Word& word = finder_.words_[piece.word];
    const TextSpan span = span_of(piece);
    if (piece.size == word.skeleton.size()) {
      // "123456" is not in a column of digits, nor "postgres" in "post gres".
      const auto spelled = text_.substr(span.start, span.end - span.start);
      const auto breaks = std::ranges::count(spelled, '\n');
      if (piece.size >= kLongPiece) return true;
      if (piece.size < kShortestSecret && spelled.size() < kShortestSecret) return false;
      return breaks == 1 || (breaks == 0 && (word.has_spaces || !text::has(spelled, " ")));
    }
    const size_t first = std::max(piece.offset, word.public_size);
    const auto secret =
        std::string_view(word.skeleton).substr(first, piece.offset + piece.size - first);
    if (secret.size() >= kLongPiece) return true;
    const bool is_head = piece.offset == 0;
    const bool is_tail = piece.offset + piece.size == word.skeleton.size();
    const size_t changes = count_kind_changes(secret);
    if (secret.size() >= kShortPiece && changes >= (is_head || is_tail ? 1 : 2)) return true;
    const bool is_plain =
        changes == 0 && std::ranges::none_of(secret.substr(1), [](unsigned char each) {
          return std::isupper(each) != 0;
        });
    if (secret.size() < kShortPiece && (is_plain || (!is_head && !is_tail))) return false;
    return (!is_tail && starts_with_cut(text_.substr(span.end))) ||
           (!is_head && ends_with_cut(text_.substr(0, span.start)));
  }

  const PieceFinder& finder_;
  std::string_view text_;
  Skeleton skeleton_;
  std::vector<TextSpan>& found_;
  // By word.
  std::unordered_map<size_t, Piece> last_pieces_;
};

void PieceFinder::find(std::string_view text, std::vector<TextSpan>& found) const {
  if (!words_.empty()) Search(*this, text, found).run();
}

}  // namespace testwake::fingerprint
