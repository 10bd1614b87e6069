// The sections and symbols of a little-endian, 64-bit ELF file.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace testwake::tools::cargo {

class ElfFile {
 public:
  struct Section {
    static constexpr std::uint64_t kWritable = 1, kLoaded = 2, kPerThread = 0x400;
    static constexpr std::uint32_t kSymbols = 2, kNote = 7, kZeroes = 8, kDynamicSymbols = 11;

    std::uint32_t name, type;
    std::uint64_t flags, address, offset, size;
    std::uint32_t link, info;
    std::uint64_t alignment, entry_size;
  };

  struct Symbol {
    std::string_view name;
    // Its place in sections(), which is 0 for an import.
    std::uint16_t section;
    std::uint64_t address, size;
  };

  // Nothing for any other file, or one without sections. The bytes have to outlive the result.
  static std::optional<ElfFile> of(std::string_view bytes);

  // Up to the place of the sections, which moves with the debug information.
  std::string_view header() const { return header_; }
  std::string_view segments() const { return segments_; }
  const std::vector<Section>& sections() const { return sections_; }
  std::string_view name_of(const Section& section) const;
  // Nothing if it lies outside the file.
  std::optional<std::string_view> content_of(const Section& section) const;
  // The named ones in the table of that type.
  std::vector<Symbol> symbols(std::uint32_t type) const;

 private:
  std::string_view text_in(size_t section, size_t at) const;

  std::string_view bytes_;
  std::string_view header_;
  std::string_view segments_;
  std::vector<Section> sections_;
  size_t names_section_ = 0;
};

}  // namespace testwake::tools::cargo
