#include "elf_file.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace testwake::tools::cargo {
namespace {

struct ElfHeader {
  std::array<char, 16> identity;
  std::uint16_t type, machine;
  std::uint32_t version;
  std::uint64_t entry, segments_at, sections_at;
  std::uint32_t flags;
  std::uint16_t size, segment_size, segments, section_size, sections, names_section;
};

struct ElfSymbol {
  std::uint32_t name;
  std::uint8_t info, other;
  std::uint16_t section;
  std::uint64_t address, size;
};

std::optional<std::string_view> part_of(std::string_view bytes, std::uint64_t at,
                                        std::uint64_t size) {
  if (at > bytes.size() || size > bytes.size() - at) return std::nullopt;
  return bytes.substr(at, size);
}

}  // namespace

std::optional<ElfFile> ElfFile::of(std::string_view bytes) {
  ElfHeader header{};
  if (bytes.size() < sizeof header || !bytes.starts_with("\177ELF\2\1")) return std::nullopt;
  std::memcpy(&header, bytes.data(), sizeof header);
  const auto segments =
      part_of(bytes, header.segments_at, std::uint64_t{header.segments} * header.segment_size);
  const auto table = part_of(bytes, header.sections_at, header.sections * sizeof(Section));
  if (!segments || !table || table->empty() || header.section_size != sizeof(Section))
    return std::nullopt;
  ElfFile file;
  file.bytes_ = bytes;
  file.header_ = bytes.substr(0, offsetof(ElfHeader, sections_at));
  file.segments_ = *segments;
  file.sections_.resize(header.sections);
  std::memcpy(file.sections_.data(), table->data(), table->size());
  file.names_section_ = header.names_section;
  return file;
}

std::optional<std::string_view> ElfFile::content_of(const Section& section) const {
  return part_of(bytes_, section.offset, section.size);
}

std::string_view ElfFile::text_in(size_t section, size_t at) const {
  if (section >= sections_.size()) return "";
  auto texts = content_of(sections_[section]).value_or("");
  texts.remove_prefix(std::min(at, texts.size()));
  return texts.substr(0, texts.find('\0'));
}

std::string_view ElfFile::name_of(const Section& section) const {
  return text_in(names_section_, section.name);
}

std::vector<ElfFile::Symbol> ElfFile::symbols(std::uint32_t type) const {
  const auto table = std::ranges::find(sections_, type, &Section::type);
  if (table == sections_.end()) return {};
  const auto entries = content_of(*table).value_or("");
  std::vector<Symbol> found;
  for (size_t at = 0; at + sizeof(ElfSymbol) <= entries.size(); at += sizeof(ElfSymbol)) {
    ElfSymbol symbol{};
    std::memcpy(&symbol, entries.data() + at, sizeof symbol);
    if (const auto name = text_in(table->link, symbol.name); !name.empty())
      found.push_back({name, symbol.section, symbol.address, symbol.size});
  }
  return found;
}

}  // namespace testwake::tools::cargo
