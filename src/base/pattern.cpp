#include "testwake/base/pattern.hpp"

#include <re2/re2.h>

#include <stdexcept>

namespace testwake {
namespace {

re2::StringPiece piece(std::string_view text) { return {text.data(), text.size()}; }

re2::RE2::Options quiet_latin1() {
  re2::RE2::Options options(re2::RE2::Latin1);
  options.set_log_errors(false);
  return options;
}

}  // namespace

Pattern::Pattern(std::string_view expression)
    : compiled_(std::make_shared<re2::RE2>(piece(expression), quiet_latin1())) {
  if (!compiled_->ok()) throw std::logic_error("bad pattern: " + compiled_->error());
}

bool Pattern::found_in(std::string_view text) const {
  return re2::RE2::PartialMatch(piece(text), *compiled_);
}

std::optional<Pattern::Match> Pattern::first(std::string_view text, size_t from) const {
  const int count = compiled_->NumberOfCapturingGroups() + 1;
  std::vector<re2::StringPiece> groups(count);
  if (from > text.size() || !compiled_->Match(piece(text), from, text.size(), re2::RE2::UNANCHORED,
                                              groups.data(), count)) {
    return std::nullopt;
  }
  Match match;
  for (const auto& group : groups) match.emplace_back(group.data(), group.size());
  return match;
}

std::vector<Pattern::Match> Pattern::all(std::string_view text) const {
  std::vector<Match> matches;
  for (size_t from = 0; auto match = first(text, from);) {
    const auto whole = match->front();
    from = static_cast<size_t>(whole.data() - text.data()) + std::max<size_t>(whole.size(), 1);
    matches.push_back(std::move(*match));
  }
  return matches;
}

std::string Pattern::replace(std::string text, std::string_view replacement) const {
  re2::RE2::GlobalReplace(&text, *compiled_, piece(replacement));
  return text;
}

}  // namespace testwake
