#include "testwake/cache/read_list.hpp"

#include "read_codec.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/text.hpp"
#include "testwake/cache/packing.hpp"

namespace testwake::cache {
namespace {

constexpr std::string_view kReadListFormat = "testwake read list 1";

// Files of the kernel's may be endless.
bool may_be_listed(const Read& read) {
  using Kind = Read::Kind;
  if (read.kind == Kind::Program) return !text::has(read.path, "/");
  return (read.kind <= Kind::Names || read.kind == Kind::Meaning ||
          read.kind == Kind::Installation || read.kind == Kind::Server) &&
         !text::has(read.path, "/../") && !read.path.starts_with("/proc/") &&
         !read.path.starts_with("/sys/");
}

}  // namespace

std::string pack(const ReadList& list) {
  Encoder out(kReadListFormat);
  out.text(list.top).number(list.reads.size());
  for (const auto& read : list.reads) put_read(out, read);
  for (const auto& seen : list.replaceable) {
    put_read(out, seen.read);
    out.digest(seen.state);
  }
  return packed(std::move(out).seal());
}

std::optional<ReadList> unpack_read_list(std::string_view bytes) {
  constexpr size_t kLargestList = 256U << 20U;
  const std::string plain = unpacked(bytes, kLargestList).value_or("");
  auto in = Decoder::open(kReadListFormat, plain);
  if (!in) return std::nullopt;
  ReadList list{std::string(in->text())};
  for (std::uint64_t left = in->number(); left > 0 && in->ok(); --left)
    list.reads.push_back(take_read(*in));
  while (in->more()) list.replaceable.push_back({take_read(*in), in->digest()});
  const auto is_sound = [](const SeenRead& seen) { return may_be_listed(seen.read); };
  if (!in->ok() || !std::ranges::all_of(list.reads, may_be_listed) ||
      !std::ranges::all_of(list.replaceable, is_sound))
    return std::nullopt;
  return list;
}

}  // namespace testwake::cache
