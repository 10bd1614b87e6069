#include "read_codec.hpp"

#include "testwake/base/path.hpp"
#include "testwake/model/code_use.hpp"

namespace testwake::cache {
namespace {

bool is_well_formed(const Read& read) {
  if (read.path.find('\0') != std::string::npos || path::join("", read.path) != read.path) {
    return false;
  }
  if (read.kind == Read::Kind::Code && !version_of(read)) return false;
  if (read.is_list()) return read.path.empty() || Digest::from_hex(read.path).has_value();
  if (read.kind == Read::Kind::Git && path::leaves_root(read.path)) return false;
  if (read.kind == Read::Kind::Derived || read.kind == Read::Kind::Server) return true;
  if (read.kind != Read::Kind::Program) return !read.path.starts_with('/');
  return read.path.starts_with('/') || read.path.starts_with("~/") || !text::has(read.path, "/");
}

}  // namespace

void put_read(Encoder& out, const Read& read) {
  out.text(read.path).number(static_cast<std::uint64_t>(read.kind));
}

Read take_read(Decoder& in) {
  return {std::string(in.text()), static_cast<Read::Kind>(in.number())};
}

std::optional<Read> take_checked_read(Decoder& in) {
  const std::string_view file = in.text();
  const std::uint64_t kind = in.number();
  if (kind > static_cast<std::uint64_t>(Read::Kind::Code)) return std::nullopt;
  Read read{std::string(file), static_cast<Read::Kind>(kind)};
  return is_well_formed(read) ? std::optional(std::move(read)) : std::nullopt;
}

}  // namespace testwake::cache
