#include "mention.hpp"

#include <algorithm>

namespace testwake::sources {

namespace {

// Mentions may repeat a long start, as the names of `from a.b import c, d` do.
constexpr size_t kFreeMentionBytes = 4U << 20U;
constexpr size_t kMostBytesPerByte = 8;

}  // namespace

bool MentionWriter::is_full() const {
  return packed_.size() > kFreeMentionBytes + kMostBytesPerByte * source_.size();
}

std::string MentionWriter::finish() && {
  if (!is_full()) return std::move(packed_);
  packed_.clear();
  add({.kind = Kind::Unreadable,
       .text = "its imports and paths take more room than the limit of 4 MiB and 8 times its size; "
               "shorten them"});
  return std::move(packed_);
}

void MentionWriter::add(const Mention& mention) {
  if (mention.text.empty() || mention.text.size() > kLongestMention || is_full()) return;
  const std::string head{static_cast<char>(mention.kind), static_cast<char>(mention.use)};
  if (!seen_.insert(head + std::string(mention.text)).second) return;
  const auto size = static_cast<std::uint16_t>(mention.text.size());
  packed_ += head;
  packed_.append(reinterpret_cast<const char*>(&mention.line), sizeof mention.line);
  packed_.append(reinterpret_cast<const char*>(&size), sizeof size);
  packed_ += mention.text;
}

int MentionWriter::line_at(const char* place) {
  const char* const from = source_.data() + counted_to_;
  line_ += static_cast<int>(place >= from ? std::count(from, place, '\n')
                                          : -std::count(place, from, '\n'));
  counted_to_ = static_cast<size_t>(place - source_.data());
  return line_;
}

}  // namespace testwake::sources
