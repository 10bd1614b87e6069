// Every combination of some fields' values.
#pragma once

#include <functional>
#include <vector>

namespace combinations {

// Sets a field to its value of that number, and gives false past the last.
using Field = std::function<bool(size_t)>;

template <typename Value>
Field each_of(Value& field, std::vector<Value> values) {
  return [&field, values = std::move(values)](size_t at) {
    if (at < values.size()) field = values[at];
    return at < values.size();
  };
}

inline Field either(bool& field) { return each_of(field, {false, true}); }

// For an enumeration, up to its last value.
template <typename Enum>
Field up_to(Enum& field, Enum last) {
  return [&field, last](size_t at) {
    if (at <= static_cast<size_t>(last)) field = static_cast<Enum>(at);
    return at <= static_cast<size_t>(last);
  };
}

// The number of combinations for which `holds` is false.
inline size_t exceptions(const std::vector<Field>& fields, const std::function<bool()>& holds,
                         size_t first = 0) {
  if (first == fields.size()) return holds() ? 0 : 1;
  size_t count = 0;
  for (size_t at = 0; fields[first](at); ++at) count += exceptions(fields, holds, first + 1);
  return count;
}

}  // namespace combinations
