// Encodes a structure from one list of its fields.
//
// The list is an each_field(value, visit) in the structure's namespace. It takes the fields by a
// structured binding, which must name every member, so a new one cannot be forgotten.
#pragma once

#include <bit>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "testwake/base/codec.hpp"

namespace testwake {

template <typename Value, typename Wanted>
concept Is = std::is_same_v<std::remove_const_t<Value>, Wanted>;

struct FieldWriter {
  Encoder& out;

  void operator()(const auto&... fields) { (put(fields), ...); }

  void put(const std::string& value) { out.text(value); }
  void put(const Digest& value) { out.digest(value); }
  void put(double value) { out.number(std::bit_cast<std::uint64_t>(value)); }

  template <typename Item>
  void put(const std::vector<Item>& items) {
    out.number(items.size());
    for (const auto& item : items) put(item);
  }

  template <typename Item>
  void put(const std::optional<Item>& item) {
    put(item.has_value());
    if (item) put(*item);
  }

  template <typename Value>
  void put(const Value& value) {
    if constexpr (std::is_class_v<Value>) {
      each_field(value, *this);
    } else {
      out.number(static_cast<std::uint64_t>(value));
    }
  }
};

struct FieldReader {
  Decoder& in;

  void operator()(auto&... fields) { (take(fields), ...); }

  void take(std::string& value) { value = in.text(); }
  void take(Digest& value) { value = in.digest(); }
  void take(double& value) { value = std::bit_cast<double>(in.number()); }

  template <typename Item>
  void take(std::vector<Item>& items) {
    for (std::uint64_t left = in.number(); left > 0 && in.ok(); --left) take(items.emplace_back());
  }

  template <typename Item>
  void take(std::optional<Item>& item) {
    if (in.number() != 0) take(item.emplace());
  }

  template <typename Value>
  void take(Value& value) {
    if constexpr (std::is_class_v<Value>) {
      each_field(value, *this);
    } else {
      value = static_cast<Value>(in.number());
    }
  }
};

template <typename Value>
std::string seal_fields(std::string_view format, const Value& value) {
  Encoder out(format);
  FieldWriter{out}(value);
  return std::move(out).seal();
}

// Nothing if the bytes are damaged or of another format.
template <typename Value>
std::optional<Value> open_fields(std::string_view format, std::string_view sealed) {
  auto in = Decoder::open(format, sealed);
  if (!in) return std::nullopt;
  Value value;
  FieldReader{*in}(value);
  return in->ok() ? std::optional(std::move(value)) : std::nullopt;
}

}  // namespace testwake
