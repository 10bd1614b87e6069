// A document being read: its limits, and errors that point into it.
#pragma once

#include <fmt/format.h>

#include <string_view>

#include "testwake/base/error.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::formats {

// A value takes some 150 bytes, however few it was written in.
inline constexpr size_t kMostValues = 4'000'000;

class Source {
 public:
  Source(std::string_view content, std::string_view file) : content_(content), file_(file) {
    if (content.size() > kLargestDocument) {
      fail(1, fmt::format("larger than the limit of {} MiB; split it", kLargestDocument >> 20U));
    }
    if (content.starts_with("\xFF\xFE") || content.starts_with("\xFE\xFF")) utf16_ = true;
  }

  [[noreturn]] void fail(size_t line, std::string_view cause) const {
    throw Error(fmt::format("{}:{}: {:.300}{}", file_, line, cause,
                            utf16_ ? " (the file is UTF-16; save it as UTF-8)" : ""));
  }

  void check_depth(size_t depth, size_t line) const {
    if (depth > kDeepestNesting) {
      fail(line,
           fmt::format("nested deeper than the limit of {} levels; flatten it", kDeepestNesting));
    }
  }

  void check_values(size_t count, size_t line) const {
    if (count > kMostValues) {
      fail(line, fmt::format("more values than the limit of {}; split it", kMostValues));
    }
  }

  void count_value(size_t line) { check_values(++values_, line); }

  // Offsets must not decrease from one call to the next.
  size_t line_at(size_t offset) {
    for (; counted_ < std::min(offset, content_.size()); ++counted_) {
      if (content_[counted_] == '\n') ++line_;
    }
    return line_;
  }

 private:
  std::string_view content_;
  std::string_view file_;
  bool utf16_ = false;
  size_t values_ = 0;
  size_t counted_ = 0;
  size_t line_ = 1;
};

}  // namespace testwake::formats
